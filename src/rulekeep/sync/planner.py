from rulekeep.model.plan import Plan
from rulekeep.model.snapshot import Snapshot
from rulekeep.sync.options import SyncOptions


def plan_sync(snapshot: Snapshot, options: SyncOptions) -> Plan:
    return Plan()
