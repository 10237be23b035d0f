"""Many repos for the service's benchmark: copies of a few, made up or given."""

import contextlib
import io
import os
import shutil
import subprocess
from pathlib import Path

from rulekeep.cli.main import main

PROBE = "- A line that the benchmark saves:"


def rulekeep(folder, *arguments):
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return main([str(each) for each in arguments])


def commit(root):
    for command in (["add", "--all"], ["commit", "-q", "--allow-empty", "-m", "Benchmark"]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)


def save(path, number):
    """As an editor does: a new file takes the old one's place. It replaces the line of the save before."""
    lines = path.read_bytes().decode(errors="surrogateescape").rstrip().split("\n")
    line = f"{PROBE} {number}."
    known = any(each.startswith(PROBE) for each in lines)
    lines = [line if each.startswith(PROBE) else each for each in lines] if known else [*lines, "", line]
    scratch = path.with_name(".saving")
    scratch.write_bytes("\n".join([*lines, ""]).encode(errors="surrogateescape"))
    os.replace(scratch, path)
    return line.encode()


def made_up_repo(root, scale):
    files = {f"packages/p{n % (4 * scale)}/src/m{n % 7}/f{n}.ts": "" for n in range(400 * scale)}
    files["AGENTS.md"] = "# App\n\n" + "".join(f"- Convention {n} holds in every package.\n" for n in range(40 * scale))
    files |= {f"packages/p{n}/AGENTS.md": f"# Package {n}\n\n- Keep it small.\n" for n in range(scale - 1)}
    for n in range(2 * scale):
        files[f".claude/rules/r{n}.md"] = f'---\npaths:\n  - "packages/p{n}/**"\n---\n- Rule {n}.\n'
        files[f".claude/skills/s{n}/SKILL.md"] = f"---\nname: s{n}\ndescription: Task {n}.\n---\nDo it.\n"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    commit(root)


def copy_repo(source, target):
    """Empty files and git's objects are hard links, so that a thousand copies fit. Nothing writes to those."""

    def copy(old, new):
        shared = "/.git/objects/" in old or not (os.path.getsize(old) or "/.git/" in old or old.endswith(".md"))
        (os.link if shared else shutil.copy2)(old, new)

    shutil.copytree(source, target, symlinks=True, copy_function=copy, ignore=shutil.ignore_patterns("*.sample"))


def mirrored_pair(template, scratch):
    """A file to save and one that must follow it, found by trying. None if the repo has no such pair."""
    for saved, follower in (("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md"), (".cursorrules", "AGENTS.md")):
        if (template / saved).is_file() and (template / follower).is_file():
            copy_repo(template, root := scratch / f"{template.name}-{saved}")
            rulekeep(root, "sync")
            line = save(root / saved, 0)
            at_once = line in (root / follower).read_bytes()
            if not at_once and rulekeep(root, "sync") == 0 and line in (root / follower).read_bytes():
                return saved, follower
    return None


def build_fleet(work, given, count):
    """Returns each repo's root with its mirrored pair."""
    templates = work / "templates"
    if given:
        for source in sorted(each.parent for each in Path(given).glob("*/.git")):
            shutil.copytree(source, templates / source.name, symlinks=True)
    else:
        for scale in range(1, 9):
            made_up_repo(templates / f"app{scale}", scale)
    pairs = {}
    for template in sorted(templates.iterdir()):
        if rulekeep(template, "sync") == 1:
            rulekeep(template, "resolve", "--keep-both")
        commit(template)
        pairs[template] = mirrored_pair(template, work / "trials")
    fleet = {}
    for number in range(count):
        template = list(pairs)[number % len(pairs)]
        copy_repo(template, root := work / "repos" / f"{number:04}-{template.name}")
        fleet[str(root)] = pairs[template]
    return fleet
