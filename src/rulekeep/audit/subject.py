"""The repo as the checks see it, with the views that several of them share."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rulekeep.audit import places
from rulekeep.audit.context.files import files_below, folders_holding
from rulekeep.audit.context.items import ClientContext, Surroundings
from rulekeep.audit.context.report import contexts
from rulekeep.audit.imports import readable_text
from rulekeep.clients.known import CLAUDE_LOCAL_MD, CLAUDE_RULES, NESTED_NAMES, ROOT_FILES, RULE_FOLDERS, SKILL_FOLDERS
from rulekeep.model.entries import File, Link, file_like
from rulekeep.model.nested import is_own_folder
from rulekeep.model.rules import rule_paths
from rulekeep.model.skills import Skill, read_skills
from rulekeep.model.snapshot import Snapshot, parents
from rulekeep.text.globs import claude_matcher, expand_braces

NESTED_FILES = (*NESTED_NAMES, CLAUDE_LOCAL_MD, places.GEMINI_MD, places.CODEX_OVERRIDE)
ALL_SKILL_FOLDERS = (*SKILL_FOLDERS, places.CODEX_SKILLS)
_WILDCARD = re.compile(r"[*?]++|\\|\[[^\[\]]*+\]")


@dataclass(frozen=True)
class Subject:
    whole: Snapshot
    _matched: dict[tuple[str, str], bool] = field(default_factory=dict)

    @cached_property
    def snapshot(self) -> Snapshot:
        """Without the instructions in fixtures, templates and vendored code, which are data."""
        foreign = {
            folder
            for folder in folders_holding(self.whole, (*NESTED_FILES, ".claude"))
            if folder.rpartition("/")[2] != ".claude" and not is_own_folder(self.whole, folder)
        }
        # A root file may link to, or import, a file in any folder.
        needed = {self.whole.resolve(path) for path in ROOT_FILES}
        hidden = {f"{folder}/{name}" for folder in foreign for name in (*NESTED_FILES, ".claude")} - needed
        if not hidden:
            return self.whole
        entries = {
            path: entry
            for path, entry in self.whole.entries.items()
            if path not in hidden and hidden.isdisjoint(parents(path))
        }
        return replace(self.whole, entries=entries)

    @cached_property
    def contexts(self) -> list[ClientContext]:
        return contexts(self.snapshot, Surroundings())

    @cached_property
    def skills(self) -> list[Skill]:
        """Each once, however many folders link to it."""
        found: dict[str | None, Skill] = {}
        for skill in (each for folder in ALL_SKILL_FOLDERS for each in read_skills(self.snapshot, folder)):
            found.setdefault(self.snapshot.resolve(skill.path), skill)
        return list(found.values())

    @cached_property
    def other_clients_rules(self) -> set[str | None]:
        """Their real paths."""
        folders = (folder for folder in RULE_FOLDERS if folder != CLAUDE_RULES)
        return {self.snapshot.resolve(path) for folder in folders for path in rule_paths(self.snapshot, folder)}

    def claude_rules(self) -> Iterator[tuple[str, str, str]]:
        """Each of Claude Code's rules: the folder from which its globs count, its path and its text."""
        for folder in ("", *folders_holding(self.snapshot, (".claude",))):
            for path in files_below(self.snapshot, posixpath.join(folder, CLAUDE_RULES), ".md"):
                if (text := readable_text(self.snapshot, path)) is not None:
                    yield folder, path, text

    def may_exist(self, path: str) -> bool:
        """False only if the path is surely not there: ignored files and submodules differ from clone to clone."""
        whole = self.whole
        real = whole.resolve(path)
        if real is None or whole.exists(real) or whole.is_ignored(real) or whole.is_ignored(real + "/x"):
            return True
        unseen = whole.checkout.submodules, whole.checkout.tracked_links
        return any(
            folder in each for folder in parents(real + "/") for each in unseen if not self._is_read_link(folder)
        )

    def matches(self, globs: Sequence[str], folder: str) -> bool:
        """Whether a file below the folder matches one of the globs, or an ignored file may."""
        return any(self._matches(glob.removeprefix("./"), folder) for glob in expand_braces(globs))

    def ends_a_path(self, tail: str) -> bool:
        """Whether some file or folder's path ends in these names."""
        key = ("/" + tail)[::-1]
        at = bisect_left(self._reversed_paths, key)
        return at < len(self._reversed_paths) and self._reversed_paths[at].startswith(key)

    def with_text(self, path: str, text: str | None) -> File | None:
        return None if text is None else file_like(self.snapshot.target(path), text)

    def _matches(self, glob: str, folder: str) -> bool:
        if (glob, folder) not in self._matched:
            example = posixpath.join(folder, _WILDCARD.sub("x", glob.replace("**/", "")).strip("/"))
            self._matched[glob, folder] = any(map(claude_matcher([glob]), self._candidates(glob, folder))) or (
                self.may_exist(example) and not self.whole.exists(example)
            )
        return self._matched[glob, folder]

    def _candidates(self, glob: str, folder: str) -> Iterator[str]:
        """The paths that hold the glob's longest plain part. A search of one string spares a match for each file."""
        part = max((each.strip("/") for each in _WILDCARD.split(glob.lower())), key=len)
        listing, prefix, end = self._listing, (folder + "/").lower().lstrip("/"), 0
        while 0 <= (at := listing.find(part, end)) < len(listing):
            start, end = listing.rfind("\0", 0, at) + 1, listing.index("\0", at) + 1
            if listing.startswith(prefix, start):
                yield listing[start + len(prefix) : end - 1]

    @cached_property
    def _listing(self) -> str:
        return "".join(path + "\0" for path in self.whole.tree).lower()

    def _is_read_link(self, path: str) -> bool:
        return isinstance(self.whole.entries.get(path), Link)

    @cached_property
    def _reversed_paths(self) -> list[str]:
        folders = {path.rpartition("/")[0] for path in self.whole.tree}
        folders |= {above for folder in folders for above in parents(folder)}
        return sorted(("/" + path)[::-1] for path in (*self.whole.tree, *folders))
