"""Whatever happens to the process, the repos or the watches, the service carries on."""

import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from harness import RULEKEEP, remove_tree
from service.running import SHOP, set_user_settings, soon, status_of, watched
from systems import needs_shell

import rulekeep
from rulekeep.disk.stamp import RECENT_NS
from rulekeep.service.control import control_folder, service_report
from rulekeep.service.logs import last_lines

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify or systemd's protocol")


def still_works(repo, line="- Still here."):
    repo.append("CLAUDE.md", f"\n{line}\n")
    soon(lambda: line in repo.read("AGENTS.md"))


def test_one_instance_that_recovers_from_a_kill_and_catches_up(repo, serve):
    watched(repo)
    first = serve()
    second = subprocess.run([*RULEKEEP, "daemon"], capture_output=True, text=True)
    assert second.returncode == 1 and f"process {first.process.pid}" in second.stderr
    first.process.kill()
    first.process.wait()
    repo.append("CLAUDE.md", "\n- While it was dead.\n")
    status = repo.run("status", "--json").json
    assert not status["service"]["running"] and status["repos"][0]["state"] == "pending"
    again = serve()
    soon(lambda: "was dead" in repo.read("AGENTS.md"))
    for path in (Path(control_folder()), *Path(control_folder()).iterdir()):
        assert os.name == "nt" or not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert again.stop() == 0
    assert last_lines(1)[0].endswith("Stopped.")


def test_repos_and_settings_change_without_a_restart(repo, serve, home):
    serve()
    still_works(watched(repo))
    set_user_settings(home, "quiet_seconds = 0.1")
    soon(lambda: "Still here" not in repo.read("CLAUDE.md"))
    repo.run("remove")
    repo.append("CLAUDE.md", "\n- Unwatched.\n")
    time.sleep(0.4)
    assert "Unwatched" not in repo.read("AGENTS.md")


def test_broken_settings_leave_the_last_good_ones_in_force(repo, serve, home):
    watched(repo)
    serve()
    set_user_settings(home, "quiet_seconds = 'soon'")
    still_works(repo)
    assert "quiet_seconds" in repo.run("status", code=2).err


def test_a_repo_that_moves_away_and_comes_back(repo, make_repo, serve, tmp_path):
    other = watched(make_repo("other"))
    watched(repo)
    serve()
    os.rename(repo.root, tmp_path / "away")
    soon(lambda: str(repo.root) in service_report().failures)
    assert [each["state"] for each in other.run("status", "--json", code=1).json["repos"]] == ["missing", "ok"]
    still_works(other)
    shutil.copytree(tmp_path / "away", repo.root, symlinks=True)
    still_works(repo)
    still_works(repo, "- And watched again.")


def test_a_repo_that_moves_and_leaves_a_link_behind_is_followed(repo, serve, tmp_path):
    watched(repo)
    serve()
    os.rename(repo.root, tmp_path / "other disk")
    repo.root.symlink_to(tmp_path / "other disk")
    soon(lambda: service_report().syncs)
    still_works(repo)
    assert "added before" in repo.run("add", "--migrate", "off").out
    repo.run("remove")
    assert repo.run("status", "--json").json["repos"] == []


def test_a_half_deleted_repo_is_not_written_to(repo, serve):
    watched(repo, "--link", "copy")
    remove_tree(repo / ".git")
    repo.append("AGENTS.md", "- Late.\n")
    serve()
    assert repo.read("CLAUDE.md") == SHOP
    assert status_of(repo)["state"] == "missing"


def test_a_broken_repo_is_shown_and_works_again_once_mended(repo, serve):
    watched(repo).write(".rulekeep.toml", "link = [")
    serve()
    status = status_of(repo)
    assert status["state"] == "error" and ".rulekeep.toml" in status["messages"][0]
    os.unlink(repo / ".rulekeep.toml")
    still_works(repo)


@needs_shell
def test_a_repo_in_which_git_hangs_holds_up_no_other(repo, make_repo, serve, programs, tmp_path):
    stuck = watched(make_repo("stuck"))
    watched(repo)
    release, hanging = tmp_path / "release", tmp_path / "hanging"
    wait = f'for _ in $(seq 600); do [ -e "{release}" ] && break; touch "{hanging}"; sleep 0.1; done'
    programs("git", f'case "$2" in */stuck) {wait};; esac\nexec "{shutil.which("git")}" "$@"')
    release.touch()
    serve()
    release.unlink()
    stuck.append("CLAUDE.md", "\n- Stuck.\n")
    soon(hanging.exists)
    still_works(repo)
    assert "Stuck" not in stuck.read("AGENTS.md")
    release.touch()
    soon(lambda: "Stuck" in stuck.read("AGENTS.md"))


