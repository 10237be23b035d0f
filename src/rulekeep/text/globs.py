"""Globs: splitting lists, expanding braces, and matching as Claude Code and git do."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from rulekeep import limits
from rulekeep.errors import InputError

_SPECIAL = re.compile(r"([\[\]*?{}\\])")
_ANY_NAME = "[^/]*"
_MAX_DOUBLE_STARS = 4
_MAX_GLOB_LENGTH = 8192


def split_globs(value: object) -> list[str]:
    """The globs in a header's value: a list, or a string that joins them with commas, bracketed or not."""
    if isinstance(value, list):
        return [glob for item in value if isinstance(item, str) for glob in _split_at_commas(item)]
    if isinstance(value, dict) and value:  # YAML takes a bare `{a,b}` for a mapping
        return ["{" + ",".join(map(str, value)) + "}"]
    text = value.strip() if isinstance(value, str) else ""
    if text.startswith("[") and text.endswith("]") and not re.match(r"\[\w+\]", text):
        text = text[1:-1]
    return _split_at_commas(text)


def expand_braces(globs: Iterable[str], place: str = "") -> list[str]:
    """Each glob with its braces multiplied out, in order and without repeats."""
    done: list[str] = []
    pending = list(globs)[::-1]
    while pending:
        glob = pending.pop()
        if len(done) + len(pending) >= limits.BRACE_PATTERNS or len(glob) > _MAX_GLOB_LENGTH:
            raise InputError(place, "its globs expand to over 1,000 patterns", "Use fewer braces, or a wildcard.")
        if span := _first_braces(glob):
            options = _split_top_level(glob[span[0] + 1 : span[1]])
            pending += (glob[: span[0]] + option + glob[span[1] + 1 :] for option in reversed(options))
        else:
            done.append(glob)
    return list(dict.fromkeys(done))


def escape(path: str) -> str:
    """A glob that matches this path and no other."""
    return _SPECIAL.sub(r"\\\1", path)


def claude_matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Claude Code drops a final `/**`, then matches as .gitignore does, in any letter case."""
    patterns = [glob.removesuffix("/**").lower() for glob in expand_braces(globs)]
    verdict = gitignore_matcher([pattern for pattern in patterns if not pattern.startswith("./")])
    return lambda path: bool(verdict(path.lower()))


def matching(globs: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The paths for which Claude Code loads a rule with these globs."""
    return list(filter(claude_matcher(globs), paths))


def gitignore_matcher(lines: Sequence[str], *, exact: bool = False) -> Callable[[str], bool | None]:
    """For a path: True if the last line that matches includes it, False if that line is negated, else None.

    With `exact`, a line must match the path itself and not just a folder above it. Folders end in "/".
    """
    rules = [rule for line in reversed(lines) if (rule := _compile(line, exact))]

    def verdict(path: str) -> bool | None:
        for regex, includes in rules:
            if regex.search(path):
                return includes
        return None

    return verdict


@lru_cache(maxsize=8192)
def _compile(line: str, exact: bool) -> tuple[re.Pattern[str], bool] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # costs 25 ms to import

    line = re.sub(r"(?:\*\*/)++", "**/", line)
    if line.count("**/") > _MAX_DOUBLE_STARS:
        return None
    try:
        regex, includes = GitIgnoreSpecPattern.pattern_to_regex(line)
        if not isinstance(regex, str):
            return None
        if exact:
            regex = regex.replace("(?P<ps_d>/)", "/$") + "." * regex.endswith("/")
        return re.compile(_without_backtracking(regex)), bool(includes)
    except (ValueError, re.error):
        return None  # as in git, a malformed pattern matches nothing


def _without_backtracking(regex: str) -> str:
    """In `*a*b*c`, the first place for `a` is as good as any, so the engine need not try the others."""
    first, *pieces = re.sub(r"(?:\[\^/\]\*)++", _ANY_NAME, regex).split(_ANY_NAME)
    for at, piece in enumerate(pieces):
        same_name = at < len(pieces) - 1 and "/" not in piece.replace("[^/]", "")
        first += f"(?>{_ANY_NAME}?{piece})" if same_name else _ANY_NAME + piece
    return first


def _split_at_commas(text: str) -> list[str]:
    parts = (part for line in text.split("\n") for part in _split_top_level(line))
    return [glob for part in parts if (glob := part.strip().strip("\"'").strip())]


def _split_top_level(text: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for match in re.finditer(r"\\.|[{},]", text):
        depth = max(0, depth + (match[0] == "{") - (match[0] == "}"))
        if match[0] == "," and not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def _first_braces(glob: str) -> tuple[int, int] | None:
    depth, start = 0, 0
    for match in re.finditer(r"\\.|[{}]", glob):
        if match[0] == "{":
            start, depth = start if depth else match.start(), depth + 1
        elif match[0] == "}" and depth:
            depth -= 1
            if not depth:
                return start, match.start()
    return None
