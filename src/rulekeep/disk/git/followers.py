"""Uncommitted copies that only followed a committed file, which a checkout or a pull has now replaced.

History would take what rulekeep wrote into them for a person's edit, and carry one branch's text into another.
"""

import os
from collections.abc import Mapping, Set

from rulekeep.disk.git.history import revisions_of
from rulekeep.disk.git.moves import moves_since
from rulekeep.disk.git.run import read_objects
from rulekeep.model.entries import Entry, File, digest
from rulekeep.model.memory import Memory
from rulekeep.model.snapshot import Checkout
from rulekeep.text.lines import line_keys

# What a reset or a revert takes away is no deletion.
_LEADING_STEPS = {"checkout", "commit", "pull", "merge", "commit (merge", "rebase", "cherry", "commit (cherry"}


def standing_bases(
    root: str, checkout: Checkout, entries: Mapping[str, Entry], memory: Memory, from_git: Set[str]
) -> frozenset[str]:
    """The keys of the bases that still tell what a person changed, though git replaced one file of their pair."""
    last, pairs = memory.sighting, {}
    for key, base in memory.bases.items():
        if base.form in ("copy", "rule", "script") and (key in from_git) != (base.partner in from_git):
            pairs[key] = (key, base.partner) if key in from_git else (base.partner, key)
    moves = moves_since(root, checkout, last) if last and pairs else []
    if not (last and moves and all(move.kind in _LEADING_STEPS for move in moves)):
        return frozenset()
    commits = list(dict.fromkeys([checkout.head, *(move.old for move in moves)]))
    names = [(commit, path) for pair in pairs.values() for path in pair for commit in commits]
    blobs = zip(names, read_objects(root, [":".join(name) for name in names]), strict=True)
    files = {name: File(blob) for name, blob in blobs if blob is not None}

    def stands(key: str, leader: str, follower: str) -> bool:
        committed, now = files.get((checkout.head, follower)), entries.get(follower)
        seen = {digest(files[commit, leader]) for commit in commits if (commit, leader) in files}
        if not isinstance(now, File) or digest(now) == digest(committed) or last.digests.get(leader) not in seen:
            return False
        if any(digest(files.get((commit, follower))) != digest(committed) for commit in commits):
            return False  # git replaced it too, and a person has edited it since
        if digest(entries.get(leader)) != digest(files.get((checkout.head, leader))):
            return False
        if not os.path.isdir(os.path.dirname(os.path.join(root, leader))):
            return False
        # A committed line leaves the follower only if a commit on this branch took it from the leader.
        leaving = line_keys(memory.bases[key].text) & _lines(committed) - _lines(entries.get(leader))
        past = revisions_of(root, checkout.head, (leader,)).revisions if leaving else ()
        return not leaving.difference(*(_lines(revision.get(leader)) for revision in past))

    return frozenset(key for key, pair in pairs.items() if stands(key, *pair))


def _lines(entry: Entry | None) -> set[str]:
    return line_keys(entry.text or "") if isinstance(entry, File) else set()
