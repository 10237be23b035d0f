"""The words by which rulekeep recognises a pointer, a title that names its file, and a heading for one client."""

import posixpath
import re
from itertools import islice

from rulekeep.clients.description import Client
from rulekeep.clients.known import CLIENTS
from rulekeep.text.lines import says_something, scan_fences, split_lines
from rulekeep.text.links import find_links, locate

SIGNPOST_LINES = 8
_POINTING = (
    r"read|see|follow|refer|consult|load|check|use|look|start with|lives? in|(?:is|are|found|moved|defined) (?:in|to)"
    r"|lee|lea|ver|consulta|voir|lire|lisez|siehe|lies|leia|veja|vedi|leggi|см"
)
# Left for `re` to compile on first use, since most runs need none of them.
_POINTS = rf"(?i)\b(?:{_POINTING})\b[^.!?;]{{0,90}}$"
_POINTS_AFTERWARDS = r"(?i)^[^.!?;]{0,40}(?:source of truth|canonical|参照|参考|読|参见|阅读|참조|참고)"
# "Read each package's AGENTS.md" speaks of other files, and "do not read" of none.
_POINTS_ELSEWHERE = r"(?i)(?:\b(?:each|every|nested|nearest|own|local|its|their|not|never|per)\b|'s|’s)[^.!?;]{0,30}$"
_FURTHER_ORDER = (
    r"(?i)\b(?:never|don't|do not|avoid)\b|(?:,|\band|\bbut|\bthen) (?:always|use|run|keep|prefer|make|write|ask)\b"
    r"|, (?:see|read|follow)\b"
)
_ABOUT_THE_FILE = r"(?i)(?:it|that file) (?:is|has|holds|contains|covers|applies)\b"
_READ_FIRST = r"(?i)\b(?:read|start|required|first)\b"
# After a client's name these make it a product that the project uses, not the reader.
_PRODUCT_WORDS = (
    r"api|sdk|agent sdk|desktop|models?|providers?|opus|sonnet|haiku"
    r"|integration|adapt[eo]rs?|backend|clients?|support|\d"
)


def pointer_lines(text: str, folder: str, target: str) -> list[str]:
    """The lines that tell the reader of a file in `folder` to go and read `target`."""
    name = posixpath.basename(target)
    if name not in text:
        return []
    short = is_short(text)
    mention = re.compile(rf"(?<![\w/.-])(?:\.\.?/|/|\.claude/|\.github/)*{re.escape(name)}(?![\w/])")
    found, heading, previous = [], "", ""
    for line, fenced in scan_fences(split_lines(text)):
        heading = line if line.startswith("#") and not fenced else heading
        match = None if fenced or name not in line or line.startswith("# ") else mention.search(line)
        if match:
            before = f"{previous} {line[: match.start()]}"[-120 if short else -60 :]
            links = [
                locate(reference.target, folder) for reference in find_links(line) if reference.target.endswith(name)
            ]
            # A bare import or link, or one under "Read first", needs no verb.
            bare = len(re.findall(r"\w+", mention.sub("", line))) <= 1
            listed = target in links and (short or re.search(_READ_FIRST, heading))
            spoken = re.search(_POINTS, before) or re.search(_POINTS_AFTERWARDS, line[match.end() :])
            if (spoken or listed or (bare and short)) and not re.search(_POINTS_ELSEWHERE, before[-45:]):
                found.append(line)
        previous = "" if line.startswith("#") else line
    return found


def is_short(text: str) -> bool:
    """Few enough lines to be a signpost."""
    spoken = filter(says_something, split_lines(text))
    return next(islice(spoken, SIGNPOST_LINES, None), None) is None


def only_points(line: str) -> bool:
    """Whether a pointer says nothing else: no further sentence, unless about that file, and no further order."""
    words = re.sub(r"\]\([^()]*+\)|[*_`>\[]|^\s*+(?:[-+]|\d++\.)", "", line).strip()
    first, *others = re.split(r"(?<=[.!?;。])\s++", words)
    return not re.search(_FURTHER_ORDER, first) and all(re.match(_ABOUT_THE_FILE, other) for other in others)


def is_own_title(line: str, path: str) -> bool:
    return line.startswith("# ") and posixpath.basename(path).lower() in line.lower()


def retitled(text: str, old_path: str, new_path: str | None) -> str:
    """The text with a title that names its old file naming the new one, or with None, dropped."""
    lines = text.split("\n")
    at = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if not is_own_title(lines[at], old_path):
        return text
    if new_path is None:
        return "\n".join(lines[at + 1 :]).lstrip("\n")
    old_name = f"(?i)(?:{re.escape(old_path)}|{re.escape(posixpath.basename(old_path))})"
    lines[at] = re.sub(old_name, lambda _: posixpath.basename(new_path), lines[at])
    return "\n".join(lines)


def names_only(heading: str, client: Client) -> bool:
    return [client for client in CLIENTS.values() if _names(heading, client)] == [client]


def _names(heading: str, client: Client) -> bool:
    name = client.heading_pattern or client.name
    return bool(re.search(rf"(?i)(?<![\w./-])(?>{name})\b(?![./]\w|[ -](?:{_PRODUCT_WORDS}))", heading))
