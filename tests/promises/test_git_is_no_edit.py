"""What git removed is no deletion, and harmless git commands cost no memory. With either way of storing refs."""

import shutil
import subprocess

import pytest
from harness import Repo, filler

TEXT = "# Mill\n\n## Grain\n\n- Dry the rye.\n- Weigh each sack.\n\n## Stones\n\n- Dress them yearly.\n"
HUB, MIRROR = ".claude/rules/{}.md", ".cursor/rules/{}.mdc"


def rule(name):
    return f'---\npaths:\n  - "src/**"\n---\n{filler(name, 3)}'


@pytest.fixture(params=["files", "reftable"])
def mill(request, tmp_path):
    flags = ["--ref-format=reftable"] if request.param == "reftable" else []
    if subprocess.run(["git", "init", "-qb", "main", *flags, tmp_path / "mill"], capture_output=True).returncode:
        pytest.skip("this git has no reftable")
    repo = Repo((tmp_path / "mill").resolve())
    repo.write("src/a.py")
    repo.write("AGENTS.md", TEXT)
    for name in ("sieve", "hoist"):
        repo.write(HUB.format(name), rule(name))
    repo.run("sync", "--link", "copy", "--clients", "cursor")
    repo.commit()
    return repo


def cloned(repo, *flags):
    repo.git("clone", "-q", *flags, f"file://{repo.root}", "../clone")
    return Repo(repo.root.with_name("clone"))


def add_synced_line(repo):
    repo.edit("AGENTS.md", "- Dry the rye.\n", "- Dry the rye.\n- Grind on Monday.\n")
    repo.run("sync")


@pytest.mark.parametrize(
    "steps",
    [
        ["add -A", "reset -q"],
        ["stash -q", "stash pop -q"],
        ["stash -q", "sync", "stash pop -q"],
        ["commit -qam Later", "sync", "reset -q HEAD~"],
    ],
    ids=["unstage", "stash", "a run while stashed", "uncommit"],
)
def test_the_bases_outlast(mill, steps):
    add_synced_line(mill)
    for step in steps:
        mill.run(step) if step == "sync" else mill.git(*step.split())
    mill.write("CLAUDE.md", mill.read("CLAUDE.md").replace("Monday", "Friday"))
    mill.run("sync")
    assert "Friday" in mill.read("AGENTS.md") and "Monday" not in mill.read("AGENTS.md")


def test_an_edit_that_went_through_a_stash_is_an_edit(mill):
    add_synced_line(mill)
    mill.edit("CLAUDE.md", "Monday", "Friday")
    mill.git("stash", "-q")
    mill.git("stash", "pop", "-q")
    mill.run("sync")
    assert "Friday" in mill.read("AGENTS.md") and "Monday" not in mill.read("AGENTS.md")


@pytest.mark.parametrize("then", ["edit", "stage"])
def test_what_a_restore_took_from_one_copy_is_not_deleted(mill, then):
    add_synced_line(mill)
    mill.git("restore", "CLAUDE.md")
    mill.edit("CLAUDE.md", "yearly", "monthly") if then == "edit" else mill.git("add", "-A")
    mill.run("sync")
    assert "Monday" in mill.read("AGENTS.md") and "Monday" in mill.read("CLAUDE.md")


def test_reverting_the_commit_that_caught_a_copy_up_deletes_nothing(mill):
    mill.append(HUB.format("sieve"), "- Shake twice.\n")
    mill.commit()
    mill.run("sync")
    mill.commit()
    mill.git("revert", "--no-edit", "HEAD")
    for repo in (cloned(mill), mill):
        repo.run("sync")
        assert "Shake twice" in repo.read(HUB.format("sieve")) and "Shake twice" in repo.read(MIRROR.format("sieve"))


def test_a_lone_untracked_file_that_is_gone_is_in_doubt(mill):
    mill.write(HUB.format("chute"), rule("chute"))
    mill.run("sync")
    mill.git("clean", "-fq", ".cursor")
    assert "git clean" in mill.run("sync").out
    assert mill.exists(HUB.format("chute")) and mill.exists(MIRROR.format("chute"))


