"""The subfolders that have instructions of their own."""

import re
from collections.abc import Iterable

from rulekeep.clients.known import AGENTS_SKILLS, CLAUDE_SKILLS, NESTED_NAMES, PACKAGE_RULE_FOLDERS
from rulekeep.model.skill import SKILL_FILE
from rulekeep.model.snapshot import Snapshot
from rulekeep.model.tree import parents

# Instruction files in such folders are data, or someone else's.
_NOT_OURS = (
    r"(?i)(?:.*[-_.])?(?:fixtures?|templates?|testdata|test[-_]data|snapshots?|golden|scaffolds?|boilerplates?)_*"
    r"|assets?|static|public|vendor(?:ed|s)?|third[-_]?party|node_modules|site-packages|pods|skills|\{\{.*"
)
_PACKAGE_FOLDERS = "|".join(map(re.escape, (*PACKAGE_RULE_FOLDERS, CLAUDE_SKILLS, AGENTS_SKILLS)))
_IN_PACKAGE = rf"(.+?)/(?:{_PACKAGE_FOLDERS})(?:/|$)"


def nested_folders(snapshot: Snapshot) -> list[str]:
    """Leaves out skills, and ignored, excluded, hidden, vendored, fixture, asset and template folders."""
    found = {path.rpartition("/")[0] for path in snapshot.entries if path.rpartition("/")[2] in NESTED_NAMES}
    return sorted(
        folder for folder in found if folder and is_own_folder(snapshot, folder) and _is_shared(snapshot, folder)
    )


def packages_among(paths: Iterable[str]) -> list[str]:
    """The subfolders with rules or skills of their own, as far as the names of these paths tell."""
    matches = (re.match(_IN_PACKAGE, path) for path in paths if "/." in path)
    return sorted(filter(_has_own_name, {match[1] for match in matches if match}))


def packages(snapshot: Snapshot) -> list[str]:
    """Also those whose rules are gone and still remembered."""
    partners = (base.partner for base in snapshot.memory.bases.values())
    found = packages_among([*snapshot.entries, *partners])
    return [folder for folder in found if is_own_folder(snapshot, folder) and not snapshot.is_excluded(folder + "/")]


def _has_own_name(folder: str) -> bool:
    names = folder.split("/")
    return not any((name.startswith(".") and name != ".github") or re.fullmatch(_NOT_OURS, name) for name in names)


def is_own_folder(snapshot: Snapshot, folder: str) -> bool:
    if not _has_own_name(folder):
        return False
    above = parents(folder + "/")
    return not any(each in snapshot.checkout.submodules or snapshot.exists(f"{each}/{SKILL_FILE}") for each in above)


def _is_shared(snapshot: Snapshot, folder: str) -> bool:
    present = [path for name in NESTED_NAMES if snapshot.entry(path := f"{folder}/{name}")]
    return not all(map(snapshot.is_ignored, present)) and not any(map(snapshot.is_excluded, present))
