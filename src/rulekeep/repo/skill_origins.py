"""One look at a skill's folder: its shareable files, and which changes since the last look were git's."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from rulekeep.model.entries import File, Link
from rulekeep.model.memory import Sighting
from rulekeep.model.skills import SKILL_FILE
from rulekeep.model.snapshot import Checkout
from rulekeep.repo.git import read_objects, run_git
from rulekeep.repo.origins import is_staged, label_changes, sighted_digests
from rulekeep.repo.skill_folders import read_version
from rulekeep.skills.subscriptions import Seen
from rulekeep.skills.version import ABSENT, Item, Version


class Look(NamedTuple):
    files: Version
    seen: Seen
    edited: Collection[str] = ()
    from_git: Mapping[str, Item | None] = {}  # each path as git left it, before any later edit
    committed: bool = False  # every edit is in git's index already


def look_at(folder: str, root: str, checkout: Checkout, last: Seen, load: Callable[[str], Version | None]) -> Look:
    """`root` is the checkout that the folder lies in. Git is started only if the files have changed."""
    everything = read_version(folder)
    files = everything.with_files(dict.fromkeys(last.private))
    if files.id == last.version:
        private = tuple(path for path in last.private if path in everything.files)
        return Look(files, Seen(files.id, checkout.head, checkout.reflog_size, private))
    before = load(last.version) or ABSENT
    prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
    private = _ignored(root, prefix, everything.files.keys() - before.files.keys()) if checkout.git_dir else ()
    files = everything.with_files(dict.fromkeys(private))
    seen = Seen(files.id, checkout.head, checkout.reflog_size, private)
    changed = before.differences(files)
    if not last.version or not checkout.head or not changed:
        return Look(files, seen, changed if last.version else ())
    old, new = ({prefix + x: each.files[x] for x in changed if x in each.files} for each in (before, files))
    # Digests ignore the run bit. Blanking them has a change of that alone labelled too.
    now = sighted_digests(new)
    digests = {path: "" if each == now.get(path) else each for path, each in sighted_digests(old).items()}
    origins = label_changes(root, checkout, new, Sighting(digests, last.head, last.reflog_size))
    edited = {path for path in changed if prefix + path in origins.edited}
    brought = {path for path in changed if prefix + path in origins.from_git}
    if brought:
        # `git clean` and `stash -u` leave no trace, so beside git's other changes a deletion counts as git's.
        deleted = edited - files.files.keys()
        edited, brought = edited - deleted, brought | deleted
    from_git = {path: files.files.get(path) for path in brought - edited}
    both = sorted(brought & edited)
    for path, data in zip(both, read_objects(root, [f":0:{prefix}{path}" for path in both]), strict=True):
        from_git[path] = _item_like(files.files[path], data)
    committed = all(is_staged(root, prefix + path, files.files.get(path)) for path in edited)
    return Look(files, seen, edited, from_git, bool(edited) and committed)


def _ignored(root: str, prefix: str, paths: Collection[str]) -> tuple[str, ...]:
    """Files that git ignores are private, unless the whole skill is ignored."""
    if not paths:
        return ()
    request = b"".join(os.fsencode(f"./{prefix}{path}") + b"\0" for path in paths)
    listed = os.fsdecode(run_git(root, "check-ignore", "-z", "--stdin", stdin=request).stdout).split("\0")
    ignored = tuple(sorted(path.removeprefix(f"./{prefix}") for path in listed if path))
    return () if ignored and not run_git(root, "check-ignore", "-q", f"./{prefix}{SKILL_FILE}").returncode else ignored


def _item_like(current: Item, data: bytes | None) -> Item:
    return current if data is None or isinstance(current, Link) else File(data, current.executable)
