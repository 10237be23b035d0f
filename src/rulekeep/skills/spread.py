"""The planner of `skills sync` and of the service: every edit to the library, and the library to every copy."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from rulekeep.model.plan import Plan, halt, notice
from rulekeep.skills.conflicts import conflict_plan
from rulekeep.skills.group import Group, State
from rulekeep.skills.lock import Pin
from rulekeep.skills.merge import merge_versions
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.provenance import library_of
from rulekeep.skills.reconcile import Conflict, Side, delivered, gather, side_of
from rulekeep.skills.settle import Choice, settle
from rulekeep.skills.version import Version

_EARLIER_VERSIONS = 8


def plan_spread(proposal: Proposal, group: Group, choice: Choice | None = None) -> None:
    """At a person's request: every edit spreads, to every branch."""
    if _can_spread(proposal, group):
        plan_exchange(proposal, group, choice)


def plan_exchange(proposal: Proposal, group: Group, choice: Choice | None = None) -> None:
    """Like `plan_spread`, for a group that an earlier step has already changed from how it was found."""
    library, sides = settle(group, _sides(group), choice) if choice else (library_of(group), _sides(group))
    merged, editors, conflicts = gather(group, library, sides)
    reason = _edited_in(editors) or ("as resolved" if choice else "from the library")
    _shelve(proposal, group, merged, reason)
    for side in sides:
        result = conflicts.get(side.copy.root) or delivered(group, side, merged)
        _deliver(proposal, group, side, merged, result, reason)


def plan_unattended_spread(proposal: Proposal, group: Group) -> None:
    """The service acts only on edits made since its last look, so neither git nor `undo` can set it off."""
    if not _can_spread(proposal, group):
        return
    sides = [_with_emptied_files_held(side) for side in _sides(group)]
    merged, editors, conflicts = gather(group, library_of(group), [side for side in sides if side.copy.edited_now])
    news = group.edited_now or merged.id != group.files.id
    reason = _edited_in(editors) or "from the library"
    _shelve(proposal, group, merged, reason)
    for copy in group.copies:
        if copy.busy and news:
            proposal.subscribe(replace(copy.record, owed=True))
    for side in sides:
        copy = side.copy
        if copy.root in conflicts:
            _deliver(proposal, group, side, merged, conflicts[copy.root], reason)
        elif copy.edited_now and copy.committed:
            # Finished work stays clean: its files and its lock wait for the next edit or `skills sync`.
            record = replace(copy.record, base=side.own.id, footing=copy.files.id, in_conflict=False)
            proposal.subscribe(record, side.own, copy.files)
        elif copy.edited_now or ((news or copy.record.owed) and copy.on_default_branch and _has_given(side, merged)):
            _deliver(proposal, group, side, merged, delivered(group, side, merged), reason)
        elif copy.record.owed:
            proposal.subscribe(replace(copy.record, owed=False))


def conflicts_in(group: Group) -> dict[str, Conflict]:
    """By root."""
    if group.problem or group.busy:
        return {}
    sides = _sides(group)
    receipts = (delivered(group, side, group.files) for side in sides if not side.is_edited)
    found = {each.side.copy.root: each for each in receipts if isinstance(each, Conflict)}
    return found | gather(group, group.files, sides).conflicts


def states(group: Group) -> dict[str, State]:
    """How each copy stands, by root."""
    found: dict[str, State] = {copy.root: "halted" if copy.problem or copy.busy else "absent" for copy in group.copies}
    sides = _sides(group)
    if group.problem or group.busy:
        return found | {side.copy.root: "halted" for side in sides}
    conflicts = conflicts_in(group)
    for side in sides:
        root = side.copy.root
        if root in conflicts:
            found[root] = "conflict"
        elif side.copy.files.id == group.files.id:
            found[root] = "current"
        elif not _has_given(side, group.files):
            found[root] = "edited"
        else:
            found[root] = "from-git" if side.own.id == group.files.id else "behind"
    return found


def _sides(group: Group) -> list[Side]:
    return [side_of(copy) for copy in group.copies if copy.files and not copy.problem]


def _can_spread(proposal: Proposal, group: Group) -> bool:
    problems = (group.problem, *(copy.problem for copy in group.copies))
    proposal.plans.append(Plan(problems=tuple(filter(None, problems))))
    if group.problem or group.busy:
        return False  # the edits stay new, and spread once the library is back
    proposal.found.append(group)
    return True


def _has_given(side: Side, library: Version) -> bool:
    """Whether the library has all of this copy's edits."""
    merged, clashes = merge_versions(side.base, library, side.own)
    return not clashes and merged.id == library.id


def _with_emptied_files_held(side: Side) -> Side:
    """Editors truncate before they write, so to the service an emptied file is not yet an edit."""
    emptied = [path for path in side.base.differences(side.own) if side.own.text(path) == "" and side.base.text(path)]
    return replace(side, copy=replace(side.copy, edited_now=False)) if emptied else side


def _shelve(proposal: Proposal, group: Group, library: Version, reason: str) -> None:
    proposal.write(group.place, group.files, library, reason)
    shelf = group.shelf
    shelf = replace(
        shelf, seen=shelf.seen._replace(version=library.id), earlier=_earlier(shelf.earlier, group.files, library)
    )
    proposal.shelve(replace(shelf, history=shelf.having_held(group.files.id, library.id)), group.files, library)


def _deliver(
    proposal: Proposal, group: Group, side: Side, library: Version, result: Version | Conflict, reason: str
) -> None:
    copy, record = side.copy, side.copy.record
    if isinstance(result, Conflict):
        plan = conflict_plan(copy.place, str(result.other), result.clashes, copy.root)
        # Two repos that clash with each other make one conflict, not two.
        if not any(each.paths == plan.problems[0].paths[::-1] for x in proposal.plans for each in x.problems):
            proposal.plans.append(plan)
        proposal.subscribe(replace(record, in_conflict=True, owed=False), copy.base, copy.footing)
        return
    if in_the_way := sorted(set(record.seen.private) & result.files.keys()):
        path = f"{copy.place}/{in_the_way[0]}"
        proposal.plans.append(halt(path, "is ignored by git here, and the skill has a file of that name", "Move it."))
        proposal.subscribe(replace(record, owed=False))
        return
    proposal.write(copy.place, copy.files, result, reason)
    proposal.pin(copy.root, group.name, Pin(group.source, library.hash))
    if result.id != library.id:
        way_out = f"Once you have read them, `rulekeep skills share {group.name}` there gives them to the other repos."
        proposal.plans.append(notice(str(copy.place), "has changes that came by git, and they stay there.", way_out))
    earlier = _earlier(record.earlier if copy.files.id == copy.footing.id else (), copy.files, result)
    record = replace(record, base=library.id, footing=result.id, earlier=earlier, locked=library.hash)
    record = replace(record, seen=record.seen._replace(version=result.id), owed=False, in_conflict=False)
    proposal.subscribe(record, library, result, copy.files)


def _earlier(kept: tuple[str, ...], replaced: Version, new: Version) -> tuple[str, ...]:
    return kept if new.id == replaced.id else (*kept, replaced.id)[-_EARLIER_VERSIONS:]


def _edited_in(editors: Sequence[Side]) -> str:
    names = [posixpath.basename(side.copy.root.replace("\\", "/")) for side in editors]
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"edited in {', '.join(names[:3])}{more}" if names else ""
