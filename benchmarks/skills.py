"""How long one edit to a shared skill takes to reach many repos: by `skills sync`, and by the service.

usage: python benchmarks/skills.py [--repos N] [--rounds N]
"""

import argparse
import contextlib
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rulekeep.cli.main import main as rulekeep

RULEKEEP = [sys.executable, "-m", "rulekeep"]
FOLDER = ".claude/skills/ship"
TIMEOUT_SECONDS = 60


def make_repo(root, *command):
    """An added repo that has run this command and committed the result."""
    root.mkdir(parents=True, exist_ok=True)
    (root / "AGENTS.md").write_text(f"# {root.name}\n")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    with contextlib.chdir(root), contextlib.redirect_stdout(io.StringIO()):
        assert rulekeep(["add", "."]) == rulekeep(command) == 0
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    subprocess.run(["git", "commit", "-qm", "Start"], cwd=root, check=True)
    return root


def write_skill(folder):
    steps = "".join(f"- Step {number} of shipping has a detail of its own.\n" for number in range(100))
    files = {"SKILL.md": f"---\nname: ship\ndescription: Ship a release.\n---\n{steps}", "scripts/go.sh": "echo go\n"}
    files |= {f"references/{name}.md": f"# {name}\n\n{steps}" for name in ("rollback", "signing")}
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    (folder / "logo.png").write_bytes(bytes(range(256)) * 80)


def time_edit(editor, receivers, line, carry):
    """Seconds from the save until every other repo holds the line, and its lock file is the editor's new one."""
    old_lock = (editor / "rulekeep.lock").read_text()
    started = time.perf_counter()
    with open(editor / FOLDER / "SKILL.md", "a") as file:
        file.write(line)
    carry()
    for repo in receivers:
        while line not in (repo / FOLDER / "SKILL.md").read_text() or (repo / "rulekeep.lock").read_text() == old_lock:
            assert time.perf_counter() - started < TIMEOUT_SECONDS, f"the edit never reached {repo}"
            time.sleep(0.005)
    return time.perf_counter() - started


def wait_until_ready():
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not json.loads(subprocess.run([*RULEKEEP, "status", "--json"], capture_output=True).stdout)["service"][
        "ready"
    ]:
        assert time.monotonic() < deadline, "the service did not start"
        time.sleep(0.5)


def report(what, seconds):
    print(f"{what:<44} median {statistics.median(seconds):.2f} s   worst {max(seconds):.2f} s")


def measure(top, count, rounds):
    write_skill(top / "origin" / FOLDER)
    editor = make_repo(top / "origin", "skills", "share", "ship")
    receivers = [make_repo(top / f"repo-{number}", "skills", "add", "ship") for number in range(count)]

    def sync():
        subprocess.run([*RULEKEEP, "skills", "sync"], cwd=editor, check=True, capture_output=True)

    by_command = [time_edit(editor, receivers, f"- By command, {n}.\n", sync) for n in range(rounds)]
    report(f"one edit to {count} repos, by `skills sync`", by_command)
    by_service = []
    with subprocess.Popen([*RULEKEEP, "daemon"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as service:
        try:
            wait_until_ready()
            for n in range(rounds):
                time.sleep(5)  # the service also visits each repo that the last round changed
                by_service.append(time_edit(editor, receivers, f"- By the service, {n}.\n", lambda: None))
        finally:
            service.terminate()
    report(f"one edit to {count} repos, by the service", by_service)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repos", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        (top / "home/rulekeep").mkdir(parents=True)
        (top / "home/.gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        (top / "home/rulekeep/config.toml").write_text("notify = false\n")
        os.environ.update(HOME=str(top / "home"), RULEKEEP_HOME=str(top / "home/rulekeep"))
        measure(top, args.repos, args.rounds)


if __name__ == "__main__":
    main()
