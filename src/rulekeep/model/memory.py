"""What rulekeep remembers about one worktree between runs. All of it can be rebuilt or done without."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Literal

from rulekeep.frozen import frozen

# "own" is a file that imports the source and has text of its own. "script" is a copy with the run bit.
Form = Literal["source", "copy", "symlink", "stub", "own", "rule", "script"]
EARLIER_VERSIONS = 8


@frozen
class Base:
    """The text last taken from a file or given to it."""

    form: Form
    text: str = ""
    partner: str = ""  # a mirror's source
    # Versions that rulekeep replaced since the user last saved this file, oldest first. An editor may still hold one.
    earlier: tuple[str, ...] = ()
    # For a stub that is not yet tidied: the text taken from it, and the source before that.
    taken: str = ""
    source_before: str = ""
    # For a rule: its way of loading, then its globs.
    scope: tuple[str, ...] = ()
    partner_scope: tuple[str, ...] = ()
    # For a link or a stub: git has replaced the source since, so what was taken may no longer be there.
    doubtful: bool = False

    def following(self, old: "Base | None") -> "Base":
        """This base with the old one's earlier versions, unless the user has saved the file since."""
        return replace(self, earlier=old.earlier) if old and old.text == self.text else self

    def given(self, text: str) -> "Base":
        """This base after rulekeep put `text` into the file."""
        if text == self.text:
            return self
        return replace(self, text=text, earlier=(*self.earlier, self.text)[-EARLIER_VERSIONS:])


@frozen
class Sighting:
    """How the worktree looked after the last run, to tell later what was edited and what git replaced."""

    digests: Mapping[str, str] = field(default_factory=dict)
    head: str = ""
    reflog_size: int = 0
    birth: int = 0
    at_ns: int = field(default=0, compare=False)  # when the memory was stored, as its file tells


@frozen
class Shelf:
    """The bases of files that git took away while HEAD stood still, as a stash does. They hold again after its pop."""

    bases: Mapping[str, Base]
    digests: Mapping[str, str]  # of those files as they were; "" for one that was absent


@frozen
class Memory:
    bases: Mapping[str, Base] = field(default_factory=dict)
    sighting: Sighting | None = None
    untidy: frozenset[str] = frozenset()  # files whose text has spread, and that wait to become links again
    told: frozenset[str] = frozenset()  # notices that are said only once
    shelf: Shelf | None = None
    # For each file whose sync was undone: the commit at which its history ends until it has a base again.
    history_ends: Mapping[str, str] = field(default_factory=dict)
