"""The templates in daemon/, filled in. Each format has its own quoting, so that a path stays a path."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from html import escape

import rulekeep
from rulekeep.errors import InputError

LAUNCHD_LABEL = "dev.rulekeep.service"
# A service manager starts with an environment of its own. These say where git and the user's files are.
_CARRIED = ("PATH", "RULEKEEP_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_PLAIN_PROGRAM = re.compile(r"[^\"'\\$]*")


def carried_environment() -> dict[str, str]:
    found = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    if "PATH" in found:  # a relative folder would be looked for inside repos
        found["PATH"] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, found["PATH"].split(os.pathsep))))
    if "RULEKEEP_HOME" in found:
        found["RULEKEEP_HOME"] = os.path.realpath(os.path.expanduser(found["RULEKEEP_HOME"]))
    return found


def systemd_unit(command: Sequence[str], environment: Mapping[str, str]) -> str:
    _require_printable(*command, *environment.values())
    if not _PLAIN_PROGRAM.fullmatch(command[0]):
        # systemd takes no such characters in a program's name, however they are quoted. In an argument it does.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    return _filled(
        "rulekeep.service",
        COMMAND=" ".join(_systemd_word(each.replace("$", "$$")) for each in command),
        ENVIRONMENT=" ".join(_systemd_word(f"{name}={value}") for name, value in environment.items()),
    )


def launchd_agent(command: Sequence[str], environment: Mapping[str, str]) -> str:
    _require_printable(*command, *environment.values())
    pairs = (f"<key>{name}</key><string>{escape(value)}</string>" for name, value in environment.items())
    return _filled(
        "rulekeep.plist",
        LABEL=LAUNCHD_LABEL,
        COMMAND="\n    ".join(f"<string>{escape(each)}</string>" for each in command),
        ENVIRONMENT="\n    ".join(pairs),
    )


def windows_task(command: Sequence[str], user: str) -> str:
    _require_printable(*command, user)
    for name in re.findall(r"(?<=%)([^%]+)(?=%)", command[0]):
        if name in os.environ:
            cause = f"holds %{name}%, which the Task Scheduler would replace"
            raise InputError(command[0], cause, "Install rulekeep in another folder.")
    arguments = subprocess.list2cmdline(command[1:])
    return _filled("rulekeep.xml", PROGRAM=escape(f'"{command[0]}"'), ARGUMENTS=escape(arguments), USER=escape(user))


def _systemd_word(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _require_printable(*texts: str) -> None:
    for text in texts:
        if re.search("[\x00-\x1f\x7f\ud800-\udfff]", text):
            raise InputError(text, "holds a character that a service file cannot", "Use a folder with a plain name.")


def _filled(name: str, **values: str) -> str:
    package = os.path.dirname(rulekeep.__file__)
    # A wheel holds the templates in the package, and a checkout at its top.
    folder = os.path.join(package, "daemon")
    if not os.path.isdir(folder):
        folder = os.path.join(package, os.pardir, os.pardir, "daemon")
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return re.sub("@([A-Z]+)@", lambda match: values[match[1]], file.read())
