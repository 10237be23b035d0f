"""Reading single paths from disk, without following links and without blocking."""

import os
import stat
import sys
from collections.abc import Iterator
from functools import partial

from rulekeep import limits
from rulekeep.model.entries import Entry, File, Folder, LargeFile, Link, Unusable, is_large

_CHUNK_BYTES = 1024 * 1024
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def read_entry(path: str, max_bytes: int = limits.FILE_BYTES) -> Entry | None:
    """A caller that allows more than the usual size gets large files as streams."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return Link(os.readlink(path).removeprefix("\\\\?\\").replace(os.sep, "/"))
        if stat.S_ISDIR(status.st_mode):
            return Folder()
        if not stat.S_ISREG(status.st_mode):
            return Unusable("not-a-file", "is a pipe or a device, not a file", "Remove it, or put a real file there.")
        if status.st_size > max_bytes:
            return Unusable("too-large", f"is over {max_bytes // 2**20} MiB", "Cut it down, or move it out of the way.")
        with open(os.open(path, _READ_FLAGS), "rb") as file:
            executable, may_stream = bool(status.st_mode & stat.S_IXUSR), max_bytes > limits.FILE_BYTES
            opening = file.read(min(status.st_size, limits.HELD_BINARY_BYTES)) if may_stream else b""
            if may_stream and is_large(status.st_size, opening):
                return LargeFile(partial(read_chunks, path), executable)
            return File(opening + file.read(), executable)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        return Unusable("unreadable", f"cannot be read: {error.strerror}", "Check its name and permissions.")


def read_chunks(path: str, start: int = 0, size: int = sys.maxsize) -> Iterator[bytes]:
    with open(os.open(path, _READ_FLAGS), "rb") as file:
        file.seek(start)
        while chunk := file.read(min(size, _CHUNK_BYTES)):
            size -= len(chunk)
            yield chunk


def read_text(path: str) -> str:
    """The text of a regular file that is not the repo's own, such as one of git's. "" if there is none."""
    entry = read_entry(os.path.realpath(path))
    return (entry.text or "") if isinstance(entry, File) else ""


def list_folder(path: str) -> list[str]:
    try:
        return sorted(os.listdir(path))
    except OSError:
        return []
