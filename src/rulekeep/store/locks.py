"""Locks that the system releases when their process dies, so that none is ever stale."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from rulekeep.errors import Refusal
from rulekeep.store.locations import state_file
from rulekeep.store.private import make_private_folder

WAIT_SECONDS = 60.0
_RETRY_SECONDS = 0.01


class Busy(Refusal):
    """Another process holds the lock."""


@contextmanager
def locked(roots: Iterable[str], wait_seconds: float = WAIT_SECONDS) -> Iterator[None]:
    """Hold each root's lock. Sorted order means that two processes never wait for each other."""
    with ExitStack() as stack:
        for root in sorted(set(roots)):
            path = state_file("locks", root)
            make_private_folder(os.path.dirname(path))
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + wait_seconds
            while not _try_lock(descriptor):
                if time.monotonic() >= deadline:
                    raise Busy(root, "another rulekeep is working here", "Try again when it has finished.")
                time.sleep(_RETRY_SECONDS)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
