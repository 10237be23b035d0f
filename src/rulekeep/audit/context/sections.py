"""Where in a file its tokens are."""

from typing import NamedTuple

from rulekeep.text.lines import join_lines, split_lines
from rulekeep.text.markdown import Section, outline
from rulekeep.text.tokens import estimate_tokens


class Share(NamedTuple):
    title: str
    tokens: int


def section_shares(text: str) -> list[Share]:
    """By the highest level of heading that divides the text. What stands above those headings is its opening."""
    lines, section = split_lines(text), outline(text)
    while len(section.children) == 1:
        section = section.children[0]
    parts: list[Section] = section.children
    shares = [Share(each.title, estimate_tokens(join_lines(lines[each.start : each.end]))) for each in parts]
    opening = estimate_tokens(join_lines(lines[: parts[0].start])) if parts else 0
    return [Share("(opening)", opening)] * bool(opening) + shares
