"""Frontmatter as people really write it. The original text is cut and spliced, never rendered again."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rulekeep import limits
from rulekeep.errors import InputError
from rulekeep.text.lines import join_lines, split_lines

_RULER = re.compile(r"(?m)^---[ \t]*+$")
_KEY = re.compile(r"([A-Za-z_][\w.-]*+)[ \t]*+:(?!//)")
_PLAIN = re.compile(r"[A-Za-z][\w ./()-]*+")
_YAML_WORDS = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


class Document(NamedTuple):
    """`header + body` is the file's text. The header includes its two rulers, and is "" if there is none."""

    header: str
    body: str


def split_header(text: str) -> Document:
    """Text between two leading rulers is a header only if it reads as keys, else it is the user's prose."""
    opening = _RULER.match(text)
    close = opening and _RULER.search(text, opening.end())
    if not close or not _reads_as_keys(text[: close.start()].split("\n")[1:-1]):
        return Document("", text)
    return Document(text[: close.end() + 1], text[close.end() + 1 :])


def is_unclosed(text: str) -> bool:
    lines = text.split("\n", 2)
    opens = len(lines) > 1 and _RULER.match(lines[0]) and _KEY.match(lines[1]) and lines[1][0].islower()
    return bool(opens) and not split_header(text).header


def read_header(text: str, path: str) -> dict[str, Any]:
    """The header's keys. Scalars are strings, and a value that is not YAML is its raw text."""
    header = split_header(text).header
    if is_unclosed(text):
        raise InputError(
            f"{path}:1", "the header opened with --- is never closed", "Add a line with --- after its keys."
        )
    if len(header.encode()) > limits.HEADER_BYTES:
        raise InputError(f"{path}:1", "the header is over 64 KiB", "Move long text below the closing ---.")
    if not header:
        return {}
    from rulekeep.text.header_yaml import load_tolerantly  # YAML costs 25 ms to import

    return load_tolerantly(header, path)


def header_entries(header: str) -> list[tuple[str, list[str]]]:
    """Each top-level key with its lines. Lines above the first key have the key ""."""
    entries: list[tuple[str, list[str]]] = [("", [])]
    for line in split_lines(header)[1:-1]:
        if match := _KEY.match(line):
            entries.append((match[1], []))
        entries[-1][1].append(line)
    return entries


def with_entries(header: str, changes: Mapping[str, Sequence[str]]) -> str:
    """The header with these keys' lines replaced or added; no lines removes a key. All else stays as it was."""
    pending = dict(changes)
    lines: list[str] = []
    for key, old in header_entries(header):
        if key not in changes:
            lines += old
        else:
            lines += [*pending.pop(key, []), *(line for line in old if line.startswith("#"))]
    lines += (line for new in pending.values() for line in new)
    return join_lines(["---", *lines, "---"]) if any(map(str.strip, lines)) else ""


def quoted(value: str) -> str:
    """A YAML scalar that holds exactly this text, on one line."""
    escaped = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", escaped)


def scalar(value: str) -> str:
    """Like `quoted`, but bare where that is safe."""
    safe = _PLAIN.fullmatch(value) and value == value.strip() and value.lower() not in _YAML_WORDS
    return value if safe and "---" not in value else quoted(value)


def is_true(value: object) -> bool:
    return isinstance(value, str) and value.lower() in ("true", "yes", "on")


def _reads_as_keys(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    content = [line for line in filled if not line.startswith("#")]
    if not content:
        return not filled
    first = _KEY.match(content[0].lstrip())
    if not first:
        return False
    # "Note: read this" after a blank line or a heading is a sentence. Keys start in lower case or at once.
    return first[1][0].islower() or (lines[0] == content[0] and all(_KEY.match(x) or x[0] in " \t-" for x in content))
