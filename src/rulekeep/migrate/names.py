"""Names for new files, as a person would choose them."""

import re
from collections.abc import Callable
from itertools import count

from rulekeep.migrate.parts import plain_title
from rulekeep.migrate.vocabulary import GRAMMAR
from rulekeep.migrate.words import Terms, folded

_LONGEST = 40
_MOST_WORDS = 4
# What follows these is a remark on the heading, not its subject.
_REMARK = re.compile(r" [—–-] |[(（:：]")
_REDUNDANT = Terms("rule guideline instruction specific note critical important mandatory required")
_SPELLED = {"c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet"}


def subject_of(title: str) -> str:
    """A heading less its markup and remarks."""
    plain = plain_title(title)
    return _REMARK.split(plain)[0].strip() or plain


def slug(title: str) -> str:
    """Lower-case words joined by hyphens, valid as a skill's name. May be ""."""
    text = folded(subject_of(title))
    for symbol, spelling in _SPELLED.items():
        text = text.replace(symbol, f" {spelling} ")
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", text))
    telling = [word for word in words if not (GRAMMAR.knows(word) or _REDUNDANT.knows(word.removesuffix("s")))]
    chosen = telling or words
    chosen = [word for word in chosen if word.isascii()] or chosen
    return "-".join(chosen[:_MOST_WORDS])[:_LONGEST].strip("-")


def unused(name: str, is_taken: Callable[[str], bool], *alternatives: str) -> str:
    """The first of the names that is free, else the first with a number."""
    for each in (name, *alternatives):
        if each and not is_taken(each):
            return each
    return next(f"{name}-{number}" for number in count(2) if not is_taken(f"{name}-{number}"))
