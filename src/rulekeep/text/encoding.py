"""Bytes as people save them, to and from text with plain newlines."""

import codecs

_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))


def detect(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the codec."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return mark, codec
    head = data[:400]
    for codec, high_bytes, low_bytes in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high_bytes.count(0) > len(head) / 4 and not low_bytes.count(0):
            return b"", codec
    try:
        data.decode()
    except UnicodeDecodeError:
        return b"", "cp1252"
    return b"", "utf-8"


def decode(data: bytes) -> str | None:
    """The text, with "\\n" for every line end. None if the bytes are not text."""
    text = _decode_verbatim(data)
    return None if text is None else text.replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str, like: bytes = b"") -> bytes:
    """The text in the encoding and line ends of `like`, the bytes that it replaces."""
    mark, codec = detect(like)
    text = with_line_ends_of(text, like)
    try:
        return mark + text.encode(codec)
    except UnicodeEncodeError:
        # A legacy code page cannot hold the new text, and the text matters more.
        return text.encode()


def with_line_ends_of(text: str, like: bytes) -> str:
    old = _decode_verbatim(like) or ""
    if "\r" not in old:
        return text
    if "\n" not in old:
        return text.replace("\n", "\r")
    # In a file with mixed ends, each line that stays keeps its own.
    was_crlf = {line.removesuffix("\r"): line.endswith("\r") for line in old.split("\n")[:-1]}
    mostly_crlf = old.count("\r\n") * 2 >= old.count("\n")
    *lines, last = text.split("\n")
    return "".join(line + ("\r\n" if was_crlf.get(line, mostly_crlf) else "\n") for line in lines) + last


def _decode_verbatim(data: bytes) -> str | None:
    mark, codec = detect(data)
    try:
        text = data[len(mark) :].decode(codec)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text
