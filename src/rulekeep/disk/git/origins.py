"""Telling an edit from a change that git made. In doubt it is git's, since git's changes never spread unasked."""

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rulekeep.clients.known import RULE_FOLDERS
from rulekeep.disk.git.moves import ABORTED_REBASE, Move, has_reftable, moves_since, reflog_path
from rulekeep.disk.git.run import git_output, read_objects, run_git
from rulekeep.model.entries import Entry, File, Link, as_stored, digest
from rulekeep.model.instruction_paths import is_instruction_path
from rulekeep.model.memory import Sighting
from rulekeep.model.snapshot import Checkout
from rulekeep.model.tree import lies_in

# Git makes a file and fills it well within this time.
_ONE_WRITE_NS = 50_000_000
_NAMED_PATHS = 100  # a command line has a limit
_INDEX_ENTRY = re.compile(r"(\w) \d+ (\w+) \d\t([^\0]*)\0.*\n\s*mtime: (\d+):(\d+)")


class Origins(NamedTuple):
    edited: frozenset[str] = frozenset()
    from_git: frozenset[str] = frozenset()
    in_doubt: frozenset[str] = frozenset()  # untracked and gone: deleted by a person, or by `git clean`
    checked_out: frozenset[str] = frozenset()  # those from git that came with a step of HEAD, or a reset to it


class _Indexed(NamedTuple):
    blob: str
    written: int  # the file's time when git last saw it hold that blob
    is_sparse: bool


def label_changes(root: str, checkout: Checkout, entries: Mapping[str, Entry], last: Sighting | None) -> Origins:
    if last is None:
        return Origins()
    now = sighted_digests(entries)
    changed = sorted(path for path in {*now, *last.digests} if now.get(path) != last.digests.get(path))
    if last.birth not in (0, checkout.birth):
        return _in_new_checkout(root, checkout, {path: entries.get(path) for path in changed}, last)
    if not changed or not checkout.head:
        return Origins(frozenset(changed))
    moves, index = moves_since(root, checkout, last), _index(root, changed)
    commits = list(dict.fromkeys(commit for move in moves for commit in move[:2]))
    names = [(commit, path) for commit in commits for path in changed]
    blobs = dict(zip(names, map(_plain, read_objects(root, [":".join(name) for name in names])), strict=True))
    edited: set[str] = set()
    checked_out: set[str] = set()
    unsure: list[str] = []
    untouched: list[str] = []
    for path in changed:
        touching = [move for move in moves if blobs[move.old, path] != blobs[move.new, path]]
        was_kept = path in index and _is_as_seen(root, index[path], last.digests.get(path), touching)
        if path in now and (path not in index or index[path].written < last.at_ns or was_kept):
            touching = [move for move in touching if move.kind != "reset"]  # a soft or mixed one: git wrote no file
        if path not in now and path not in index:
            touching = [move for move in moves if move in touching or _resets_away(move, blobs[move.new, path])]
        given = [blobs[move.new, path] for move in touching if move.kind != "commit"]
        given += (blobs[move.new, path] for move in moves if move.kind == ABORTED_REBASE and path in index)
        if any(_differs(blob, last.digests.get(path)) for blob in given):
            checked_out.add(path)
        if touching and blobs[touching[-1].new, path] == _plain(_content(entries.get(path))):
            (edited if touching[-1].kind == "commit" else checked_out).add(path)
        else:
            unsure.append(path)
            untouched += [] if touching else [path]
    gone = {path for path in unsure if path not in now}
    left = {last.digests[path] for path in gone}
    renamed = {path for path in unsure if path not in last.digests and now[path] in left and _was_renamed(root, path)}
    present = {path: entries[path] for path in unsure if path in now and path not in renamed}
    restored = _restored_by_git(root, checkout, present, index, last, moves)
    saved = [path for path in untouched if path not in restored and path in now]
    in_doubt: set[str] = set()
    if gone and not renamed:
        new = [path for path in saved if path not in last.digests]
        replaced = {path for path in gone for other in new if _gave_way(path, other, last.digests[path] == now[other])}
        in_doubt = _maybe_cleaned(root, gone - index.keys() - replaced, last.digests.keys() & now.keys())
        # Beside a new file it may have been renamed and edited, which only the planner can tell.
        busy_folders = set(map(posixpath.dirname, new))
        cleaned = {path for path in in_doubt if posixpath.dirname(path) not in busy_folders}
        # What went while git wrote other files went with them.
        removed = gone if restored else {path for path in gone & index.keys() if index[path].is_sparse}
        restored |= removed | cleaned
    if restored and all(move.kind != "commit" for move in moves):
        committed = zip(saved, read_objects(root, [f"HEAD:{path}" for path in saved]), strict=True)
        were_clean = {path for path, blob in committed if blob and not _differs(blob, last.digests.get(path))}
        if _is_as_committed(root, checkout, entries, apart_from=were_clean):
            checked_out |= restored  # nothing was put back: all that was uncommitted is discarded, as in a fresh clone
    from_git = checked_out | restored | _restored_before_a_save(root, saved, index, last)
    return Origins(*map(frozenset, (edited | (set(unsure) - restored), from_git, in_doubt, checked_out)))


