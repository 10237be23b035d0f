"""Finding the last commit at which two root files agreed."""

from collections.abc import Callable, Sequence

from rulekeep.model.entries import File, Link
from rulekeep.model.snapshot import Revision
from rulekeep.text.diff import SAME_LINE_EDITED, Hunk, hunks, similarity
from rulekeep.text.lines import join_lines, line_key, says_something, split_lines


def agreed_text(
    revisions: Sequence[Revision], source: str, mirror: str, read: Callable[[str, str], str], now: str = ""
) -> str | None:
    """The source at the last commit at which the mirror linked to it or said the same. `read` gives shared text.

    A mirror that was never committed so may still be an old version of the source: `now` is its text.
    """
    since: list[tuple[str, str]] = []
    for revision in revisions:
        ours, theirs = revision.get(source), revision.get(mirror)
        if isinstance(ours, Link) and isinstance(theirs, File) and theirs.text:
            return read(mirror, theirs.text)
        if isinstance(ours, File) and ours.text:
            text = read(source, ours.text)
            if isinstance(theirs, Link) or (now and now == text):
                return text
            if isinstance(theirs, File) and theirs.text:
                if in_order(text) == in_order(other := read(mirror, theirs.text)):
                    return with_shared_changes(text, since)
                since.append((text, other))
    return None


def with_shared_changes(agreed: str, since: Sequence[tuple[str, str]]) -> str:
    """`agreed` with each change that later commits, given newest first, made to both copies alike.

    Otherwise such a line, once reworded or deleted in one copy, would look like news in the other.
    """
    found = lines = split_lines(agreed)
    for pair in reversed(since):
        ours, theirs = (hunks(lines, split_lines(text)) for text in pair)
        shared = [hunk for hunk in ours if hunk in theirs]
        # Of a move, both halves or the line would stand twice, and each copy could then seem to have deleted one.
        arrived = {line for hunk in shared for line in hunk.lines if says_something(line)}
        left = _replaced(ours) & _replaced(theirs) - _replaced(shared)
        moves = (Hunk(at, at + 1, ()) for at in left if lines[at] in arrived)
        for hunk in sorted([*shared, *moves], key=lambda hunk: hunk[:2], reverse=True):
            lines = [*lines[: hunk.start], *hunk.lines, *lines[hunk.end :]]
    return agreed if lines is found else join_lines(lines)


def _replaced(changes: Sequence[Hunk]) -> set[int]:
    return {at for hunk in changes for at in range(hunk.start, hunk.end)}


def with_seen_changes(old: str, newer: str, saved: str) -> str:
    """`old` with each change towards `newer` whose lines the save has at that place, as they are or reworded."""
    lines = split_lines(old)
    own = hunks(lines, split_lines(saved))
    for hunk in reversed(hunks(lines, split_lines(newer))):
        written = [line for other in own if other.start <= hunk.end and hunk.start <= other.end for line in other.lines]
        news = [line for line in hunk.lines if says_something(line)]
        if news and all(any(similarity(line, other) >= SAME_LINE_EDITED for other in written) for line in news):
            lines[hunk.start : hunk.end] = hunk.lines
    return join_lines(lines)


def in_order(text: str) -> list[str]:
    """What the text says, line by line. Two copies agree only if each line has the same place."""
    return [line_key(line) for line in split_lines(text) if says_something(line)]
