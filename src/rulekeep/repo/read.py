"""Reading a checkout into a Snapshot."""

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from rulekeep import limits
from rulekeep.clients.known import (
    AGENTS_SKILLS,
    CLAUDE_LOCAL_MD,
    CLAUDE_SKILLS,
    GENERATOR_FOLDERS,
    NESTED_NAMES,
    ROOT_FILES,
    RULE_FOLDERS,
)
from rulekeep.errors import InputError
from rulekeep.model.entries import Folder
from rulekeep.model.memory import Memory
from rulekeep.model.settings import SETTINGS_FILE
from rulekeep.model.skills import MADE_BY_KEY, SKILL_FILE
from rulekeep.model.snapshot import Snapshot
from rulekeep.repo.checkout import list_checkout
from rulekeep.repo.origins import label_changes
from rulekeep.repo.reader import Reader
from rulekeep.text.header import split_header

# Reads what one command needs beyond the instruction files. It gets the reader and the tree.
ReadMore = Callable[[Reader, list[str]], None]


class Reading(NamedTuple):
    """A snapshot, and what the stamp needs to know of how it was read."""

    snapshot: Snapshot
    reader: Reader
    outside_inputs: tuple[str, ...] = ()


def read_repo(root: str, memory: Memory, *, exact_tree: bool = False, more: ReadMore | None = None) -> Reading:
    """`exact_tree` leaves out tracked files that are deleted, at the price of a stat for each."""
    checkout, tree, symlinks_work, exclude_files = list_checkout(root, drop_deleted=exact_tree)
    reader = Reader(root, checkout.tracked_links)
    for path in (SETTINGS_FILE, *GENERATOR_FOLDERS):
        reader.read(path)
    suffixes = tuple("/" + name for name in NESTED_NAMES)
    nested_folders = {posixpath.dirname(path) for path in tree if path.endswith(suffixes)}
    nested = [f"{folder}/{name}" for folder in nested_folders for name in NESTED_NAMES]
    reader.read_imports([*ROOT_FILES, *_other_spellings(reader), CLAUDE_LOCAL_MD, *nested, *_read_rules(reader)])
    read_skill_folders(reader, (CLAUDE_SKILLS, AGENTS_SKILLS))
    for path in memory.bases:
        reader.read(path)
    reader.read_ignore_files()
    edited, from_git = label_changes(root, checkout, reader.entries, memory.sighting)
    if more:
        more(reader, tree)
        reader.read_ignore_files()
    if missing := {path for path, entry in reader.seen.items() if entry is None} & checkout.tracked:
        tree = [path for path in tree if path not in missing]
    snapshot = Snapshot(root, reader.entries, tuple(tree), checkout, memory, symlinks_work, edited, from_git)
    return Reading(snapshot, reader, exclude_files)


def read_skill_folders(reader: Reader, folders: tuple[str, ...]) -> None:
    """Each SKILL.md, all the text of skills that `migrate` made, and all of a skill that is kept twice."""
    real_folders: dict[str, set[str]] = {}
    for folder in folders:
        for name in reader.names_in(folder):
            header = split_header(reader.text(f"{folder}/{name}/{SKILL_FILE}")).header
            if MADE_BY_KEY in header:
                reader.read_folder(f"{folder}/{name}", ".md")
            if (real := reader.read(f"{folder}/{name}")) and reader.seen.get(real) == Folder():
                real_folders.setdefault(name, set()).add(real)


def _read_rules(reader: Reader) -> list[str]:
    found: list[str] = []
    for folder, client in RULE_FOLDERS.items():
        assert client.rules
        paths = reader.read_folder(folder, client.rules.suffix, max_files=limits.RULES)
        found += paths if client.import_prefix else []
    return found


def _other_spellings(reader: Reader) -> list[str]:
    """Root files saved in another letter case, which no client loads on Linux."""
    found = []
    for path in ROOT_FILES:
        folder, name = posixpath.split(path)
        names = reader.names_in(folder)
        for other in (each for each in names if each.lower() == name.lower() and each != name):
            found.append(posixpath.join(folder, other))
            if name not in names and reader.seen.get(reader.read(path) or ""):
                # This file system ignores case, so the two names are one file and only git can rename it.
                raise InputError(found[-1], f"clients look for {name}", f"Run `git mv {found[-1]} {path}`.")
    return found