def test_beside_an_untracked_survivor_it_was_deleted(mill):
    for name in ("chute", "wheel"):
        mill.write(HUB.format(name), rule(name))
    mill.run("sync")
    (mill / MIRROR.format("chute")).unlink()
    mill.run("sync")
    assert not mill.exists(HUB.format("chute"))


@pytest.mark.parametrize("way", ["restore", "trash", "trash and commit"])
def test_a_rule_that_is_put_back_stays(mill, tmp_path, way):
    path = HUB.format("sieve")
    shutil.move(mill / path, tmp_path / "trash")
    mill.run("sync")
    mill.git("restore", path) if way == "restore" else shutil.move(tmp_path / "trash", mill / path)
    if way == "trash and commit":
        mill.commit()
    mill.run("sync")
    assert mill.exists(path) and mill.exists(MIRROR.format("sieve"))


@pytest.mark.parametrize("pattern", ["!/.claude/", "!/.cursor/", "!sieve.*"])
def test_a_sparse_checkout_changes_nothing(mill, pattern):
    mill.git("sparse-checkout", "set", "--no-cone", "/*", pattern)
    before = mill.files()
    assert "sparse checkout" in mill.run("sync").out
    assert mill.files() == before


@pytest.mark.parametrize(
    ("flag", "path"),
    [("--depth=1", "AGENTS.md"), ("--depth=1", HUB.format("sieve")), ("--filter=blob:none", HUB.format("sieve"))],
)
def test_where_history_is_cut_off_and_copies_differ_it_asks(mill, flag, path):
    mill.git("config", "uploadpack.allowFilter", "true")
    line = next(line for line in mill.read(path).splitlines(True) if line.startswith("- "))
    mill.edit(path, line, "")
    mill.commit()
    clone = cloned(mill, flag)
    problems = clone.run("sync", "--json", code=1).json["problems"]
    assert {problem["code"] for problem in problems} == {"history-conflict"} and clone.is_clean()
    clone.run("resolve", "--prefer", path)
    assert not any(line.encode() in content for content in clone.files().values() if isinstance(content, bytes))


@pytest.mark.parametrize("side", [HUB, MIRROR], ids=["hub", "mirror"])
def test_a_fresh_clone_follows_a_teammates_rename(mill, side):
    mill.git("mv", side.format("sieve"), side.format("riddle"))
    mill.commit()
    clone = cloned(mill)
    for repo in (mill, clone):
        repo.run("sync")
    assert clone.files() == mill.files() and clone.exists(HUB.format("riddle"))


def test_undo_refuses_on_another_branch(mill):
    mill.git("branch", "other")
    mill.edit("AGENTS.md", "- Dry the rye.\n", "")
    mill.run("sync")
    mill.commit()
    mill.git("checkout", "-q", "other")
    for path in ("AGENTS.md", "CLAUDE.md"):
        mill.edit(path, "- Dry the rye.\n", "")
        mill.edit(path, "yearly", "monthly")
    mill.commit()
    assert "Switch to main" in mill.run("undo", code=1).err
    assert mill.is_clean()


@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_undo_refuses_once_the_new_file_is_gone(mill, fate):
    changes = mill.run("move", "Stones", "--to", "rule", "--paths", "src/*.py", "--json").json["changes"]
    new = next(mill / change["path"] for change in changes if change["path"].startswith(".claude/rules/"))
    new.rename(new.with_name("millstones.md")) if fate == "renamed" else new.unlink()
    before = mill.files()
    mill.run("undo", code=1)
    assert mill.files() == before


def test_a_shallow_clone_asks_about_a_rule_that_only_the_index_remembers(mill):
    mill.git("rm", "-q", HUB.format("sieve"))
    mill.commit()
    clone = cloned(mill, "--depth=1")
    for _ in range(2):
        assert "no history" in clone.run("sync", code=1).out
    assert not clone.exists(HUB.format("sieve"))
    clone.run("resolve", "--prefer", HUB.format("sieve"))
    assert not clone.exists(MIRROR.format("sieve"))


