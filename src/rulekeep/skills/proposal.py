"""What a skills planner wants: a Plan, and what must change in lock files and in the register along with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rulekeep.model.entries import Entry
from rulekeep.model.plan import Plan, chain
from rulekeep.skills.group import Group
from rulekeep.skills.lock import Pin, lock_change
from rulekeep.skills.subscriptions import Shelf, Subscription
from rulekeep.skills.version import Place, Version


@dataclass
class Proposal:
    plans: list[Plan] = field(default_factory=list)
    pins: dict[str, dict[str, Pin | None]] = field(default_factory=dict)  # by root and name
    subscriptions: dict[tuple[str, str], Subscription | None] = field(default_factory=dict)
    shelves: dict[str, Shelf] = field(default_factory=dict)
    versions: dict[str, Version] = field(default_factory=dict)  # those that the register will name
    # The groups that it acts on, as they were found. `undo` returns to this, and so the service sees no new edit.
    found: list[Group] = field(default_factory=list)

    def write(self, place: Place, old: Version, new: Version, reason: str) -> None:
        self.plans.append(Plan(tuple(place.changes(old, new, reason))))

    def pin(self, root: str, name: str, pin: Pin | None) -> None:
        self.pins.setdefault(root, {})[name] = pin

    def subscribe(self, subscription: Subscription, *versions: Version) -> None:
        self.subscriptions[subscription.root, subscription.name] = subscription
        self.versions |= {each.id: each for each in versions if each}

    def shelve(self, shelf: Shelf, *versions: Version) -> None:
        self.shelves[shelf.folder] = shelf
        self.versions |= {each.id: each for each in versions if each}

    def as_found(self) -> "Proposal":
        records = Proposal()
        for group in self.found:
            records.shelve(group.shelf, group.files)
            for copy in group.copies:
                records.subscribe(copy.record, copy.files, copy.base, copy.footing)
        return records

    def plan(self, locks: Mapping[str, Entry | None]) -> Plan:
        """`locks` has each root's lock file as it was read."""
        lock_plans = (Plan(lock_change(root, locks[root], pins)) for root, pins in self.pins.items())
        return chain([*self.plans, *lock_plans])
