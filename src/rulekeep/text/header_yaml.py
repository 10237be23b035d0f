"""The YAML side of reading a header: a handler for python-frontmatter that takes what clients take."""

import re
import textwrap
from functools import lru_cache
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from rulekeep import limits
from rulekeep.errors import InputError
from rulekeep.text.header import header_entries
from rulekeep.text.lines import join_lines, split_lines

_MAX_NESTING = 50
_ITEM = re.compile(r"\s*- +(.*)")
_TRAILING_COMMENT = re.compile(r"\s#.*")


class _AliasError(Exception):
    pass


class _TextLoader(yaml.BaseLoader):
    """Builds only strings, lists and dicts, so `no` stays a word and no tag can run code."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent) and event.anchor in self.anchors:
            raise _AliasError
        self.depth += 1
        if self.depth > _MAX_NESTING:
            raise yaml.YAMLError("nested too deeply")
        try:
            return super().compose_node(parent, index)
        finally:
            self.depth -= 1


class TolerantHandler(YAMLHandler):
    """Falls back to one key at a time, and for a key that is still not YAML, to its raw text."""

    def split(self, text: str) -> tuple[str, str]:
        return textwrap.dedent(join_lines(split_lines(text)[1:-1])), ""

    def load(self, fm: str, **kwargs: object) -> Any:
        whole = _load_mapping(fm)
        if whole is not None:
            return whole
        fields: dict[str, Any] = {}
        for key, lines in header_entries(f"---\n{fm}---\n")[1:]:
            fields |= _load_mapping(join_lines(lines)) or {key: _raw_value(lines)}
        return fields


def load_tolerantly(header: str, path: str) -> dict[str, Any]:
    try:
        return dict(frontmatter.parse(header, handler=TolerantHandler())[0])
    except _AliasError:
        raise InputError(f"{path}:1", "the header uses a YAML alias", "Write the value out in full.") from None


def is_yaml(header: str) -> bool:
    """Whether a strict client would parse this header."""
    inner = join_lines(split_lines(header)[1:-1])
    try:
        return not inner.strip() or _load_mapping(inner) is not None
    except _AliasError:
        return True


@lru_cache(maxsize=2 * limits.RULES)  # one run reads each header several times
def _load_mapping(source: str) -> dict[str, Any] | None:
    # The scanner looks ahead once for each open bracket, which is quadratic in their number.
    if (
        source.count("[") + source.count("{") - source.count("]") - source.count("}") > _MAX_NESTING
        or "[" * 20 in source
    ):
        return None
    try:
        value = yaml.load(source, Loader=_TextLoader)
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
    return value if isinstance(value, dict) else None


def _raw_value(lines: list[str]) -> str | list[str]:
    first = lines[0].partition(":")[2].strip()
    rest = [line for line in lines[1:] if line.strip() and not line.lstrip().startswith("#")]
    items = [match[1] for line in rest if (match := _ITEM.match(line))]
    if items and not _TRAILING_COMMENT.sub("", " " + first).strip():
        return [_TRAILING_COMMENT.sub("", item).strip().strip("\"'") for item in items]
    return " ".join(filter(None, [first, *map(str.strip, rest)]))
