"""`skills share` and `skills sync`."""

import os
from collections.abc import Sequence

from rulekeep.clients.known import CLAUDE_SKILLS
from rulekeep.commands.skills_libraries import own_library
from rulekeep.commands.skills_repo import refuse_installer_skills
from rulekeep.commands.skills_survey import Survey, library_place, require_library
from rulekeep.commands.skills_transaction import roots_of, transact_skills
from rulekeep.commands.transaction import Outcome
from rulekeep.errors import InputError, Refusal
from rulekeep.model.plan import notice
from rulekeep.repo.skill_folders import find_copy, own_skills, read_version, skill_names_in
from rulekeep.skills.group import Copy, Group
from rulekeep.skills.joining import name_is_taken, newcomer, plan_give
from rulekeep.skills.proposal import Proposal
from rulekeep.skills.safety import require_name, require_valid
from rulekeep.skills.spread import plan_spread
from rulekeep.skills.subscriptions import NEVER_SEEN, Register, Subscription
from rulekeep.skills.version import ABSENT, Place, Version
from rulekeep.store.apply import Occasion
from rulekeep.store.skill_register import load_register


def sync_skills(root: str, *, dry_run: bool = False) -> Outcome[int]:
    """Every subscription, wherever it is run. The report is the number of skills."""

    def propose(survey: Survey, proposal: Proposal) -> int:
        groups = survey.groups(survey.register.subscriptions.values())
        for group in groups:
            plan_spread(proposal, group)
        return len(groups)

    register = load_register()
    roots = roots_of(register, register.subscriptions.values())
    return transact_skills(Occasion("skills sync", root), propose, roots, dry_run=dry_run)


def share_skills(root: str, names: Sequence[str], *, dry_run: bool = False) -> Outcome[None]:
    names = list(dict.fromkeys(map(require_name, names)))
    refuse_installer_skills(root, names)
    register = load_register()
    folders = {name: shelf_folder(register, root, name) for name in names}

    def propose(survey: Survey, proposal: Proposal) -> None:
        for name, folder in folders.items():
            _share(survey, proposal, root, name, folder)

    roots = roots_of(register, (Subscription(root, name, folder) for name, folder in folders.items()))
    return transact_skills(Occasion(f"skills share {' '.join(names)}", root), propose, roots, dry_run=dry_run)


def shelf_folder(register: Register, root: str, name: str) -> str:
    """The library folder that this repo's skill goes to."""
    record = register.subscriptions.get((root, name))
    if record and record.library:
        return record.library
    return own_skills(own_library()).get(name) or os.path.join(own_library(), name)


def _share(survey: Survey, proposal: Proposal, root: str, name: str, folder: str) -> None:
    record, pin = survey.register.subscriptions.get((root, name)), survey.pins(root).get(name)
    if record and record.link:
        raise Refusal(name, "is a link to its library, so its edits are there already", "There is nothing to share.")
    if pin and pin.git:
        way_out = f"Propose the change there, or make it yours with `rulekeep skills remove {name} --keep`."
        raise Refusal(name, f"comes from {pin.source}, and rulekeep pushes nothing", way_out)
    place = find_copy(root, name)
    if place is None:
        others = ", ".join(each for each in skill_names_in(root) if find_copy(root, each))
        way_out = f"This repo has {others}." if others else "Write its SKILL.md first."
        raise InputError(f"{CLAUDE_SKILLS}/{name}", "is not a skill in this repo", way_out)
    if str(place) in survey.register.by_library():
        raise Refusal(place.folder, "is the library that other repos take this skill from", "Its edits reach them.")
    if library_place(folder).root in survey.broken:
        raise survey.broken[library_place(folder).root]
    group = survey.group(folder, name)
    look = survey.look(place, record.seen if record else NEVER_SEEN, shared=group.files)
    require_valid(name, look.files, place.folder)
    if read_version(folder):
        require_library(group)
    in_use = any(each.root != root for each in group.copies)
    last_held = (survey.version(group.shelf.seen.version) if in_use or record else None) or ABSENT
    plan_give(proposal, group, _giver(survey, group, place, last_held), last_held)
    if look.seen.private:
        proposal.plans.append(notice(place.folder, "has files that git ignores. They stay here:", *look.seen.private))


def _giver(survey: Survey, group: Group, place: Place, last_held: Version) -> Copy:
    for copy in group.copies:
        if copy.root == place.root and copy.problem:
            raise Refusal(copy.problem.paths[0], copy.problem.message, copy.problem.way_out)
        if copy.root == place.root:
            return copy
    look = survey.look(place, shared=group.files)
    base = survey.ancestor(group, place, look.files, survey.pins(place.root).get(group.name))
    if not (group.files or last_held):
        base = look.files
    if not base:
        raise name_is_taken(place, group.name)
    return newcomer(group, place, look.seen, look.files, base)
