"""What rulekeep replaced in a hub's copy, which an editor may still hold. A mirror's base has that for the mirror."""

from rulekeep.kinds.kind import Kind, Place
from rulekeep.model.memory import Base
from rulekeep.model.plan import Plan, chain
from rulekeep.model.snapshot import Snapshot
from rulekeep.model.tree import lies_in
from rulekeep.model.version import Version, is_field, version_of
from rulekeep.reconcile.copies import Copy


def hub_copy(snapshot: Snapshot, hub: Place, files: Version) -> Copy:
    bases = _bases(snapshot, hub)
    earlier = tuple(version_of({part: text}) for part, base in bases.items() for text in base.earlier)
    given = files.with_files(version_of({part: base.text for part, base in bases.items()}).files)
    return Copy(hub.key, files, given, earlier=earlier if snapshot.resolve(hub.path) not in snapshot.planned else ())


def remember_hub(snapshot: Snapshot, hub: Place, saved: Version, merged: Version) -> Plan:
    """Only a text that rulekeep has changed since it was last saved needs a base."""
    old, plans = _bases(snapshot, hub), []
    for part in {*old, *saved.differences(merged)}:
        before, after = saved.text(part), merged.text(part)
        base = None
        if before is not None and after is not None and not is_field(part):
            base = Base("source", before).following(old.get(part)).given(after)
        plans.append(snapshot.remember(f"{hub.key}/{part}", base if base and base.earlier else None))
    return chain(plans)


def remember_writes(before: Snapshot, after: Snapshot, kind: Kind) -> Plan:
    """For the hub's items that a move has added to or taken from."""
    places = (place for home in kind.homes(before)[:1] for place in kind.places(before, home))
    written = (hub for hub in places if any(lies_in(path, hub.path) for path in after.planned - before.planned))
    return chain(remember_hub(before, hub, kind.read(before, hub), kind.read(after, hub)) for hub in written)


def may_be_saved_stale(snapshot: Snapshot, hub: Place) -> bool:
    return bool(_bases(snapshot, hub))


def _bases(snapshot: Snapshot, hub: Place) -> dict[str, Base]:
    below = snapshot.bases_below(hub.key).items()
    return {key[len(hub.key) + 1 :]: base for key, base in below if base.form == "source"}
