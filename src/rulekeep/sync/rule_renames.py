"""A rule that was renamed in one folder is renamed in the others, which so keep their own header keys."""

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.model.entries import File, file_like
from rulekeep.model.plan import Plan, chain
from rulekeep.model.snapshot import Snapshot
from rulekeep.sync.options import SyncOptions
from rulekeep.sync.rule_folders import HUB, RuleFolder, is_private, managed_rules, remembered_in
from rulekeep.sync.rule_pairs import Pair, nearest_texts
from rulekeep.sync.rule_text import translated
from rulekeep.sync.unattended import only_if_edited

RENAMED_SHARE = 0.4  # one file gone and another new is evidence in itself


def plan_renames(snapshot: Snapshot, folders: Sequence[RuleFolder], options: SyncOptions, source: str) -> Plan:
    bases = snapshot.memory.bases
    pairs = [
        Pair(folder, path, bases[path].partner) for folder in folders for path in remembered_in(snapshot, folder.path)
    ]
    new_names: dict[str, tuple[str, str]] = {}  # by the hub's old path: the new name, and the file that has it
    for folder in (HUB, *folders):
        known = {each.hub_path if folder is HUB else each.path: each for each in pairs if folder in (HUB, each.folder)}
        gone = {each.hub_path: bases[each.path].text for path, each in known.items() if snapshot.entry(path) is None}
        if gone:
            rules = managed_rules(snapshot, folder, source)
            new = {
                path: rule.body for path, rule in rules.items() if path not in known and not is_private(snapshot, path)
            }
            for hub_path, path in nearest_texts(gone, new, RENAMED_SHARE).items():
                new_names.setdefault(hub_path, (rules[path].name, path))
    plans = []
    for hub_path, (name, renamed) in new_names.items():
        family = [each for each in pairs if each.hub_path == hub_path]
        plan = _plan_family(snapshot, family, name, renamed)
        plans.append(only_if_edited(snapshot, options, [renamed], plan))
    return chain(plans)


def _plan_family(snapshot: Snapshot, family: list[Pair], name: str, renamed: str) -> Plan:
    hub_path, plan = _moved(snapshot, HUB, family[0].hub_path, name, renamed)
    for pair in family:
        path, moved = _moved(snapshot, pair.folder, pair.path, name, renamed)
        base = replace(snapshot.memory.bases[pair.path], partner=hub_path)
        plan = chain([plan, moved, snapshot.remember(pair.path, None), Plan(bases={(snapshot.root, path): base})])
    return plan


def _moved(snapshot: Snapshot, folder: RuleFolder, old: str, name: str, renamed: str) -> tuple[str, Plan]:
    """Where the folder's file is afterwards. It keeps its name if the new one is taken."""
    new, file = folder.path_for(name), snapshot.entry(old)
    if file is None and (new == renamed or snapshot.entry(new)):
        return new, Plan()
    if not isinstance(file, File) or snapshot.entry(new) or is_private(snapshot, new) or file.text is None:
        return old, Plan()
    text = translated(snapshot, file.text, old, new, folder.format._replace(root_link_prefix=""), "")
    created = snapshot.change(new, file if text == file.text else file_like(file, text), f"was {old}")
    return new, created.then(snapshot.change(old, None, f"renamed, like {renamed}"))
