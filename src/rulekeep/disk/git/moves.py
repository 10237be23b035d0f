"""The steps that HEAD has taken, from git's reflog: from its file where there is one, and else by asking git."""

import os
import re
from typing import NamedTuple

from rulekeep.disk.git.run import run_git
from rulekeep.model.memory import Sighting
from rulekeep.model.snapshot import Checkout

_RECENT_MOVES = 30
_KIND = r"(commit \((?:merge|cherry)|rebase \(abort|\w*)"
ABORTED_REBASE = "rebase (abort"  # it resets every tracked file


class Move(NamedTuple):
    """One step of HEAD."""

    old: str
    new: str
    kind: str


def has_reftable(git_dir: str) -> bool:
    """Such a repo keeps its refs and their logs in tables that only git can read."""
    return os.path.isdir(os.path.join(git_dir, "reftable"))


def reflog_path(git_dir: str) -> str:
    """A file that changes whenever HEAD moves."""
    return os.path.join(git_dir, *(("reftable", "tables.list") if has_reftable(git_dir) else ("logs", "HEAD")))


def reflog_size(root: str, git_dir: str) -> int:
    """In bytes, or with a reftable in steps."""
    if has_reftable(git_dir):
        return int(run_git(root, "rev-list", "--walk-reflogs", "--count", "HEAD").stdout or 0)
    try:
        return os.stat(reflog_path(git_dir)).st_size
    except OSError:
        return 0


def moves_since(root: str, checkout: Checkout, last: Sighting) -> list[Move]:
    moves = _asked(root, checkout, last) if has_reftable(checkout.git_dir) else _read(checkout, last)
    if len(moves) > _RECENT_MOVES:
        moves[:-_RECENT_MOVES] = [Move(moves[0].old, moves[-_RECENT_MOVES].old, "unknown")]
    if (moves[-1].new if moves else last.head) != checkout.head:
        # No reflog, or one that was rewritten: all that is known is where HEAD was and is.
        return [Move(last.head or "0" * len(checkout.head), checkout.head, "unknown")]
    return moves


def _read(checkout: Checkout, last: Sighting) -> list[Move]:
    try:
        with open(reflog_path(checkout.git_dir), "rb") as file:
            file.seek(last.reflog_size)
            text = file.read(max(0, checkout.reflog_size - last.reflog_size)).decode(errors="replace")
    except OSError:
        return []
    return [Move(*row) for row in re.findall(rf"(?m)^([0-9a-f]{{40,}}) ([0-9a-f]{{40,}}) [^\t\n]*\t?{_KIND}", text)]


def _asked(root: str, checkout: Checkout, last: Sighting) -> list[Move]:
    if (count := checkout.reflog_size - last.reflog_size) <= 0:
        return []
    text = os.fsdecode(run_git(root, "log", "--walk-reflogs", f"-{count}", "--format=%H %gs", "HEAD", "--").stdout)
    steps = re.findall(rf"(?m)^([0-9a-f]{{40,}}) {_KIND}", text)[::-1]
    olds = [last.head or "0" * len(checkout.head), *(new for new, _ in steps)]
    return [Move(old, *step) for old, step in zip(olds, steps, strict=False)]
