"""The register of subscriptions. It is kept as the bases of a root of its own, so it rolls back with the files."""

import json
import os
from collections.abc import Mapping
from typing import Any

from rulekeep.model.memory import Base, Memory
from rulekeep.model.settings import check_version
from rulekeep.skills.lock import Pin
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.subscriptions import Register, Seen, Shelf, Subscription
from rulekeep.store.locations import state_folder
from rulekeep.store.memory import load_memory, memory_path

VERSION = 1


def register_root() -> str:
    """Also the folder of the stored versions, and the name of the lock that guards both."""
    return os.path.join(state_folder(), "skills")


def register_path() -> str:
    return memory_path(register_root())


def load_register() -> Register:
    return register_in(load_memory(register_root()))


def register_in(memory: Memory) -> Register:
    """A damaged record counts as none; `skills add` makes it again."""
    subscriptions, shelves, path = {}, {}, register_path()
    for base in memory.bases.values():
        try:
            stored = json.loads(base.text)
            check_version(stored.pop("version"), path, VERSION)
            version, head, reflog_size, private = stored.pop("seen")
            values: dict[str, Any] = {key: tuple(x) if isinstance(x, list) else x for key, x in stored.items()}
            values["seen"] = Seen(version, head, reflog_size, tuple(private))
            if "folder" in values:
                shelves[values["folder"]] = Shelf(**values)
            else:
                values |= {key: Pin(*values[key]) for key in ("pin", "wanted") if key in values}
                subscriptions[values["root"], values["name"]] = Subscription(**values)
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
    return Register(subscriptions, shelves)


def as_bases(proposal: Proposal) -> Mapping[str, Base | None]:
    records: dict[str, Shelf | Subscription | None] = dict(proposal.shelves)
    records |= {f"{name} in {root}": each for (root, name), each in proposal.subscriptions.items()}
    return {key: _as_base(each) if each else None for key, each in records.items()}


def _as_base(record: Shelf | Subscription) -> Base:
    return Base("copy", json.dumps({"version": VERSION} | {key: x for key, x in vars(record).items() if x}))
