"""Each worktree's Memory, as one JSON file. A damaged file counts as none: git's history stands in for it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rulekeep.model.memory import Base, Memory, Shelf, Sighting
from rulekeep.store.locations import state_file
from rulekeep.store.records import Stored, load_record, save_record, with_tuples

VERSION = 1


def memory_path(root: str) -> str:
    return state_file("memory", root) + ".json"


def load_memory(root: str) -> Memory:
    def build(stored: Stored) -> Memory:
        return Memory(
            _bases(stored["bases"]),
            Sighting(**stored["sighting"], at_ns=saved_at_ns(root)) if stored["sighting"] else None,
            frozenset(stored["untidy"]),
            frozenset(stored["told"]),
            Shelf(_bases(shelf["bases"]), shelf["digests"]) if (shelf := stored.get("shelf")) else None,
            stored.get("history_ends", {}),
        )

    return load_record(memory_path(root), VERSION, build) or Memory()


def save_memory(root: str, memory: Memory) -> None:
    stored: Stored = {
        "root": root,
        "bases": {path: base_to_json(base) for path, base in memory.bases.items()},
        "sighting": {key: value for key, value in vars(memory.sighting).items() if key != "at_ns"}
        if memory.sighting
        else None,
        "untidy": sorted(memory.untidy),
        "told": sorted(memory.told),
    }
    if shelf := memory.shelf:
        bases = {path: base_to_json(base) for path, base in shelf.bases.items()}
        stored["shelf"] = {"bases": bases, "digests": shelf.digests}
    if memory.history_ends:
        stored["history_ends"] = memory.history_ends
    save_record(memory_path(root), VERSION, stored)


def saved_at_ns(root: str) -> int:
    try:
        return os.stat(memory_path(root)).st_mtime_ns
    except OSError:
        return 0


def _bases(stored: Stored) -> dict[str, Base]:
    return {path: base_from_json(base) for path, base in stored.items()}


def with_bases(memory: Memory, changes: Mapping[str, Base | None]) -> Memory:
    return replace(memory, bases={path: base for path, base in {**memory.bases, **changes}.items() if base})


def base_to_json(base: Base) -> dict[str, Any]:
    return {key: value for key, value in vars(base).items() if value}


def base_from_json(stored: Mapping[str, Any]) -> Base:
    return Base(**with_tuples(stored))
