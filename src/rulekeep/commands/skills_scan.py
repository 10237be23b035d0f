"""`skills scan`: copies of one skill in the added repos, and making one shared skill of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rulekeep.commands.skills_libraries import own_library
from rulekeep.commands.skills_repo import free_place, installer_skills, read_snapshot, relink, unlink
from rulekeep.commands.skills_share import shelf_folder
from rulekeep.commands.skills_survey import Survey, library_place, require_library
from rulekeep.commands.skills_transaction import roots_of, transact_skills
from rulekeep.commands.transaction import Outcome
from rulekeep.errors import InputError, Refusal
from rulekeep.model.plan import notice
from rulekeep.repo.skill_folders import find_copy, own_skills, read_version, skill_names_in
from rulekeep.skills.group import Copy, Group
from rulekeep.skills.joining import name_is_taken, newcomer
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.safety import is_skill_name, require_valid, skill_fault
from rulekeep.skills.scan import Family, Found, find_families
from rulekeep.skills.spread import plan_exchange
from rulekeep.skills.subscriptions import Subscription
from rulekeep.skills.unite import unite
from rulekeep.skills.version import ABSENT, Place, Version
from rulekeep.store.apply import Occasion
from rulekeep.store.user_settings import load_user_settings


def scanned_roots(here: str | None) -> list[str]:
    return sorted({*load_user_settings().repos, *filter(None, [here])})


def named_families(root: str, roots: Sequence[str], names: Sequence[str]) -> list[Family]:
    families = scan_skills(roots)
    return [_named(families, name, root) for name in dict.fromkeys(names)]


def unite_skills(root: str, families: Sequence[Family], *, dry_run: bool = False) -> Outcome[None]:
    survey = Survey()
    folders = {family.name: shelf_folder(survey.register, "", family.name) for family in families}

    def propose(survey: Survey, proposal: Proposal) -> None:
        for family in families:
            _unite(survey, proposal, family, folders[family.name])

    locks = roots_of(survey.register, (Subscription(root, name, folder) for name, folder in folders.items()))
    locks |= {each.place.root for family in families for each in family.members}
    return transact_skills(Occasion(f"skills scan --merge {' '.join(folders)}", root), propose, locks, dry_run=dry_run)


def scan_skills(roots: Sequence[str]) -> list[Family]:
    survey = Survey()
    places = [(name, library_place(folder), True) for name, folder in own_skills(own_library()).items()]
    places += ((name, place, False) for root in roots for name, place in _unshared(survey, root))
    found = []
    for name, place, in_library in places:
        with suppress(InputError):  # what is no valid skill could not be shared; `check` reports it
            files = read_version(str(place)) if in_library else survey.look(place).files
            found += [Found(name, place, files, in_library)] * (is_skill_name(name) and not skill_fault(name, files))
    return find_families(found)


def _unshared(survey: Survey, root: str) -> Iterator[tuple[str, Place]]:
    with suppress(InputError):
        managed = {*installer_skills(root), *(name for name, pin in survey.pins(root).items() if pin.git)}
        for name in set(skill_names_in(root)) - managed:
            place = find_copy(root, name)
            if (
                place
                and (root, name) not in survey.register.subscriptions
                and str(place) not in survey.register.shelves
            ):
                yield name, place


def _named(families: Sequence[Family], name: str, root: str) -> Family:
    """Of different skills with one name: this repo's, or else the library's."""
    named = [each for each in families if each.name == name]
    if not named:
        raise InputError(name, "is not a skill of which copies were found", "`rulekeep skills scan` lists those.")
    here = [family for family in named if any(each.place.root == root for each in family.members)]
    meant = here or [each for each in named if each.members[0].in_library] or named
    if len(meant) > 1:
        way_out = "Run this in a repo that has the one you mean; `rulekeep skills scan` lists them."
        raise InputError(name, f"is the name of {len(meant)} different skills", way_out)
    return meant[0]


def _unite(survey: Survey, proposal: Proposal, family: Family, folder: str) -> None:
    name = family.name
    group = survey.group(folder, name)
    if family.members[0].in_library:
        proposal.found.append(require_library(group))
    elif group.copies or read_version(folder):
        raise Refusal(folder, "is another skill of the same name", "Rename one of the two first.")
    looks = {each: survey.look(each.place) for each in family.members if not each.in_library}
    # A copy that the library once held is merely behind: the lines that it alone has were deleted on purpose.
    drifted = {x.files.id: x.files for x in looks.values() if not group.shelf.newest_with(x.files.hash)}
    united, to_review = unite(name, [*filter(None, [group.files]), *drifted.values()] or [family.members[0].files])
    require_valid(name, united, f"{name}, made from its copies,")
    proposal.write(group.place, group.files, united, f"one skill from {len(family.members)} copies")
    joined = [_join(survey, proposal, group, each, united) for each in looks]
    plan_exchange(proposal, replace(group, files=united, problem=None, earlier=(), copies=(*group.copies, *joined)))
    if to_review:
        proposal.plans.append(notice(name, "keeps both sides of these; edit any copy to settle them:", *to_review))


def _join(survey: Survey, proposal: Proposal, group: Group, found: Found, united: Version) -> Copy:
    look, place = survey.look(found.place), found.place
    if found.name == group.name:
        if in_the_way := set(look.seen.private) & united.files.keys():
            raise Refusal(f"{place}/{min(in_the_way)}", "is ignored by git, and another copy has it", "Move it away.")
        proposal.write(place, look.files, united, "has what the other copies had")
        return newcomer(group, place, look.seen, united, united)
    if taken := find_copy(place.root, group.name):
        raise name_is_taken(taken, group.name)
    snapshot = read_snapshot(place.root)
    place = free_place(snapshot, group.name)
    proposal.write(place, ABSENT, united, f"was {found.name}")
    proposal.write(found.place, look.files, ABSENT, f"is now {group.name}")
    proposal.pin(place.root, found.name, None)
    unlink(proposal, snapshot, found.name)
    relink(proposal, snapshot)
    return newcomer(group, place, look.seen._replace(private=()), united, united)