def committed_since(root: str, checkout: Checkout, last: Sighting, paths: Collection[str]) -> set[str]:
    """The files that a commit has taken, as they were last seen or as they were saved later."""
    if not checkout.head or checkout.head == last.head:
        return set()
    names = [f"{commit}:{path}" for path in sorted(paths) for commit in (last.head or "0" * 40, checkout.head)]
    blobs = read_objects(root, names)
    rows = zip(sorted(paths), blobs[::2], blobs[1::2], strict=True)
    return {path for path, old, new in rows if new and (old != new or not _differs(new, last.digests.get(path)))}


def sighted_digests(entries: Mapping[str, Entry]) -> dict[str, str]:
    return {path: digest(entry) for path, entry in entries.items() if isinstance(entry, File | Link)}


def is_staged(root: str, path: str, entry: Entry | None) -> bool:
    """Whether git's index holds exactly this content for the path."""
    content = _plain(_content(entry))
    return content is not None and _plain(read_objects(root, [f":0:{path}"])[0]) == content


def left_out_by_sparse_checkout(root: str, paths: Collection[str]) -> set[str]:
    absent = [path for path in paths if not os.path.lexists(os.path.join(root, path))]
    return {path for path, entry in _index(root, absent).items() if entry.is_sparse} & set(absent) if absent else set()


def _index(root: str, paths: Collection[str]) -> dict[str, _Indexed]:
    places = paths if len(paths) <= _NAMED_PATHS else {posixpath.dirname(path) or path for path in paths}
    listing = git_output(root, "--literal-pathspecs", "ls-files", "-zt", "--stage", "--debug", "--", *places)
    return {
        path: _Indexed(blob, int(seconds) * 10**9 + int(nanoseconds), tag == "S")
        for tag, blob, path, seconds, nanoseconds in _INDEX_ENTRY.findall(os.fsdecode(listing))
    }


def _is_as_committed(root: str, checkout: Checkout, entries: Mapping[str, Entry], apart_from: Collection[str]) -> bool:
    """Whether HEAD's files in the folders that were read are all there, and those that were read are unchanged."""
    folders = {posixpath.dirname(path) or path for path, entry in entries.items() if isinstance(entry, File | Link)}
    places = sorted({*folders, *RULE_FOLDERS})
    if len(places) > _NAMED_PATHS:
        places = []
    listing = os.fsdecode(git_output(root, "--literal-pathspecs", "ls-tree", "-rz", "HEAD", "--", *places))
    for blob, path in re.findall(r"blob (\w+)\t([^\0]*)", listing):
        if path in apart_from:
            continue
        if (content := _content(entries.get(path))) is not None:
            if blob not in (_blob_id(form, checkout.head) for form in (content, content.replace(b"\r\n", b"\n"))):
                return False
        elif is_instruction_path(path) and not os.path.lexists(os.path.join(root, path)):
            return False
    return True


def _is_as_seen(root: str, indexed: _Indexed, seen: str | None, touching: list[Move]) -> bool:
    """Whether the index still has the file as it was last seen, which it would not after a hard reset."""
    return any(move.kind == "reset" for move in touching) and not _differs(read_objects(root, [indexed.blob])[0], seen)


def _resets_away(move: Move, blob: bytes | None) -> bool:
    """A hard reset, as in a stash, takes the staged files that its commit lacks."""
    return move.kind == "reset" and blob is None


def _in_new_checkout(root: str, checkout: Checkout, changed: Mapping[str, Entry | None], last: Sighting) -> Origins:
    """Another clone or worktree has taken this path. It began as its HEAD, so only what differs from that is edited."""
    if not checkout.head:
        return Origins(from_git=frozenset(changed), checked_out=frozenset(changed))
    began = dict(zip(changed, map(_plain, read_objects(root, [f"HEAD:{path}" for path in changed])), strict=True))
    edited = {path for path, entry in changed.items() if _plain(_content(entry)) not in (None, began[path])}
    from_git = {path for path in changed if path not in edited or _differs(began[path], last.digests.get(path))}
    return Origins(frozenset(edited), frozenset(from_git), checked_out=frozenset(from_git))


def _was_renamed(root: str, path: str) -> bool:
    """`git mv` is the user's doing. It leaves the time of the content, where a file that git writes is new all over."""
    try:
        status = os.lstat(os.path.join(root, path))
    except OSError:
        return False
    return status.st_ctime_ns > status.st_mtime_ns + _ONE_WRITE_NS


