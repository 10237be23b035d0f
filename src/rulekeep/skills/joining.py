"""A repo begins to share a skill: it takes one from a library, or gives one to it."""

from dataclasses import replace

from rulekeep.errors import Refusal
from rulekeep.model.plan import Plan
from rulekeep.skills.group import Copy, Group
from rulekeep.skills.lock import Pin
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.spread import plan_exchange
from rulekeep.skills.subscriptions import Seen, Subscription
from rulekeep.skills.version import ABSENT, Place, Version


def newcomer(group: Group, place: Place, seen: Seen, files: Version, base: Version) -> Copy:
    """A copy whose differences from `base` count as git's: nobody is known to have typed them here."""
    record = Subscription(place.root, group.name, group.shelf.folder, base=base.id, footing=files.id, seen=seen)
    return Copy(record, place, files, base, files)


def plan_take(proposal: Proposal, group: Group, copy: Copy) -> None:
    """Give one copy the library's version. The library and the other repos stay as they are."""
    if not copy.files:
        proposal.write(copy.place, ABSENT, group.files, "from the library")
        copy = newcomer(group, copy.place, copy.record.seen, group.files, group.files)
    plan_exchange(proposal, replace(group, copies=(copy,)))


def plan_give(proposal: Proposal, group: Group, copy: Copy, last_held: Version) -> None:
    """All of this copy reaches the library, what git brought included, and from there the other repos.

    If the skill is not in the library, `last_held` is what was last there: others may have built on it.
    """
    proposal.plans.append(Plan(problems=tuple(each.problem for each in group.copies if each.problem)))
    proposal.found += [group] * bool(group.files)
    if not group.files:
        files = last_held or copy.files
        proposal.write(group.place, ABSENT, files, f"shared from {copy.place.root}")
        group = replace(group, files=files, problem=None)
    mine = replace(copy, footing=copy.base, earlier=())
    plan_exchange(proposal, replace(group, copies=(mine, *(each for each in group.copies if each.root != copy.root))))


def plan_take_from_git(proposal: Proposal, root: str, name: str, place: Place, pin: Pin, files: Version) -> None:
    """`files` is what must be written; nothing, if the repo has the skill already."""
    proposal.write(place, ABSENT, files, f"from {pin.source} at {pin.revision[:7]}")
    link = place.root != root
    proposal.subscribe(Subscription(root, name, link=link, pin=pin))
    if not link:
        proposal.pin(root, name, pin)


def name_is_taken(place: Place, name: str) -> Refusal:
    way_out = f"Rename or remove it. `rulekeep skills scan` compares the two, and can make one {name} of them."
    return Refusal(place.folder, "is a skill of this repo that differs from the library's", way_out)
