"""Hooks whose script is not there. Commands are only read, never run."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import islice

from rulekeep.audit import places
from rulekeep.audit.client_settings import read_settings
from rulekeep.audit.findings import MOST_IN_ONE_FILE, Finding, line_of
from rulekeep.audit.subject import Subject

_ROOT = re.compile(r"\$\{?(?:CLAUDE|GEMINI|CURSOR)_PROJECT_DIR(?::-[^{}]*+)?\}?|\$\(git rev-parse --show-toplevel\)")
_RUNNER = re.compile(
    r"(?:ba|z)?sh|python[\d.]*|node|npx|tsx|ts-node|bunx?|deno|uv|run|ruby|perl|pwsh|powershell|env|exec"
)
_SCRIPT = re.compile(r"[\w./ -]++(?<!/)")
_SCRIPT_SUFFIXES = (".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".pl")
_MAX_DEPTH = 6
_READ_CHARACTERS = 2000


def check_hooks(subject: Subject) -> Iterator[Finding]:
    for path in places.HOOK_FILES:
        scripts = dict.fromkeys(map(_script, _commands(read_settings(subject.snapshot, path).get("hooks"), 0)))
        beside = posixpath.dirname(path)
        missing = (
            each for each in scripts if not (subject.tree.may_exist(each) or subject.tree.may_exist(f"{beside}/{each}"))
        )
        for script in islice(missing, MOST_IN_ONE_FILE):
            line = line_of(subject.snapshot.text(path) or "", script)
            yield Finding("hook-missing-script", path, line, f"A hook runs {script}, which does not exist.")


def _commands(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, Mapping) and isinstance(command := value.get("command"), str):
        yield command
    elif isinstance(value, Mapping | list) and depth < _MAX_DEPTH:
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _commands(each, depth + 1)


def _script(command: str) -> str:
    """The file of the repo that the command starts with, directly or by an interpreter. "" if there is none."""
    try:
        words = shlex.split(_ROOT.sub(".", command[:_READ_CHARACTERS]))
    except ValueError:
        return ""
    if words[:3] == ["cd", ".", "&&"]:
        words = words[3:]
    for word in words:
        if word in ("-c", "-e", "-m"):
            break
        if _RUNNER.fullmatch(posixpath.basename(word)) or word.startswith("-") or "=" in word:
            continue
        is_path = word.startswith(".") or word.endswith(_SCRIPT_SUFFIXES) or (word == words[0] and "/" in word)
        on_the_search_path = word == words[0] and "/" not in word
        if is_path and _SCRIPT.fullmatch(word) and not word.startswith("/") and not on_the_search_path:
            return posixpath.normpath(word)
        break
    return ""
