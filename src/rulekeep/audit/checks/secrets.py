"""Literal secrets in settings that git shares. A finding says where one is, and never what it is."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from rulekeep.audit import places
from rulekeep.audit.client_settings import read_settings
from rulekeep.audit.findings import MOST_IN_ONE_FILE, Finding, line_of
from rulekeep.audit.subject import Subject
from rulekeep.model.snapshot import Snapshot

_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|AIza|hf_|npm_|sbp_|ntn_|lin_api_|figd_"
    r"|sntry[su]_|pplx-|tvly-|ctx7sk-)[\w-]{16,}+|AKIA[0-9A-Z]{16}|eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
)
# The name ends in one of these: TOKEN_FILE and KEY_ID are no secrets.
_SECRET_NAME = re.compile(
    r"(?i)(?:token|secret|passw(?:or)?d|(?:api|access|private|secret|role|license)[-_]?key|authorization|credentials?"
    r"|(?:^|[-_])(?:key|pat|pass|pwd|auth))$"
)
_PUBLIC_NAME = re.compile(r"(?i)public|publishable|anon|project[-_]?key")
_PLACEHOLDER = re.compile(
    r"(?i)[$<{%]|\.\.\.|\*\*\*|xxxx|your|example|placeholder|change[-_ ]?(?:me|this)|replace|insert|dummy|redacted"
    r"|here$|^(?:[~./]|[a-z]:\\|op://|env:)"
)
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token) ++")
_URL_PASSWORD = re.compile(r"://[^/:@\s]{0,100}+:([^/@\s]{1,200}+)@([^/:\s]*+)")
_NAMED_VALUE = re.compile(r"(?<![\w-])([\w-]{1,60}+)(?:=|: ?+)((?:(?i:bearer|basic) )?[^&\s]++)")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "host.docker.internal")
_SHORTEST = 8
_MAX_DEPTH = 8


def check_secrets(subject: Subject) -> Iterator[Finding]:
    snapshot = subject.snapshot
    for path in places.SETTINGS_FILES:
        if snapshot.is_ignored(path) or (".local." in path and path not in snapshot.checkout.tracked):
            continue
        for name, secret in islice(secrets_in(snapshot, path), MOST_IN_ONE_FILE):
            place = f"The value of {name}" if re.fullmatch(r"[A-Za-z_-]{1,40}", name) else "This line"
            line = line_of(snapshot.text(path) or "", secret)
            yield Finding("secret", path, line, f"{place} holds what looks like a literal secret.")


def secrets_in(snapshot: Snapshot, path: str) -> Iterator[tuple[str, str]]:
    """Each with its name. A file that cannot be parsed is searched line by line."""
    settings = read_settings(snapshot, path)
    lines = (("", line.replace('"', "").rstrip(",")) for line in (snapshot.text(path) or "").split("\n"))
    values = _values(settings, "", 0) if settings else lines
    return ((name, secret) for name, value in values if (secret := _secret_in(name, value)))


def _values(value: object, name: str, depth: int) -> Iterator[tuple[str, str]]:
    """Each string with its name: its key, or in a list the flag before it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping) and depth < _MAX_DEPTH:
        for key, each in value.items():
            # Codex names a variable under these keys.
            if key not in ("env_http_headers", "env_vars"):
                yield from _values(each, key, depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for before, each in zip([None, *value], value, strict=False):
            yield from _values(each, before if isinstance(before, str) and before.startswith("--") else name, depth + 1)


def _secret_in(name: str, value: str) -> str:
    if _PUBLIC_NAME.search(name):
        return ""
    for match in _KNOWN_TOKEN.finditer(value):
        if not _PLACEHOLDER.search(match[0]) and not re.fullmatch(r"[a-z]++(?:[-_][a-z]++){2,}+", match[0]):
            return match[0]
    for match in _URL_PASSWORD.finditer(value):
        is_default = match[2] in _LOCAL_HOSTS and match[1].isalpha()
        if not is_default and not _PLACEHOLDER.search(match[1]) and match[1].lower() not in ("pass", "password"):
            return match[1]
    pairs = [(name, value), *(match.group(1, 2) for match in _NAMED_VALUE.finditer(value.replace("?", " ")))]
    return next((each for key, each in pairs if _SECRET_NAME.search(key[-40:]) and _is_literal(key, each)), "")


def _is_literal(name: str, value: str) -> bool:
    value = _SCHEME.sub("", value)
    if (
        len(value) < _SHORTEST
        or " " in value
        or "://" in value
        or _PLACEHOLDER.search(value)
        or _PUBLIC_NAME.search(name)
    ):
        return False
    # Plain words are a setting such as "oauth", a variable's name or a stand-in.
    is_words = re.fullmatch(r"[a-z_.-]++|[A-Z_]++", value) and max(map(len, re.split(r"[_.-]", value))) < 2 * _SHORTEST
    return not is_words and not value.endswith((".json", ".pem")) and not value.startswith("-")
