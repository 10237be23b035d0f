"""The service with a thousand repos: start-up, latency, memory, threads and idle cost. Linux only.

    python benchmarks/service.py [FOLDER-OF-REPOS] [--repos N] [--keep DIR] [--only PART ...]

It works on copies, in a home of its own. With no folder it makes repos up. A whole run takes about 20 minutes.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from service_fleet import build_fleet, commit, rulekeep, save

from rulekeep.service.control import service_report
from rulekeep.store.locations import state_folder
from rulekeep.store.user_settings import UserSettings

PARTS = ("latency", "noise", "skills", "idle", "edits", "cold")


def wait_for(holds, pause=0.002, seconds=30):
    started = time.perf_counter()
    while not holds():
        if time.perf_counter() - started > seconds:
            sys.exit("The service did not do what was waited for; see its log.")
        time.sleep(pause)
    return time.perf_counter() - started


def process_figure(name):
    lines = Path(f"/proc/{service_report().pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))


def megabytes(name="VmRSS"):
    return process_figure(name) * 1024 / 1e6


def cpu_seconds():
    """The git processes that it ran count too."""
    fields = Path(f"/proc/{service_report().pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def await_rest():
    before = -1
    while (now := cpu_seconds()) - before > 0.02:
        before = now
        time.sleep(2)


@contextlib.contextmanager
def service(label):
    process = subprocess.Popen([sys.executable, "-m", "rulekeep", "daemon"], stderr=subprocess.DEVNULL)
    try:
        ready = wait_for(lambda: service_report().ready, 0.05)
        caught_up = ready + wait_for(lambda: not service_report().catching_up, 0.1, 900)
        await_rest()
        report = service_report()
        print(f"{label}: ready in {ready:.1f} s, caught up in {caught_up:.1f} s", end="; ")
        print(f"{report.watches:,} watches, {len(report.polled)} polled, {megabytes():.0f} MB")
        yield
        print(
            f"at the end: {megabytes():.0f} MB, peak {megabytes('VmHWM'):.0f} MB, {process_figure('Threads')} threads"
        )
    finally:
        process.terminate()
        process.wait()


def save_and_follow(roots, pairs):
    number = time.time_ns()
    waiting = {Path(root, pairs[root][1]): save(Path(root, pairs[root][0]), number) for root in roots}
    return sum(wait_for(lambda path=path, line=line: line in path.read_bytes()) for path, line in waiting.items())


def latency(pairs, args):
    times = []
    for root in random.Random(1).choices(list(pairs), k=args.saves):
        times.append(1000 * save_and_follow([root], pairs))
        time.sleep(0.1)
    p50, p95 = (statistics.quantiles(times, n=100)[at - 1] for at in (50, 95))
    print(f"save to mirror, {len(times)} saves: median {p50:.0f} ms, p95 {p95:.0f} ms, worst {max(times):.0f} ms")


def noise(pairs, args):
    modules = Path(next(iter(pairs)), "node_modules")
    syncs, cpu = service_report().syncs, cpu_seconds()
    for number in range(50_000):
        (folder := modules / f"package{number // 50}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.js").write_text("x")
    time.sleep(2)
    print(f"50,000 files in node_modules: {service_report().syncs - syncs} syncs, {cpu_seconds() - cpu:.2f} s of CPU")
    shutil.rmtree(modules)


def skills(pairs, args):
    first, *others = roots = list(pairs)[-101:]
    name = f"bench-{time.time_ns()}"
    path = Path(".claude/skills", name, "SKILL.md")
    (first / path).parent.mkdir(parents=True)
    (first / path).write_text(f"---\nname: {name}\ndescription: Ship. Use when shipping.\n---\nFirst step.\n")
    rulekeep(first, "skills", "share", name)
    others = [root for root in others if rulekeep(root, "skills", "add", name) == 0]
    for root in roots:
        commit(root)
    times = []
    for number in range(5):
        await_rest()
        line = save(first / path, number)
        times.append(sum(wait_for(lambda r=root, line=line: line in (r / path).read_bytes()) for root in others))
    print(f"a skill's edit to {len(others)} repos: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    for root in roots:
        rulekeep(root, "skills", "remove", name)


def idle(pairs, args):
    """Any span of this length holds exactly one sweep."""
    span, before = UserSettings().sweep_seconds, cpu_seconds()
    time.sleep(span)
    print(f"idle for {span} s, one sweep included: {(cpu_seconds() - before) / span:.2%} of a core")


def edits(pairs, args):
    dice, batches = random.Random(2), args.edits // 4
    for batch in range(1, batches + 1):
        save_and_follow(dice.sample(list(pairs), 4), pairs)
        if batch % max(1, batches // 5) == 0:
            print(f"after {4 * batch:,} edits: {megabytes():.1f} MB")


def prepared(work, args):
    home = work / "home"
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
    os.environ.update(HOME=str(home), RULEKEEP_HOME=str(home / "rulekeep"), XDG_CONFIG_HOME=str(home / ".config"))
    if not (work / "fleet.json").exists():
        fleet = build_fleet(work, args.folder, args.repos)
        started = time.perf_counter()
        rulekeep(work, "add", "--discover", work / "repos")
        print(f"add --discover: {time.perf_counter() - started:.0f} s")
        settings = home / "rulekeep" / "config.toml"
        settings.write_text("notify = false\n" + settings.read_text())
        (work / "fleet.json").write_text(json.dumps(fleet))
    return json.loads((work / "fleet.json").read_text())


def measure(work, args):
    fleet = prepared(work, args)
    pairs = {root: pair for root, pair in fleet.items() if pair}
    print(f"{len(fleet):,} repos, {len(pairs):,} of them with a mirror to time; {os.cpu_count()} cores")
    with service("start"):
        started = time.perf_counter()
        rulekeep(work, "status")
        print(f"status: {time.perf_counter() - started:.1f} s")
        # Saves are tidied a minute later, so the parts that count idle work come before them.
        for part in (idle, noise, latency, skills, edits):
            if part.__name__ in args.only:
                await_rest()
                part(pairs, args)
    if "cold" in args.only:
        shutil.rmtree(Path(state_folder(), "stamps"))
        with service("start with no stamps, as after an upgrade"):
            pass


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", help="holds the git repos to copy")
    parser.add_argument("--repos", type=int, default=1000)
    parser.add_argument("--saves", type=int, default=300)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--keep", metavar="DIR", help="build the copies here, or use those that an earlier run built")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with contextlib.nullcontext(args.keep) if args.keep else tempfile.TemporaryDirectory() as work:
        measure(Path(work).resolve(), args)


if __name__ == "__main__":
    main()
