"""Telling an edit from a change that git made. In doubt it is git's, since git's changes never spread unasked."""

import hashlib
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from rulekeep.model.entries import Entry, File, Link, as_stored, digest
from rulekeep.model.memory import Sighting
from rulekeep.model.snapshot import Checkout
from rulekeep.repo.checkout import reflog_path
from rulekeep.repo.git import git_output, read_objects

_RECENT_MOVES = 30
_INDEX_ENTRY = re.compile(r"\d+ (\w+) \d\t([^\0]*)\0.*\n\s*mtime: (\d+):(\d+)")


class Origins(NamedTuple):
    edited: frozenset[str]
    from_git: frozenset[str]


class Move(NamedTuple):
    """One step of HEAD."""

    old: str
    new: str
    kind: str


def label_changes(root: str, checkout: Checkout, entries: Mapping[str, Entry], last: Sighting | None) -> Origins:
    if last is None:
        return Origins(frozenset(), frozenset())
    now = sighted_digests(entries)
    changed = sorted(path for path in {*now, *last.digests} if now.get(path) != last.digests.get(path))
    if last.birth not in (0, checkout.birth):
        return Origins(frozenset(), frozenset(changed))  # another clone has taken this path
    if not changed or not checkout.head:
        return Origins(frozenset(changed), frozenset())
    moves = moves_since(checkout, last)
    commits = list(dict.fromkeys(commit for move in moves for commit in move[:2]))
    names = [(commit, path) for commit in commits for path in changed]
    blobs = dict(zip(names, map(_plain, read_objects(root, [":".join(name) for name in names])), strict=True))
    edited: set[str] = set()
    from_git: set[str] = set()
    unsure: list[str] = []
    for path in changed:
        current = _plain(_content(entries.get(path)))
        touching = [move for move in moves if move.kind == "reset" or blobs[move.old, path] != blobs[move.new, path]]
        given = [blobs[move.new, path] for move in touching if move.kind != "commit"]
        if any(_differs(blob, last.digests.get(path)) for blob in given):
            from_git.add(path)
        if touching and blobs[touching[-1].new, path] == current:
            (edited if touching[-1].kind == "commit" else from_git).add(path)
        else:
            unsure.append(path)
    restored = _restored_by_git(root, checkout, {path: entries.get(path) for path in unsure})
    # `git clean` leaves no trace either, but it takes every untracked file at once.
    untracked = {path for path in last.digests if path not in checkout.tracked}
    vanished = {path for path in unsure if path in untracked and path not in now}
    if (restored or len(vanished) > 1) and untracked.isdisjoint(now):
        restored |= vanished
    return Origins(frozenset(edited | (set(unsure) - restored)), frozenset(from_git | restored))


def sighted_digests(entries: Mapping[str, Entry]) -> dict[str, str]:
    return {path: digest(entry) for path, entry in entries.items() if isinstance(entry, File | Link)}


def is_staged(root: str, path: str, entry: Entry | None) -> bool:
    """Whether git's index holds exactly this content for the path."""
    content = _plain(_content(entry))
    return content is not None and _plain(read_objects(root, [f":0:{path}"])[0]) == content


def moves_since(checkout: Checkout, last: Sighting) -> list[Move]:
    moves = []
    try:
        with open(reflog_path(checkout.git_dir), "rb") as file:
            file.seek(last.reflog_size)
            lines = file.read(max(0, checkout.reflog_size - last.reflog_size)).decode(errors="replace").splitlines()
    except OSError:
        lines = []
    for line in lines:
        if match := re.match(r"([0-9a-f]{40,}) ([0-9a-f]{40,}) [^\t]*\t?(commit \(merge\)|\w*)", line):
            moves.append(Move(match[1], match[2], match[3]))
    if len(moves) > _RECENT_MOVES:
        moves[:-_RECENT_MOVES] = [Move(moves[0].old, moves[-_RECENT_MOVES].old, "unknown")]
    if (moves[-1].new if moves else last.head) != checkout.head:
        # No reflog, or one that was rewritten: all that is known is where HEAD was and is.
        return [Move(last.head or "0" * len(checkout.head), checkout.head, "unknown")]
    return moves


def _restored_by_git(root: str, checkout: Checkout, entries: Mapping[str, Entry | None]) -> set[str]:
    """`restore` and `stash pop` leave no trace in the reflog, but they write bytes that git already held."""
    contents = {path: content for path, entry in entries.items() if (content := _content(entry))}
    ids = [
        (path, _blob_id(form, checkout.head))
        for path, content in contents.items()
        for form in dict.fromkeys([content, content.replace(b"\r\n", b"\n")])
    ]
    blobs = read_objects(root, [blob for _, blob in ids])
    held = {path: blob for (path, blob), found in zip(ids, blobs, strict=True) if found is not None}
    if not held:
        return set()
    listing = git_output(root, "--literal-pathspecs", "ls-files", "-z", "--stage", "--debug", "--", *held)
    index = {path: (blob, int(s), int(ns)) for blob, path, s, ns in _INDEX_ENTRY.findall(os.fsdecode(listing))}
    return {path for path, blob in held.items() if _written_by_git(root, checkout, path, blob, index.get(path))}


def _written_by_git(root: str, checkout: Checkout, path: str, blob: str, indexed: tuple[str, int, int] | None) -> bool:
    written = _modified(os.path.join(root, path))
    if _modified(os.path.join(checkout.common_dir, "objects", blob[:2], blob[2:])) >= written:
        return False  # git learned these bytes from the file: saved, then staged
    if indexed is None:
        # New to the index. A copy of a tracked file also has bytes that git holds; only a stash brings untracked files.
        return _modified(os.path.join(checkout.common_dir, "logs", "refs")) >= written
    if indexed[0] != blob:
        return True
    # Git notes the time of each file that it writes. Another time means that someone typed the old text again.
    seconds, nanoseconds = divmod(written, 10**9)
    return indexed[1] == seconds and indexed[2] in (0, nanoseconds)


def _modified(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return -1


def _blob_id(content: bytes, like: str) -> str:
    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0" % len(content) + content).hexdigest()


def _content(entry: Entry | None) -> bytes | None:
    entry = as_stored(entry)
    return entry.data if isinstance(entry, File) else os.fsencode(entry.target) if isinstance(entry, Link) else None


def _plain(content: bytes | None) -> bytes | None:
    return content and content.replace(b"\r\n", b"\n")


def _differs(blob: bytes | None, seen: str | None) -> bool:
    if blob is None:
        return seen is not None
    return seen not in (digest(File(blob)), digest(Link(os.fsdecode(blob))))
