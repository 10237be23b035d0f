"""What the service must still know of a worktree after a restart. A damaged record counts as none."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from rulekeep.model.settings import check_version
from rulekeep.store.locations import state_file
from rulekeep.store.private import write_private

VERSION = 1


@dataclass(frozen=True)
class UpkeepRecord:
    # The files whose edit left the repo over budget, with their digests since, and the time of that edit.
    grown: Mapping[str, str] = field(default_factory=dict)
    grown_at: float = 0
    # The standing troubles that the user has been told of.
    told: frozenset[str] = frozenset()


def record_path(root: str) -> str:
    return state_file("upkeep", root) + ".json"


def load_record(root: str) -> UpkeepRecord:
    path = record_path(root)
    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if type(stored["version"]) is int:
            check_version(max(1, stored["version"]), path, VERSION)
        return UpkeepRecord(dict(stored["grown"]), float(stored["grown_at"]), frozenset(stored["told"]))
    except (OSError, ValueError, KeyError, TypeError):
        return UpkeepRecord()


def save_record(root: str, record: UpkeepRecord) -> None:
    if record == UpkeepRecord():
        with suppress(FileNotFoundError):
            os.unlink(record_path(root))
        return
    stored = {"version": VERSION, "grown": record.grown, "grown_at": record.grown_at, "told": sorted(record.told)}
    write_private(record_path(root), json.dumps(stored).encode(), durable=False)