@pytest.mark.parametrize("is_staged", [False, True])
def test_markers_in_a_code_block_do_not_spread(mill, is_staged):
    mill.append(HUB.format("sieve"), "\n```sh\nshake once\n```\n")
    mill.run("sync")
    mill.commit()
    for checkout, word in ((["-b", "other"], "twice"), (["main"], "thrice")):
        mill.git("checkout", "-q", *checkout)
        mill.edit(HUB.format("sieve"), "once", word)
        mill.commit()
    assert subprocess.run(["git", "merge", "other"], cwd=mill.root, capture_output=True).returncode
    if is_staged:
        mill.commit()
    mill.run("sync", code=1)
    assert "<<<<<<<" not in mill.read(MIRROR.format("sieve"))


@pytest.mark.parametrize("restored", ["CLAUDE.md", "AGENTS.md"])
def test_restoring_one_file_after_undoing_a_committed_move_loses_nothing(mill, restored):
    mill.run("move", "Stones", "--to", "rule", "--paths", "src/*.py")
    mill.commit()
    mill.run("undo")
    mill.git("restore", restored)
    mill.run("sync")
    assert "Dress them" in mill.read("AGENTS.md")


def test_undo_refuses_once_a_line_that_it_took_is_back(mill):
    mill.edit("AGENTS.md", "- Dry the rye.\n", "")
    mill.run("sync")
    mill.edit("CLAUDE.md", "each sack.\n", "each sack.\n\nIn winter:\n\n1. Dry the rye.\n")
    before = mill.files()
    assert "would double it" in mill.run("undo", code=1).err
    assert mill.files() == before


def test_an_uncommitted_mirror_carries_no_branchs_line_into_another(mill):
    before = mill.files()
    mill.git("checkout", "-qb", "topic")
    add_synced_line(mill)
    mill.git("commit", "-qm", "Only the source", "AGENTS.md")
    mill.run("sync")
    mill.git("checkout", "-q", "main")
    mill.run("sync")
    assert mill.files() == before


def test_a_clone_names_the_files_that_a_commit_left_behind(mill):
    mill.run("sync", "--clients", "claude,codex,cursor")
    mill.run("move", "Stones", "--to", "rule", "--paths", "src/*.py")
    mill.git("commit", "-qam", "Without the new files")
    out = cloned(mill).run("sync").out
    assert "which this checkout lacks" in out and HUB.format("stones") in out


def test_a_clone_names_the_reverted_line_that_it_gives_back(mill):
    add_synced_line(mill)
    mill.git("commit", "-qm", "The source", "AGENTS.md")
    mill.commit()
    mill.git("revert", "--no-edit", "HEAD")
    assert "back  - Grind on Monday." in cloned(mill).run("sync").out


def test_a_rename_that_git_took_back_doubles_no_rule(mill):
    mill.git("mv", HUB.format("sieve"), HUB.format("riddle"))
    mill.run("sync")
    mill.git("reset", "-q", "--hard")
    assert "gets no copy" in mill.run("sync").out
    assert not mill.exists(HUB.format("riddle"))


def test_a_deletion_after_a_soft_reset_spreads(mill):
    add_synced_line(mill)
    mill.commit()
    mill.run("sync")
    mill.git("reset", "-q", "--soft", "HEAD~")
    mill.git("status")
    mill.write("AGENTS.md", mill.read("AGENTS.md").replace("- Grind on Monday.\n", "").replace("rye", "oats"))
    mill.run("sync")
    assert "oats" in mill.read("CLAUDE.md") and "Monday" not in mill.read("CLAUDE.md")


def test_what_an_aborted_rebase_resets_is_no_deletion(mill):
    mill.git("rm", "-q", "--cached", MIRROR.format("sieve"))
    for checkout, word in ((["-b", "topic"], "one"), (["main"], "two")):
        mill.git("commit", "-qam", "Leave one mirror untracked", "--allow-empty")
        mill.git("checkout", "-q", *checkout)
        mill.write("src/a.py", word)
        mill.git("commit", "-qam", word)
    assert subprocess.run(["git", "rebase", "topic"], cwd=mill.root, capture_output=True).returncode
    mill.append(MIRROR.format("sieve"), "- Shake twice.\n")
    mill.run("sync")
    mill.git("rebase", "--abort")
    mill.run("sync")
    assert "Shake" in mill.read(MIRROR.format("sieve"))
