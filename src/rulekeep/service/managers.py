"""Each system's service manager, as a description: its file, and the commands that it takes."""

import getpass
import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rulekeep.service.control import control_folder
from rulekeep.service.units import LAUNCHD_LABEL, carried_environment, launchd_agent, systemd_unit, windows_task
from rulekeep.service.upgrade import own_command

Command = Sequence[str]


class Manager(NamedTuple):
    name: str
    path: str
    render: Callable[[], str]
    encoding: str
    probe: Command  # succeeds if the manager runs for this user
    register: Sequence[Command]
    start: Sequence[Command]
    stop: Sequence[Command]  # keeps the manager from starting it again
    unregister: Sequence[Command]


def system_manager() -> Manager:
    return {"darwin": launchd, "win32": task_scheduler}.get(sys.platform, systemd)()


def systemd() -> Manager:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    systemctl, unit = ("systemctl", "--user"), "rulekeep.service"
    return Manager(
        "systemd",
        os.path.join(config, "systemd", "user", unit),
        lambda: systemd_unit([*own_command(), "daemon"], carried_environment()),
        "utf-8",
        probe=(*systemctl, "show-environment"),
        register=[(*systemctl, "daemon-reload"), (*systemctl, "enable", unit)],
        start=[(*systemctl, "start", unit)],
        stop=[(*systemctl, "stop", unit)],
        unregister=[(*systemctl, "disable", unit)],
    )


def launchd() -> Manager:
    path = os.path.expanduser(f"~/Library/LaunchAgents/{LAUNCHD_LABEL}.plist")
    domain = f"gui/{getattr(os, 'getuid', int)()}"
    agent = f"{domain}/{LAUNCHD_LABEL}"
    return Manager(
        "launchd",
        path,
        lambda: launchd_agent([*own_command(), "daemon"], carried_environment()),
        "utf-8",
        probe=("launchctl", "print", domain),
        register=[("launchctl", "enable", agent)],
        start=[("launchctl", "bootstrap", domain, path)],
        stop=[("launchctl", "bootout", agent)],
        unregister=[],
    )


def task_scheduler() -> Manager:
    path, task = os.path.join(control_folder(), "rulekeep.xml"), ("/TN", f"rulekeep-{getpass.getuser()}")
    python, *arguments = own_command()
    windowless = os.path.join(os.path.dirname(python), "pythonw.exe")
    user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
    return Manager(
        "the Task Scheduler",
        path,
        lambda: windows_task([windowless if os.path.exists(windowless) else python, *arguments, "daemon"], user),
        "utf-16",
        probe=("schtasks", "/Query"),
        register=[("schtasks", "/Create", "/F", *task, "/XML", path)],
        start=[("schtasks", "/Run", *task)],
        stop=[],  # its /End kills; the stop request lets a write finish
        unregister=[("schtasks", "/Delete", "/F", *task)],
    )
