"""Git is not an edit: what a sync does about files that git replaced."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from dataclasses import replace

from rulekeep.clients.known import AGENTS_MD, ROOT_FILES
from rulekeep.model.drops import missing_lines
from rulekeep.model.entries import File
from rulekeep.model.index import index_meaning, indexed_paths, without_index
from rulekeep.model.memory import Base
from rulekeep.model.plan import Plan, chain, doubt, notice
from rulekeep.model.snapshot import Snapshot
from rulekeep.model.tree import parents
from rulekeep.reconcile.conflicts import excerpt
from rulekeep.sync.options import SyncOptions
from rulekeep.text.lines import join_lines, line_key, line_keys, split_lines
from rulekeep.text.places import header_length, placed_lines

_HOLDS_TEXT = ("copy", "rule", "script")


def distrust_replaced(snapshot: Snapshot) -> Plan:
    """A base says nothing of a file that git has replaced since, and less than it did of that file's partner."""
    replaced = snapshot.from_git - snapshot.planned
    plan = distrust(snapshot, replaced, spared=snapshot.standing_bases)
    bases = snapshot.memory.bases if replaced else {}
    # History would take the lines that a restore put back for ones that the other copy has deleted since.
    held = (key for key, base in bases.items() if _only_got_lines_back(snapshot, key, base))
    return plan.then(chain(snapshot.after(plan).remember(key, replace(bases[key], earlier=())) for key in held))


def _only_got_lines_back(snapshot: Snapshot, key: str, base: Base) -> bool:
    """Whether git restored one file of the pair while HEAD stood still, and that took no line away."""
    changed = [path for path in map(snapshot.resolve, (key, base.partner)) if path and path in snapshot.from_git]
    if base.form not in _HOLDS_TEXT or not base.text or len(changed) != 1 or changed[0] in snapshot.checked_out:
        return False
    text, last = snapshot.text(changed[0]) or "", placed_lines(base.text)
    return last <= placed_lines(text) and not placed_lines(_body(text)) <= last


def distrust(snapshot: Snapshot, replaced: Set[str], spared: Set[str] = frozenset()) -> Plan:
    if not replaced:
        return Plan()
    plans = []
    for path, base in snapshot.memory.bases.items():
        if path in spared:
            continue
        real = snapshot.resolve(path)
        if not replaced.isdisjoint([snapshot.place(path), *_files_above(snapshot, path)]) or (
            base.form != "symlink" and real in replaced
        ):
            plans.append(snapshot.remember(path, None))
        elif base.partner and not replaced.isdisjoint(
            [snapshot.resolve(base.partner), *_files_above(snapshot, base.partner)]
        ):
            # Against a partner from another branch, a copy's own lines would look like deletions.
            plans.append(snapshot.remember(path, None if base.form in _HOLDS_TEXT else replace(base, doubtful=True)))
    return chain(plans)


def only_if_edited(snapshot: Snapshot, options: SyncOptions, paths: Collection[str], plan: Plan) -> Plan:
    """The service acts on a set of files only when someone edited one of them. Otherwise it reports the drift."""
    if not options.unattended or not plan.changes:
        return plan
    touched = (snapshot.edited, snapshot.planned, options.tidy)
    folders = tuple(path + "/" for path in paths if snapshot.is_folder(path))
    if any(path in changed for changed in touched for path in paths):
        return plan
    if folders and any(path.startswith(folders) for changed in touched for path in changed):
        return plan
    return Plan(
        problems=plan.problems,
        untidy=snapshot.memory.untidy & set(paths) - options.finished - snapshot.from_git,
        drift=frozenset(change.path for change in plan.changes),
        wanted_history=plan.wanted_history,
    )


def what_was_in_doubt(found: Snapshot, after: Snapshot) -> Plan:
    """The notices for files and lines whose absence was taken for git's doing, and so not passed on."""
    plans = list(_taken_back(found, after))
    pairs = [(key, base.partner) for key, base in found.memory.bases.items() if base.partner] if found.in_doubt else []
    left = {path: other for pair in pairs for path, other in (pair, pair[::-1]) if path in found.in_doubt}
    left = {path: other for path, other in left.items() if after.entry(other) and path not in ROOT_FILES}
    if left:
        message = (
            "`git clean` may have taken these untracked files, so their copies stay. To be rid of one, delete both:"
        )
        plans.append(doubt("", message, *(f"{path} and {other}" for path, other in sorted(left.items()))))
    index = " ".join(index_meaning(found.text(AGENTS_MD) or "")) if found.in_doubt else ""
    plans.append(_never_committed(found, after))
    if lost := sorted(path for path in found.in_doubt - left.keys() if path in index and not after.entry(path)):
        message = "`git clean` may have taken these untracked files, and no copy is left."
        plans.append(doubt("", f"{message} If text was moved there, git has it in {AGENTS_MD}:", *lost))
    if hidden := sorted(found.checkout.out_of_sight):
        message = "A sparse checkout leaves out these files, so what depends on them is not synced:"
        plans.append(notice("", message, *hidden, once=True))
    return chain(plans)


def _never_committed(found: Snapshot, after: Snapshot) -> Plan:
    """`git commit -a` after a migration takes the shortened source, and leaves the new files behind."""
    is_from_git = found.memory.sighting is None or AGENTS_MD in found.checked_out
    if not is_from_git or AGENTS_MD not in after.planned & found.checkout.tracked:
        return Plan()
    listed, kept = (set(indexed_paths(each.text(AGENTS_MD) or "")) for each in (found, after))
    seen = found.memory.sighting.digests if found.memory.sighting else ()
    absent = (path for path in listed - kept if not (path in seen or found.entry(path) or after.entry(path)))
    if not (missing := sorted(absent)):
        return Plan()
    message = (
        "listed these files, which this checkout lacks. Unless they were deleted, ask their author to commit them:"
    )
    return doubt(AGENTS_MD, message, *missing)


def _taken_back(found: Snapshot, after: Snapshot) -> Iterator[Plan]:
    """Names what the sync reverses in a pair of which git replaced a file: the user may have meant it for both."""
    last: dict[str, set[str]] = defaultdict(set)
    for key, base in found.memory.bases.items() if found.from_git else ():
        if base.partner and base.text and key not in found.standing_bases and found.from_git & {key, base.partner}:
            for path in after.planned & {key, base.partner}:
                last[path] |= line_keys(base.text)
    for path in after.planned & found.reverted.keys():
        last[path] |= found.reverted[path] | line_keys(found.text(path) or "")
    for path in sorted(path for path in last if found.text(path) and isinstance(after.entry(path), File)):
        old, new = (_body(snapshot.text(path) or "") for snapshot in (found, after))
        rows = [f"back  {excerpt(line)}" for line in missing_lines(new, old) if line_key(line) in last[path]]
        rows += (f"gone  {excerpt(line)}" for line in missing_lines(old, new) if line_keys(line) - last[path])
        if rows and after.memory.bases.get(path, Base("source")).form != "stub":
            message = "follows its copies in these lines, since what git changed is no edit. Edit it if that is wrong:"
            yield doubt(path, message, *rows)


def _body(text: str) -> str:
    lines = split_lines(without_index(text))
    return join_lines(lines[header_length(lines) :])


def _files_above(snapshot: Snapshot, key: str) -> list[str]:
    """The base of an entry has a key below its file, which may be a link, or gone."""
    above = {*parents(key), *parents(snapshot.resolve(key) or "")}
    return [path for path in above if isinstance(snapshot.entries.get(path), File | None)]
