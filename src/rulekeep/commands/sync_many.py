"""`sync` over several repos, as one journal entry."""

from collections.abc import Callable, Iterable

from rulekeep.commands.sync import SyncReport, draft_sync, leave_stamp, sync
from rulekeep.commands.transaction import Draft, Outcome, transact
from rulekeep.errors import InputError
from rulekeep.model.plan import Plan, chain
from rulekeep.repo.roots import find_repo
from rulekeep.store.apply import Occasion
from rulekeep.sync.options import SyncOptions

Results = dict[str, Outcome[SyncReport] | InputError]


def sync_many(roots: Iterable[str], options_for: Callable[[str], SyncOptions], *, dry_run: bool) -> Iterable[Results]:
    """Each repo that needs no write as it is reached, then all that do, together. An error stops only its repo."""
    changing = []
    for root in roots:
        try:
            outcome = _settle_if_unchanged(find_repo(root), options_for(root), dry_run=dry_run)
        except InputError as error:
            yield {root: error}
            continue
        if outcome:
            yield {root: outcome}
        else:
            changing.append(root)
    try:
        yield _sync_together(changing, options_for) if changing else {}
    except InputError:
        # One of them cannot be written, and that must not hold up the others.
        for root in changing:
            try:
                yield {root: sync(root, options_for(root))}
            except InputError as error:
                yield {root: error}


def _settle_if_unchanged(root: str, options: SyncOptions, *, dry_run: bool) -> Outcome[SyncReport] | None:
    def draft() -> Draft[SyncReport | None]:
        drafted = draft_sync(root, options)
        if drafted.plan.changes and not dry_run:
            return Draft(Plan(), None)
        return Draft(drafted.plan, drafted.report, drafted.memories)

    outcome = transact(Occasion("sync", root), draft, dry_run=dry_run)
    return _stamped(Outcome(root, outcome.plan, outcome.report, dry_run)) if outcome.report else None


def _sync_together(roots: list[str], options_for: Callable[[str], SyncOptions]) -> Results:
    def draft() -> Draft[dict[str, Draft[SyncReport]]]:
        drafts = {root: draft_sync(root, options_for(root)) for root in roots}
        memories = {root: memory for each in drafts.values() for root, memory in each.memories.items()}
        return Draft(chain(each.plan for each in drafts.values()), drafts, memories)

    whole = transact(Occasion("sync", roots[0]), draft, other_roots=roots)
    parts = whole.report.items()
    return {root: _stamped(Outcome(root, each.plan, each.report, False, whole.entry_id)) for root, each in parts}


def _stamped(outcome: Outcome[SyncReport]) -> Outcome[SyncReport]:
    if not outcome.dry_run and not outcome.plan.problems:
        leave_stamp(outcome.report, outcome.report.summary())
    return outcome