def _gave_way(gone: str, new: str, has_its_bytes: bool) -> bool:
    """Whether the new file is the old one renamed, or a file and a folder have traded places."""
    return has_its_bytes or lies_in(gone, new) or lies_in(new, gone)


def _maybe_cleaned(root: str, untracked: set[str], kept: set[str]) -> set[str]:
    """`git clean` leaves no trace, but takes every untracked file of a folder. So one that survived clears the rest."""
    if not untracked:
        return set()
    # What HEAD holds and the index does not went by `git rm`, which is the user's doing.
    paths = sorted(untracked)
    blobs = read_objects(root, [f"HEAD:{path}" for path in paths])
    suspects = {path for path, blob in zip(paths, blobs, strict=True) if blob is None}
    folders = {posixpath.dirname(path) for path in suspects}
    neighbours = {path for path in kept if posixpath.dirname(path) in folders}
    survivors = neighbours - _index(root, neighbours).keys() if neighbours else set()
    ignored = _ignored(root, survivors | suspects) if survivors else set()
    return {
        path
        for path in suspects
        if not any(
            posixpath.dirname(other) == posixpath.dirname(path) and (other not in ignored or path in ignored)
            for other in survivors
        )
    }


def _ignored(root: str, paths: set[str]) -> set[str]:
    request = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    listed = os.fsdecode(run_git(root, "check-ignore", "-z", "--stdin", stdin=request).stdout)
    return {path.removeprefix("./") for path in listed.split("\0")}


def _restored_before_a_save(root: str, paths: list[str], index: Mapping[str, _Indexed], last: Sighting) -> set[str]:
    """The index shows that since the last run these files held HEAD's text, though they did not then and do not now."""
    written = {path: index[path].written for path in paths if path in index and 0 < last.at_ns <= index[path].written}
    paths = [path for path in written if written[path] != _modified(os.path.join(root, path))]
    blobs = read_objects(root, [f"{place}:{path}" for path in paths for place in ("HEAD", ":0")])
    rows = zip(paths, blobs[::2], blobs[1::2], strict=True)
    return {
        path for path, committed, staged in rows if committed == staged and _differs(staged, last.digests.get(path))
    }


def _restored_by_git(
    root: str,
    checkout: Checkout,
    entries: Mapping[str, Entry],
    index: Mapping[str, _Indexed],
    last: Sighting,
    moves: list[Move],
) -> set[str]:
    """`restore` and `stash pop` leave no trace in the reflog, but they write bytes that git already held.

    Bytes that a stash took from this worktree since the last run and gave back are an edit still.
    """
    contents = {path: content for path, entry in entries.items() if (content := _content(entry))}
    ids = [
        (path, _blob_id(form, checkout.head))
        for path, content in contents.items()
        for form in dict.fromkeys([content, content.replace(b"\r\n", b"\n")])
    ]
    steps = [move for move in moves if move.kind != "commit"]
    was_stashed = bool(steps) and all(move.kind == "reset" and move.old == move.new for move in steps)
    restored = set()
    for (path, blob), found in zip(ids, read_objects(root, [blob for _, blob in ids]), strict=True):
        stored = _modified(os.path.join(checkout.common_dir, "objects", blob[:2], blob[2:]))
        is_popped = was_stashed and 0 < last.at_ns <= stored and (path not in index or index[path].blob != blob)
        if (
            found is not None
            and not is_popped
            and _written_by_git(root, checkout, last.head or checkout.head, path, blob, stored, index.get(path))
        ):
            restored.add(path)
    return restored


def _written_by_git(
    root: str, checkout: Checkout, last_head: str, path: str, blob: str, stored: int, indexed: _Indexed | None
) -> bool:
    written = _modified(os.path.join(root, path))
    was_replaced = _modified(os.path.dirname(os.path.join(root, path))) + _ONE_WRITE_NS >= written
    reftable = has_reftable(checkout.common_dir)
    if stored == written and indexed is not None:
        # A merge stores the bytes and writes the file within one tick of the clock, but so can a script that stages.
        return indexed.blob != blob or _modified(os.path.join(checkout.git_dir, "AUTO_MERGE")) >= written
    if stored >= written:
        # Git learned these bytes from the file: saved, then staged. But staging also renews the time of bytes that
        # were committed long ago, and then a file that was replaced, not written into, may have been restored.
        return was_replaced and read_objects(root, [f"{last_head}:{path}"]) == read_objects(root, [blob])
    if indexed is None:
        # New to the index. A copy of a tracked file also has bytes that git holds; only a stash brings untracked files.
        stashes = reflog_path(checkout.common_dir) if reftable else os.path.join(checkout.common_dir, "logs", "refs")
        return _modified(stashes) >= written
    if indexed.blob != blob:
        # An older text, typed again? Git replaces a file, which shows on its folder; most editors write into it.
        return was_replaced
    # Git notes the time of each file that it writes. Another time means that someone typed the old text again.
    return indexed.written in (written, written - written % 10**9)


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
