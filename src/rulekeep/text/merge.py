"""Three-way merge, line by line. Conflicts are values; no marker is ever written."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rulekeep.text.diff import Hunk, hunks, similarity
from rulekeep.text.lines import join_lines, says_something, split_lines

SAME_LINE_EDITED = 0.5
_ALIGNED_PAIRS = 400


class Clash(NamedTuple):
    """A line that both sides changed. None means deleted."""

    ancestor: str
    ours: str | None
    theirs: str | None


class Merge(NamedTuple):
    text: str  # where there are clashes, it holds both sides of each
    clashes: list[Clash]


class _Edits(NamedTuple):
    changed: dict[int, str | None]  # by the ancestor's line
    inserted: dict[int, list[str]]  # before the ancestor's line


def merge3(ancestor: str, ours: str, theirs: str, *, ours_win: bool = False) -> Merge:
    """Both sides' edits. Two additions at one place are both kept, ours first."""
    if theirs in (ancestor, ours):
        return Merge(ours, [])
    if ours == ancestor:
        return Merge(theirs, [])
    base = split_lines(ancestor)
    mine, other = _edits(base, split_lines(ours)), _edits(base, split_lines(theirs))
    we_added = set(split_lines(ours)) - set(base)
    followers = _following_moves(base, mine, other, split_lines(theirs)) | _following_moves(
        base, other, mine, split_lines(ours)
    )
    merged: list[str] = []
    clashes: list[Clash] = []
    for at in range(len(base) + 1):
        merged += _both_additions(mine.inserted.get(at, []), other.inserted.get(at, []), we_added)
        if at == len(base):
            break
        line = base[at]
        left, right = mine.changed.get(at, line), other.changed.get(at, line)
        if right in (line, left):
            kept = [left]
        elif left == line:
            # Their "edit" may be a deletion beside a line that we added as well.
            kept = [None if right in we_added and says_something(right or "") else right]
        elif not line.strip():
            kept = [left, right]
        else:
            clashes.append(Clash(line, left, right))
            kept = [left] if ours_win else [left, right]
        merged += (each for each in kept if each is not None)
    merged = [each for line in merged for each in (line, *followers.pop(line, ()))]
    return Merge(join_lines([*merged, *(line for lines in followers.values() for line in lines)]), clashes)


def _edits(base: list[str], side: list[str]) -> _Edits:
    edits = _Edits({}, {})
    for hunk in hunks(base, side):
        old_done, new_done = hunk.start, 0
        for old_at, new_at in [*_edited_lines(base, hunk), (hunk.end, len(hunk.lines))]:
            # Unlike lines pair up by position, so that two rewrites of one line still clash.
            fresh = list(hunk.lines[new_done:new_at])
            for offset, at in enumerate(range(old_done, old_at)):
                edits.changed[at] = fresh[offset] if offset < len(fresh) else None
            if rest := fresh[old_at - old_done :]:
                edits.inserted[old_at] = rest
            if old_at < hunk.end:
                edits.changed[old_at] = hunk.lines[new_at]
            old_done, new_done = old_at + 1, new_at + 1
    return edits


def _edited_lines(base: list[str], hunk: Hunk) -> list[tuple[int, int]]:
    """Which new line is an edit of which old one, where the hunk changes the number of lines."""
    size = hunk.end - hunk.start
    if size == len(hunk.lines) == 1 or size * len(hunk.lines) > _ALIGNED_PAIRS:
        return []
    scored = sorted(
        (-similarity(base[at], line), at, new_at)
        for at in range(hunk.start, hunk.end)
        for new_at, line in enumerate(hunk.lines)
    )
    pairs: list[tuple[int, int]] = []
    for score, at, new_at in scored:
        if -score >= SAME_LINE_EDITED and all((at - i) * (new_at - j) > 0 for i, j in pairs):
            pairs.append((at, new_at))
    return sorted(pairs)


def _both_additions(ours: Sequence[str], theirs: Sequence[str], we_added: set[str]) -> list[str]:
    spoken = [line for line in theirs if says_something(line)]
    if not theirs or ours == theirs:
        return list(ours)
    if spoken and we_added.issuperset(spoken) and (set(spoken).isdisjoint(ours) or not _structure(theirs)):
        return list(ours)
    our_first = next(filter(says_something, ours), "")
    if our_first.startswith("#") and spoken and not _structure(theirs) and set(spoken).isdisjoint(ours):
        return [*theirs, *ours]  # their lines belong to the section above, not to our new one
    if _are_separate_blocks(ours, theirs):
        return [*ours, *theirs]
    if set(spoken).isdisjoint(ours):
        return [*ours, *(line for line in theirs if not (line in we_added and _is_list_item(line)))]
    merged: list[str] = []
    done = 0
    for hunk in hunks(ours, theirs):
        merged += [
            *ours[done : hunk.end],
            *(line for line in hunk.lines if not (line in we_added and _is_list_item(line))),
        ]
        done = hunk.end
    return [*merged, *ours[done:]]


def _structure(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.lstrip().startswith(("#", "```", "~~~"))]


def _are_separate_blocks(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Two new sections, or two code blocks, are not one because they share a line."""
    structure = _structure(theirs)
    if not structure or set(ours) >= set(theirs) or (ours and set(theirs) >= set(ours)):
        return False
    return structure[0] not in ours or any(not line.startswith("#") for line in structure)


def _following_moves(base: list[str], edits: _Edits, other: _Edits, other_lines: list[str]) -> dict[str, list[str]]:
    """Take out the additions below a line that the other side moved. Returns them by that line."""
    counts, in_base = Counter(other_lines), Counter(base)
    followers = {}
    for at in list(edits.inserted):
        above = base[at - 1] if at else ""
        opens_section = any(line.startswith("#") for line in edits.inserted[at])
        moved = at - 1 in other.changed and at - 1 not in edits.changed and counts[above] == in_base[above] == 1
        if (
            moved
            and says_something(above)
            and not opens_section
            and counts.keys().isdisjoint(filter(None, edits.inserted[at]))
        ):
            followers[above] = edits.inserted.pop(at)
    return followers


def _is_list_item(line: str) -> bool:
    """A top-level item stands alone, so a second copy adds nothing. A line of code or of a paragraph does not."""
    return line.startswith(("- ", "* ", "+ "))
