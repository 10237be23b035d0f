"""The memory as it stands after what git has done since the last run: commits, and a stash that came back."""

from collections.abc import Mapping
from dataclasses import replace

from rulekeep.disk.git.origins import committed_since, sighted_digests
from rulekeep.disk.git.run import read_objects
from rulekeep.model.entries import Entry, File, digest
from rulekeep.model.memory import Base, Memory, Shelf
from rulekeep.model.snapshot import Checkout
from rulekeep.model.tree import folder_of


def recalled(
    root: str, checkout: Checkout, entries: Mapping[str, Entry], memory: Memory
) -> tuple[Memory, frozenset[str]]:
    """The memory, and the files that are back from a stash, whose bases hold again."""
    last, shelf = memory.sighting, memory.shelf
    if last and last.head != checkout.head:
        # Once a file is committed, no save of it is suspected of coming from an older buffer.
        files = {key: _files_of(key, base, entries) for key, base in memory.bases.items() if base.earlier}
        committed = committed_since(root, checkout, last, set().union(*files.values()))
        settled = {key: replace(memory.bases[key], earlier=()) for key in files if files[key] & committed}
        bases = {**memory.bases, **settled}
        if shelf and _was_committed(root, shelf):
            bases = {key: replace(base, earlier=()) for key, base in _unshelved(bases, shelf).items()}
        return replace(memory, bases=bases, shelf=None), frozenset()
    if not (last and shelf):
        return memory, frozenset()
    now = sighted_digests(entries)
    all_changed = all(now.get(path) != last.digests.get(path) for path in shelf.digests)
    if all_changed and any(now.get(path, "") == seen for path, seen in shelf.digests.items()):
        return replace(memory, bases=_unshelved(memory.bases, shelf), shelf=None), frozenset(shelf.digests)
    return memory, frozenset()


def _unshelved(bases: Mapping[str, Base], shelf: Shelf) -> dict[str, Base]:
    """A pair that was found while the files were away says nothing of them."""
    others = {key: base for key, base in bases.items() if shelf.digests.keys().isdisjoint((key, base.partner))}
    return {**others, **shelf.bases}


def _was_committed(root: str, shelf: Shelf) -> bool:
    """Whether HEAD has the files as they were before the stash."""
    blobs = read_objects(root, [f"HEAD:{path}" for path in shelf.digests])
    return [digest(None if blob is None else File(blob)) for blob in blobs] == list(shelf.digests.values())


def _files_of(key: str, base: Base, entries: Mapping[str, Entry]) -> set[str]:
    """The base of a part of a file has a key below that file, and a link's text is its partner's."""
    above = folder_of(key)
    while above and not isinstance(entries.get(above), File):
        above = folder_of(above)
    return {above or key, *([base.partner] if base.form == "symlink" else [])}
