"""Where HEAD stood when each recent journal entry was made, so that `undo` can tell what git has done since."""

from typing import NamedTuple

from rulekeep.store.locations import state_file
from rulekeep.store.records import Stored, load_record, save_record

VERSION = 1
_ENTRIES = 200


class Position(NamedTuple):
    branch: str
    head: str | None  # "" before the first commit; None if it was not noted


def note_position(root: str, entry_id: str, position: Position) -> None:
    recent = [*positions(root).items(), (entry_id, position)][-_ENTRIES:]
    stored = {
        "branches": {entry: noted.branch for entry, noted in recent},
        "heads": {entry: noted.head for entry, noted in recent},
    }
    save_record(_path(root), VERSION, stored, durable=False)


def positions(root: str) -> dict[str, Position]:
    """By the id of the entry."""

    def build(stored: Stored) -> dict[str, Position]:
        heads = stored.get("heads", {})
        return {entry: Position(branch, heads.get(entry)) for entry, branch in stored["branches"].items()}

    return load_record(_path(root), VERSION, build) or {}


def _path(root: str) -> str:
    return state_file("branches", root) + ".json"
