"""Keeping each job's folders watched, as folders come and go and as far as watches last."""

import logging
import os
import stat
import sys
import threading
from collections.abc import Callable
from typing import NamedTuple

from rulekeep.service.events import Backend, EventType
from rulekeep.service.interests import Interest, Interests

_log = logging.getLogger(__name__)

# Gets the job, the full path and what happened to it. It runs on the backend's thread and must be quick.
OnEvent = Callable[[str, str, EventType], None]


class Coverage(NamedTuple):
    widened: bool  # something is watched now that was not, so a change there may have been missed
    complete: bool


class _Watch:
    __slots__ = ("folder", "handle", "inode", "interest", "job", "on_event")

    def __init__(self, job: str, folder: str, inode: int, interest: Interest, on_event: OnEvent) -> None:
        self.job, self.folder, self.interest, self.on_event = job, folder, interest, on_event
        self.inode: int | None = inode
        self.handle: object = None

    def hear(self, name: str, kind: EventType) -> None:
        if kind in ("ended", "lost"):
            self.inode = None  # a new folder can get the old one's number
        if heard := self.interest.heard_as(name, kind):
            self.on_event(self.job, os.path.join(self.folder, name), heard)


class Watcher:
    """With no backend nothing is watched, and every job is told so."""

    def __init__(self, backend: Backend | None, on_event: OnEvent, limit: Callable[[], int | None]) -> None:
        self._backend, self._on_event, self._limit = backend, on_event, limit
        self._watches: dict[str, dict[str, _Watch]] = {}
        self._lock = threading.Lock()
        self.count = 0

    def interests(self, job: str) -> dict[str, Interest]:
        with self._lock:
            return {folder: watch.interest for folder, watch in self._watches.get(job, {}).items()}

    def is_whole(self, job: str) -> bool:
        """Whether none of the job's watches has ended."""
        with self._lock:
            return all(watch.inode is not None for watch in self._watches.get(job, {}).values())

    def watch(self, job: str, interests: Interests) -> Coverage:
        """Watch exactly these folders for the job. One that does not exist is its parent's business."""
        # Outside the lock, since a dead network drive can block here.
        inodes = {folder: inode for folder in interests if (inode := _folder_inode(folder)) is not None}
        with self._lock:
            watches = self._watches.setdefault(job, {})
            for folder, watch in list(watches.items()):
                if watch.inode is None or watch.inode != inodes.get(folder) or self._room() < 0:
                    self._drop(watches.pop(folder))
            widened = False
            for folder, inode in inodes.items():
                if folder in watches:
                    widened |= watches[folder].interest != interests[folder]
                    watches[folder].interest = interests[folder]
                elif self._start(watch := _Watch(job, folder, inode, interests[folder], self._on_event)):
                    watches[folder], widened = watch, True
            if not watches:
                del self._watches[job]
            return Coverage(widened, len(watches) == len(inodes))

    def close(self) -> None:
        with self._lock:
            backend, self._backend = self._backend, None
        if backend:
            backend.close()

    def _room(self) -> int:
        limit = self._limit()
        return (self._backend.capacity if self._backend and limit is None else limit or 0) - self.count

    def _start(self, watch: _Watch) -> bool:
        if self._backend is None or self._room() <= 0:
            return False
        try:
            watch.handle = self._backend.watch(watch.folder, watch)
        except OSError as error:
            _log.debug("%s cannot be watched: %s", watch.folder, error)
            return False
        self.count += 1
        return True

    def _drop(self, watch: _Watch) -> None:
        self.count -= 1
        if self._backend:
            self._backend.unwatch(watch.handle)


def _folder_inode(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino if stat.S_ISDIR(status.st_mode) else None


def system_backend() -> Backend:
    if sys.platform == "linux":
        from rulekeep.service.inotify import InotifyBackend

        return InotifyBackend()
    from rulekeep.service.observer import ObserverBackend

    return ObserverBackend()
