"""A save is an edit. The evidence on which it counts as an editor's older buffer, and what follows from that."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rulekeep.model.plan import Plan, doubt
from rulekeep.reconcile.conflicts import excerpt
from rulekeep.text.diff import SAME_LINE_EDITED, hunks, matches, similarity
from rulekeep.text.lines import join_lines, line_keys, says_something, split_lines
from rulekeep.text.places import (
    header_length,
    heading_level,
    joined_passages,
    passages,
    placed_lines,
    without_layout,
    words_of,
)

_COMPARED_LINES = 20
_SURELY_THE_SAME_LINE = 0.85
_TELLING_WORD = 4  # letters


class StaleSave(NamedTuple):
    copy: str
    part: str
    newer: tuple[str, ...]  # what the save lacked, and is kept
    returned: tuple[str, ...]  # what had been deleted or reworded, and the save has

    def as_notice(self, path: str) -> Plan:
        details = [f"kept  {excerpt(line)}" for line in self.newer]
        details += (f"back  {excerpt(line)}" for line in self.returned)
        message = "seems to have been saved from an older buffer, so the changes that it missed are kept."
        return doubt(path, message + (" Delete what should not be there:" if details else ""), *details)


def origin_of_save(given: str, replaced: Sequence[str], saved: str, elsewhere: Collection[str] = ()) -> str:
    """The text last given to the file, or the one among those replaced that an editor still held when it saved.

    Putting an earlier version back exactly is a decision, unless what it brings back has moved to `elsewhere`.
    """
    lines = set(split_lines(saved))
    newest = {line for line in lines.intersection(split_lines(given)) if says_something(line)}
    # One line that only the newer text has shows that the editor had read it.
    suspects = [old for old in reversed(replaced) if saved != given and newest.issubset(split_lines(old))]
    if not suspects:
        return given
    now, current = placed_lines(saved), placed_lines(given)
    origin, distance = given, len(now ^ current)
    for earlier in suspects:
        old = placed_lines(earlier)
        if old == now:
            back = line_keys(saved) - line_keys(given)
            return earlier if 2 * sum(key in elsewhere for key in back) > len(back) else given
        if len(now ^ old) < distance and _builds_on(old, saved, current) and not _has_seen(given, earlier, saved):
            origin, distance = earlier, len(now ^ old)
    return origin


def with_removed_lines(origin: str, newer: str, elsewhere: Collection[str], *, is_code: bool) -> str:
    """`newer` with the lines back that it took out of `origin` and that no file holds: the save may have meant them."""
    moved = words_of(*(line for _, line in placed_lines(newer) - placed_lines(origin)), *elsewhere)
    if is_code:
        return join_lines(_with_unheld(split_lines(origin), split_lines(newer), moved))
    parts, at = passages(newer), 0
    for old in passages(origin):
        titled = [number for number, part in enumerate(parts) if part.title == old.title]
        if titled:
            at = next((number for number in titled if number > at), titled[0])
            parts[at] = parts[at]._replace(body=_with_unheld(old.body, parts[at].body, moved))
        elif body := _with_unheld(old.body, [], moved):
            at += 1
            parts.insert(at, old._replace(body=body))
    return newer if parts == passages(newer) else joined_passages(parts)


def _with_unheld(old: list[str], new: list[str], moved: str) -> list[str]:
    """The new lines, and in their places the old ones whose words stand neither there nor in `moved`."""
    header, held = header_length(old), (words_of(*new), moved)
    lines, shift = list(new), 0
    for hunk in hunks([*map(without_layout, old)], [*map(without_layout, new)]):
        gone = old[hunk.start : hunk.end]
        unheld = [line for line in gone if not (says_something(line) and any(words_of(line) in text for text in held))]
        if hunk.start < header or not any(map(says_something, unheld)):  # a header's key has one value
            unheld = []
        lines[hunk.start + shift : hunk.start + shift] = unheld
        shift += len(unheld) + len(hunk.lines) - len(gone)
    return lines


def _builds_on(old: set[tuple[str, str]], saved: str, current: set[tuple[str, str]]) -> bool:
    """Whether the save is the old text with a few changes, and the places of the newer lines still stand in it."""
    now, words = placed_lines(saved), words_of(*split_lines(saved))
    text = {(title, line) for title, line in old if not heading_level(line)}
    is_rewrite = sum(words_of(line) not in words for _, line in text - now) > max(1, len(text) / 2)
    came_back = 2 * len(now & (old - current)) >= len(old - current) - 1
    titles = {title for title, _ in current - old} & {title for title, _ in old}
    return came_back and not is_rewrite and now.isdisjoint(current - old) and titles <= {"", *dict(now)}


def _has_seen(given: str, earlier: str, saved: str) -> bool:
    """Whether the save wraps the newer lines otherwise, rewords each in place, or deletes a passage that has one."""
    lines, saved_lines = split_lines(given), split_lines(saved)
    old_words, saved_words = words_of(*split_lines(earlier)), words_of(*saved_lines)
    if old_words == words_of(*lines):
        return True
    known, reworded = set(split_lines(earlier)), []
    older = {at for _, at in matches(split_lines(earlier), lines)}
    for hunk in hunks(lines, saved_lines):
        written = [line for line in hunk.lines[:_COMPARED_LINES] if line not in known]
        gone = [at in older for at in range(hunk.start, hunk.end) if says_something(lines[at])]
        if not written and sum(gone) > 1 and not all(gone):
            return True
        # Words that an older line here has too may come from a rewording of that line.
        new_words = _telling_words(written) - _telling_words(known.intersection(lines[hunk.start : hunk.end]))
        for line in lines[hunk.start : hunk.end]:
            if line in known or not says_something(line) or (words := words_of(line)) in old_words:
                continue
            likeness = max((similarity(line, other) for other in written), default=0)
            if words in saved_words or likeness >= _SURELY_THE_SAME_LINE:
                return True
            reworded.append(likeness >= SAME_LINE_EDITED or not new_words.isdisjoint(_telling_words([line])))
    return bool(reworded) and all(reworded)


def _telling_words(lines: Collection[str]) -> set[str]:
    return {word for word in words_of(*lines).lower().split() if len(word) >= _TELLING_WORD}
