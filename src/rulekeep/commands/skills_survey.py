"""Reading shared skills, in every repo that has them, into the plain values that the planners take."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache

from rulekeep.clients.known import CLAUDE_SKILLS
from rulekeep.errors import InputError
from rulekeep.model.entries import Entry
from rulekeep.model.plan import Problem
from rulekeep.model.skills import SKILL_FILE
from rulekeep.repo.files import read_entry
from rulekeep.repo.glance import glance, has_unfinished_merge, is_on_default_branch
from rulekeep.repo.roots import find_root
from rulekeep.repo.skill_folders import find_copy, read_version
from rulekeep.repo.skill_origins import Look, ignored_files, look_at
from rulekeep.skills.conflicts import gone
from rulekeep.skills.group import Copy, Group
from rulekeep.skills.lock import FOLDER_LIBRARY, LOCK_FILE, OWN_LIBRARY, Pin, read_pins
from rulekeep.skills.safety import skill_fault
from rulekeep.skills.subscriptions import NEVER_SEEN, Seen, Shelf, Subscription
from rulekeep.skills.version import ABSENT, Place, Version
from rulekeep.store.locations import library_folder
from rulekeep.store.memory import load_memory
from rulekeep.store.skill_register import register_in, register_root
from rulekeep.store.skill_versions import load_version
from rulekeep.text.lines import conflict_marker_line


class Survey:
    """One round of reading. Nothing is read twice, and nothing is written."""

    def __init__(self, is_busy: Callable[[str], bool] = lambda root: False, broken: Mapping[str, InputError] = {}):
        self.memory = load_memory(register_root())
        self.register = register_in(self.memory)
        self.locks: dict[str, Entry | None] = {}
        self.version = cache(load_version)
        self.glance = cache(glance)
        self._is_busy = cache(is_busy)
        self.broken = broken
        self._members = self.register.by_library()
        self._equal_versions: dict[tuple[str, int], Version] = {}

    def pins(self, root: str) -> Mapping[str, Pin]:
        if root not in self.locks:
            self.locks[root] = read_entry(os.path.join(root, LOCK_FILE))
        return read_pins(self.locks[root])

    def look(self, place: Place, last: Seen = NEVER_SEEN, *, rewound: bool = False, shared: Version = ABSENT) -> Look:
        folder = str(place)
        root = folder if os.path.lexists(os.path.join(folder, ".git")) else place.root
        look = look_at(folder, root, self.glance(root), last, self.version, rewound=rewound, shared=shared)
        # A hundred equal copies of a large skill must not take a hundred times its memory.
        key = look.files.id, hash(frozenset(look.files.files.items()))
        return look._replace(files=self._equal_versions.setdefault(key, look.files))

    def ignored(self, place: Place, paths: Collection[str]) -> tuple[str, ...]:
        return ignored_files(str(place), place.root, self.glance(place.root), paths)

    def without_lost(self, place: Place, version: Version, files: Version) -> Version:
        """`version` less the ignored files that `files` lacks: a clone or `git clean` lost them, which is no edit."""
        return version.with_files(dict.fromkeys(self.ignored(place, version.files.keys() - files.files.keys())))

    def pinned_copy(self, place: Place, pin: Pin) -> Version:
        """The copy's files. Those that git ignores count only if the pin's hash shows them to be the library's."""
        everything = read_version(str(place))
        return everything if everything.hash == pin.hash else self.look(place).files

    def library(self, folder: str, name: str) -> Group:
        """A group without its copies."""
        shelf = self.register.shelves.get(folder) or Shelf(folder)
        group = Group(name, source_word(folder, name), shelf, library_place(folder), ABSENT)
        try:
            return self._with_library(group)
        except InputError as error:
            return replace(group, problem=_halt(group.place, error))

    def group(self, folder: str, name: str, only: Iterable[Subscription] = ()) -> Group:
        group = self.library(folder, name)
        records = (each for each in only or self._members.get(folder, []) if not each.link)
        return replace(group, copies=tuple(self._copy(each, group) for each in records))

    def groups(self, subscriptions: Iterable[Subscription]) -> list[Group]:
        """The groups that these subscriptions belong to, each with all its copies."""
        names = {each.library: each.name for each in subscriptions if each.library}
        return [self.group(folder, name) for folder, name in sorted(names.items())]

    def ancestor(self, group: Group, place: Place, files: Version, pin: Pin | None) -> Version:
        """The library's version that a copy without a subscription derives from, as far as it or its lock shows."""
        if files.hash == group.files.hash:
            return group.files
        found = group.shelf.newest_with(files.hash, pin.hash if pin else "")
        base = group.files if found == group.files.id and found else self.version(found) or ABSENT
        return self.without_lost(place, base, files) if files else base

    def _with_library(self, group: Group) -> Group:
        if group.place.root in self.broken:
            raise self.broken[group.place.root]
        if self._is_busy(group.place.root) or has_unfinished_merge(self.glance(group.place.root)):
            return replace(group, busy=True)
        look = self.look(group.place, group.shelf.seen)
        if not look.files:
            way_out = f"`rulekeep skills share {group.name}`, in a repo that has it, puts it back."
            raise InputError(str(group.place), "is gone from the library; the repos keep their copies", way_out)
        last_seen = self.version(group.shelf.seen.version) or ABSENT
        _require_spreadable(group.name, group.place, look, last_seen)
        shelf = replace(group.shelf, seen=look.seen, history=group.shelf.having_held(look.files.id))
        group = replace(group, shelf=shelf, files=look.files, edited_now=bool(look.edited) and not look.from_git)
        if look.files.id == last_seen.id:
            return group
        earlier = tuple(filter(None, map(self.version, shelf.earlier))) if group.edited_now else ()
        return replace(group, shelf=replace(shelf, earlier=()), last_seen=last_seen, earlier=earlier)

    def _copy(self, record: Subscription, group: Group) -> Copy:
        root, name = record.root, record.name
        unread = Copy(record, Place(root, f"{CLAUDE_SKILLS}/{name}"))
        try:
            if root in self.broken:
                raise self.broken[root]
            if not os.path.isdir(root):
                return unread
            if self._is_busy(root):
                return replace(unread, busy=True)
            if has_unfinished_merge(self.glance(root)):
                raise InputError(root, "is in the middle of a git merge or rebase", "Finish that first.")
            pin, place = self.pins(root).get(name), find_copy(root, name)
            if (pin and pin.git) or not (pin or place):
                return unread
            if place is None:
                return replace(unread, problem=gone(unread.place, name))
            return self._read_copy(record, place, pin, group)
        except InputError as error:
            return replace(unread, problem=_halt(unread.place, error))

    def _read_copy(self, record: Subscription, place: Place, pin: Pin | None, group: Group) -> Copy:
        shelf, locked = group.shelf, pin.hash if pin else ""
        # Nobody types another of the library's hashes into the lock: git put it there, along with the files.
        rewound = locked != record.locked and bool(shelf.newest_with(locked))
        look = self.look(place, record.seen, rewound=rewound, shared=group.files)
        base, footing = self.version(record.base), self.version(record.footing)
        _require_spreadable(record.name, place, look, footing)
        if base is None or footing is None:
            # The stored ancestor is lost. With none, whatever differs from the library is a conflict.
            base = footing = self.version(shelf.newest_with(look.files.hash)) or ABSENT
        if look.from_git:
            footing = footing.with_files(look.from_git)
            # The lock came in the same commit, and says which version of the library this one derives from.
            base = self.version(shelf.newest_with(footing.hash, locked)) or base
            record = replace(record, earlier=(), owed=False)
        base, footing = (self.without_lost(place, each, look.files) for each in (base, footing))
        edited = look.files.id != footing.id
        return Copy(
            replace(record, base=base.id, footing=footing.id, seen=look.seen, locked=locked),
            place,
            look.files,
            base,
            footing,
            earlier=tuple(filter(None, map(self.version, record.earlier))) if edited else (),
            edited_now=edited and bool(look.edited),
            committed=look.committed,
            on_default_branch=is_on_default_branch(place.root, self.glance(place.root)),
        )


