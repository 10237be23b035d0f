"""Noticing that the installed program is no longer the one that runs, and becoming the new one."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence

import rulekeep

_PAUSE_SECONDS = 0.5

Signature = tuple[int, int, int] | None


def own_command() -> list[str]:
    """-P keeps the working folder, which may be a stranger's repo, off the import path."""
    return [sys.executable, "-P", "-m", "rulekeep"]


def file_signature(path: str) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class InstalledCode:
    """The package's files as they were when this was made."""

    def __init__(self) -> None:
        self._marker = os.path.abspath(rulekeep.__file__)
        paths = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(os.path.dirname(self._marker))
            for name in names
            if name.endswith(".py")
        ]
        self._signatures = {path: file_signature(path) for path in (self._marker, *paths)}

    def was_reinstalled(self) -> bool:
        """Cheap enough for every second: an installer replaces each file, so one stands for all."""
        return file_signature(self._marker) != self._signatures[self._marker]

    def has_changed(self) -> bool:
        return any(file_signature(path) != signature for path, signature in self._signatures.items())


def new_code_runs() -> bool:
    """Whether the installer has finished."""
    code = InstalledCode()
    time.sleep(_PAUSE_SECONDS)
    try:
        done = subprocess.run([*own_command(), "daemon", "--help"], capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0 and not code.has_changed()


def become_new_code(arguments: Sequence[str]) -> None:
    """The process keeps its id, so a service manager sees no break. Windows can only start another."""
    command = [*own_command(), "daemon", *arguments]
    if sys.platform == "win32":
        subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        os.execv(command[0], command)
