"""HTML comments, and the blocks that other tools mark as theirs with a pair of them."""

import re
from typing import NamedTuple

from rulekeep.text.lines import join_lines, scan_fences, split_lines

_OPENS = {"begin", "start"}
_CLOSES = {"end", "stop"}
_NAME_WORDS = 2
_GENERATED = (
    r"(?:auto-?|automatically )generated|generated (?:by|from|with|file)|@generated|source: \.ruler/"
    r"|do not (?:edit|modify)(?: (?:this file|directly|manually|by hand)|\s*+(?:[.:!-]|$))"
)
_THIS_FILE = r"this (?:file|document) (?:is|was|has been) (?:managed by|(?:auto-?|automatically )?generated)"
# Outside a comment the claim must open the line: "the client is auto-generated" is about something else.
_OPENING_CLAIM = r"\W*+(?:do not edit\s*+(?:[.:!-]|this file|$)|(?:auto-?)?generated (?:by|file))"
_GENERATED_HEADER_LINES = 5


class MarkedBlock(NamedTuple):
    name: str
    start: int
    end: int  # the line after the closing comment


def marked_blocks(lines: list[str]) -> list[MarkedBlock]:
    """The outermost pairs such as `BEGIN x`/`END x`, `x:start`/`x:end` and `x`/`/x`."""
    opened: dict[str, int] = {}
    last_explicit = ""
    found: list[MarkedBlock] = []
    for number, (line, fenced) in enumerate(scan_fences(lines)):
        comment = line.strip()
        if fenced or not (comment.startswith("<!--") and comment.endswith("-->")):
            continue
        words = re.findall(r"[^\W_]+", comment.lower())
        name = " ".join([word for word in words if word not in _OPENS | _CLOSES][:_NAME_WORDS])
        if not (comment[4:].lstrip().startswith("/") or _CLOSES & set(words)) or _OPENS & set(words):
            opened[name] = number
            last_explicit = name if _OPENS & set(words) else last_explicit
            continue
        name = name if name in opened else last_explicit
        if name in opened:
            start = opened.pop(name)
            while found and found[-1].end > start:
                start = min(start, found.pop().start)
            found.append(MarkedBlock(name, start, number + 1))
    return found


def without_comments(text: str) -> str:
    """The text less its block-level HTML comments, which Claude Code does not load."""
    if "<!--" not in text:
        return text
    kept: list[str] = []
    comment: list[str] = []
    for line, fenced in scan_fences(split_lines(text)):
        if not comment and (fenced or not line.lstrip().startswith("<!--")):
            kept.append(line)
            continue
        comment.append(line)
        if "-->" in line:
            comment = []
            kept += filter(str.strip, [line.partition("-->")[2]])
    return join_lines(kept + comment)


def generator_notice(text: str) -> str:
    """The line at the top of a file in which a generator claims the whole file, or ""."""
    lines = split_lines(text)
    marked = marked_blocks(lines) if "<!--" in text else []
    head = [(number, line) for number, line in enumerate(lines) if line.strip()][:_GENERATED_HEADER_LINES]
    for number, line in head:
        if any(block.start <= number < block.end for block in marked) or line.startswith(("- ", "* ")):
            continue
        words = line[:300].lower().strip()
        in_comment = words.startswith("<!--") and re.search(_GENERATED, words)
        if in_comment or re.search(_THIS_FILE, words) or re.match(_OPENING_CLAIM, words):
            return line.strip()
    return ""