def test_where_watches_run_out_it_polls(repo, serve, home):
    watched(repo)
    set_user_settings(home, "max_watches = 0")
    serve()
    assert status_of(repo)["polled"] and "run out of watches" in repo.run("status").out
    still_works(repo)


@pytest.mark.parametrize("pause", [0.2, RECENT_NS / 1e9 + 1.5], ids=["just read", "at rest"])
def test_the_sweep_finds_what_raised_no_event(repo, serve, home, tmp_path, pause):
    watched(repo)
    os.link(repo / "CLAUDE.md", tmp_path / "same-file")
    set_user_settings(home, "sweep_seconds = 0.5")
    serve()
    time.sleep(pause)
    with open(tmp_path / "same-file", "a") as file:
        file.write("\n- By another name.\n")
    soon(lambda: "another name" in repo.read("AGENTS.md"))


@linux_only
def test_an_overflow_of_events_loses_no_edit(repo, serve):
    queue_size = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue_size > 100_000:
        pytest.skip("this system's queue is too long to fill")
    watched(repo)
    repo.write("a"), repo.write("b")
    service = serve()
    service.process.send_signal(signal.SIGSTOP)
    for number in range(queue_size + 1000):
        os.utime(repo / "ab"[number % 2])
    repo.append("CLAUDE.md", "\n- Its event is dropped.\n")
    service.process.send_signal(signal.SIGCONT)
    soon(lambda: "is dropped" in repo.read("AGENTS.md") and service_report().overflows)
    assert "dropped file events" in repo.run("status").out
    still_works(repo)


def test_after_an_upgrade_only_the_new_code_writes(repo, serve, tmp_path):
    installed = tmp_path / "site" / "rulekeep"
    shutil.copytree(Path(rulekeep.__file__).parent, installed)
    watched(repo)
    service = serve(env=os.environ | {"PYTHONPATH": str(installed.parent)})
    module = installed / "commands" / "unattended.py"
    module.write_text(module.read_text().replace('RunInfo("service"', 'RunInfo("upgraded"'))
    still_works(repo)
    soon(lambda: repo.run("log", "--json").json["entries"][0]["routine"])
    assert [each["command"] for each in repo.run("log", "--json").json["entries"] if each["routine"]] == ["upgraded"]
    service.await_ready()


def test_a_deleted_state_folder_is_survived(repo, serve, home):
    watched(repo)
    service = serve()
    os.rename(home / "rulekeep" / "state", home / "trash")
    service.await_ready()
    still_works(repo)


@linux_only
def test_systemd_is_told_when_it_is_ready(serve):
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{short}/notify")
        systemd.settimeout(30)
        service = serve(env=os.environ | {"NOTIFY_SOCKET": f"{short}/notify"})
        assert systemd.recv(100) == b"READY=1"
        service.stop()
        assert systemd.recv(100) == b"STOPPING=1"


@pytest.mark.parametrize("design", ["WINDOWS", "MACOS"])
def test_the_whole_service_runs_with_another_systems_watches(repo, serve, design):
    code = (
        "from rulekeep.service.daemon import serve; from rulekeep.service import observer;"
        f"serve(None, print, lambda: observer.ObserverBackend(observer.{design}))"
    )
    watched(repo)
    service = serve(program=[sys.executable, "-c", code])
    still_works(repo)
    repo.write(".claude/rules/new/ui.md", '---\npaths:\n  - "src/**"\n---\n- No default exports.\n')
    soon(lambda: ".claude/rules/new/ui.md" in repo.read("AGENTS.md"))
    assert service.stop() == 0


def test_a_write_that_fails_is_shown_and_done_once_it_can_be(repo, serve):
    watched(repo, "--link", "copy")
    (repo / "AGENTS.md").chmod(0o444)
    repo.append("CLAUDE.md", "- Held up.\n")
    serve()
    soon(lambda: status_of(repo)["state"] == "error")
    assert "read-only" in status_of(repo)["messages"][0]
    (repo / "AGENTS.md").chmod(0o644)
    soon(lambda: "Held up" in repo.read("AGENTS.md"))
