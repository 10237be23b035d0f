"""Each worktree's Memory, as one JSON file. A damaged file counts as none: git's history stands in for it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rulekeep.model.memory import Base, Memory, Sighting
from rulekeep.model.settings import check_version
from rulekeep.store.locations import state_file
from rulekeep.store.private import write_private

VERSION = 1


def memory_path(root: str) -> str:
    return state_file("memory", root) + ".json"


def load_memory(root: str) -> Memory:
    try:
        with open(memory_path(root), "rb") as file:
            stored = json.load(file)
        if type(stored["version"]) is int:
            check_version(max(1, stored["version"]), memory_path(root), VERSION)
        return Memory(
            {path: base_from_json(base) for path, base in stored["bases"].items()},
            Sighting(**stored["sighting"]) if stored["sighting"] else None,
            frozenset(stored["untidy"]),
            frozenset(stored["told"]),
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Memory()


def save_memory(root: str, memory: Memory) -> None:
    stored = {
        "version": VERSION,
        "root": root,
        "bases": {path: base_to_json(base) for path, base in memory.bases.items()},
        "sighting": vars(memory.sighting) if memory.sighting else None,
        "untidy": sorted(memory.untidy),
        "told": sorted(memory.told),
    }
    write_private(memory_path(root), json.dumps(stored).encode())


def with_bases(memory: Memory, changes: Mapping[str, Base | None]) -> Memory:
    return replace(memory, bases={path: base for path, base in {**memory.bases, **changes}.items() if base})


def base_to_json(base: Base) -> dict[str, Any]:
    return {key: value for key, value in vars(base).items() if value}


def base_from_json(stored: Mapping[str, Any]) -> Base:
    values: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
    return Base(**values)