def library_place(folder: str) -> Place:
    """Under the root of the checkout that it lies in, if any, so that it shares that repo's lock and journal."""
    above = os.path.dirname(folder)
    root = find_root(above) if os.path.isdir(above) else above
    return Place(root, os.path.relpath(folder, root).replace(os.sep, "/"))


def require_library(group: Group) -> Group:
    if group.problem:
        raise InputError(group.problem.paths[0], group.problem.message, group.problem.way_out)
    if group.busy:
        raise InputError(group.place.root, "is in the middle of a git merge or rebase", "Finish that first.")
    return group


def source_word(folder: str, name: str) -> str:
    own = os.path.realpath(library_folder())
    inside = folder.startswith(own + os.sep) or folder == os.path.realpath(os.path.join(own, name))
    return OWN_LIBRARY if inside else FOLDER_LIBRARY


def _require_spreadable(name: str, place: Place, look: Look, before: Version | None) -> None:
    before = before or ABSENT
    if look.files.id == before.id:
        return
    fault = skill_fault(name, look.files)
    for path in set(before.differences(look.files)) - {SKILL_FILE}:
        line = conflict_marker_line(look.files.text(path) or "")
        if line and before and not conflict_marker_line(before.text(path) or ""):
            fault = f"{path}:{line} holds an unfinished git merge"
    if fault:
        raise InputError(str(place), f"is not a valid skill: {fault}", "Correct that; until then it is not shared.")


def _halt(place: Place, error: InputError) -> Problem:
    return Problem("halt", (os.path.join(place.root, error.place),), error.cause, error.way_out)
