"""`skills remove`."""

from collections.abc import Sequence

from rulekeep.commands.skills_libraries import linked_place
from rulekeep.commands.skills_repo import exclude, read_snapshot, unlink
from rulekeep.commands.skills_survey import Survey
from rulekeep.commands.skills_transaction import transact_skills
from rulekeep.commands.transaction import Outcome
from rulekeep.errors import InputError, Refusal
from rulekeep.model.entries import Folder, Link
from rulekeep.model.snapshot import Snapshot
from rulekeep.repo.glance import glance
from rulekeep.repo.skill_folders import find_copy, read_version
from rulekeep.skills.linking import link_paths
from rulekeep.skills.lock import Pin
from rulekeep.skills.merge import merge_versions
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.safety import require_name
from rulekeep.skills.subscriptions import Subscription
from rulekeep.skills.version import ABSENT, Place
from rulekeep.store.apply import Occasion

_REASON = "no longer shared here"


def remove_skills(root: str, names: Sequence[str], *, keep: bool = False, dry_run: bool = False) -> Outcome[None]:
    """With `keep`, a copy's files stay, as the repo's own skill."""
    names = list(dict.fromkeys(map(require_name, names)))

    def propose(survey: Survey, proposal: Proposal) -> None:
        snapshot = read_snapshot(root)
        unlinked: list[str] = []
        for name in names:
            record, pin = survey.register.subscriptions.get((root, name)), survey.pins(root).get(name)
            if not record and not pin:
                raise InputError(name, "is not a shared skill in this repo", "`rulekeep skills list` shows which are.")
            if record and record.link and keep:
                raise InputError(name, "is a link, so it has no files here to keep", "Leave --keep out.")
            if record and record.link:
                unlinked += _remove_links(survey, proposal, snapshot, record)
            elif not keep and (place := find_copy(root, name)):
                _remove_copy(survey, proposal, snapshot, name, place, record, pin)
            proposal.subscriptions[root, name] = None
            proposal.pin(root, name, None)
        if unlinked:
            exclude(proposal, snapshot, drop=unlinked)

    occasion = Occasion(f"skills remove {' '.join(names)}", root)
    return transact_skills(occasion, propose, filter(None, [glance(root).common_dir]), dry_run=dry_run)


def _remove_copy(
    survey: Survey,
    proposal: Proposal,
    snapshot: Snapshot,
    name: str,
    place: Place,
    record: Subscription | None,
    pin: Pin | None,
) -> None:
    if record and record.library and not (pin and pin.git):
        files = survey.look(place, record.seen).files
        library = read_version(record.library)
        merged, clashes = merge_versions(survey.version(record.base) or ABSENT, library, files)
        is_elsewhere = bool(library) and not clashes and merged.id == library.id
    else:
        files = survey.pinned_copy(place, pin) if pin else ABSENT
        is_elsewhere = pin is not None and files.hash == pin.hash
    if not is_elsewhere:
        way_out = f"`rulekeep skills remove {name} --keep` stops sharing it and leaves the files."
        if record and record.library:
            way_out = f"Run `rulekeep skills share {name}` first. Or {way_out}"
        raise Refusal(place.folder, "holds changes that its library does not have", way_out)
    proposal.write(place, files, ABSENT, _REASON)
    for path in link_paths(snapshot, name):
        # Where links are not used, a sync keeps a second copy for the other clients.
        twin = Place(place.root, path)
        if (
            twin != place
            and snapshot.entries.get(path) == Folder()
            and (same := read_version(str(twin))).id == files.id
        ):
            proposal.write(twin, same, ABSENT, _REASON)
    unlink(proposal, snapshot, name)


def _remove_links(survey: Survey, proposal: Proposal, snapshot: Snapshot, record: Subscription) -> list[str]:
    """Returns the paths that git need no longer be told to ignore."""
    target = record.library
    if record.pin:
        place = linked_place(record.root, record.name)
        target, files = str(place), read_version(str(place))
        if files and files.hash != record.pin.hash:
            raise Refusal(target, "holds edits that its library does not have", "Move that folder elsewhere first.")
        proposal.write(place, files, ABSENT, _REASON)
    paths = link_paths(snapshot, record.name)
    ours = Link(target.replace("\\", "/"))
    proposal.plans += (snapshot.change(path, None, _REASON) for path in paths if snapshot.entries.get(path) == ours)
    # Worktrees share one exclude file.
    others = (x for x in survey.register.subscriptions.values() if x.link and x.name == record.name and x != record)
    return [] if any(survey.glance(x.root).common_dir == snapshot.checkout.common_dir for x in others) else paths
