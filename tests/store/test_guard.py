"""With a planner broken on purpose, the guard stops the write."""

import json

import pytest
from harness import filler
from stories.product import serve_repo, without_waiting

from rulekeep.migrate.write import pages
from rulekeep.model.drops import Drop
from rulekeep.model.entries import File, Link
from rulekeep.model.plan import Change, Plan
from rulekeep.reconcile import merge
from rulekeep.store.guard import UnlistedLoss, leaving_lines, refuse_unlisted_losses
from rulekeep.text import merge as text_merge

TEXT = "- First point.\n- Precious point.\n- Third point.\n- Fourth point.\n"
SKILL = ".claude/skills/ship/SKILL.md"


@pytest.fixture
def lossy_merge(monkeypatch):
    real = merge._merge_text

    def lossy(*arguments):
        text, clashes = real(*arguments)
        return text.replace("- Precious point.\n", ""), clashes

    monkeypatch.setattr(merge, "_merge_text", lossy)


def is_refused(repo, *command):
    before = repo.files()
    said = repo.run(*command, code=1).text
    return "Precious point" in said and "nothing was written" in said and repo.files() == before


@pytest.mark.parametrize(
    "paths", [("AGENTS.md", "CLAUDE.md"), (".claude/rules/a.md", ".cursor/rules/a.mdc")], ids=["root", "rule"]
)
def test_a_sync_that_would_lose_a_line_writes_nothing(repo, lossy_merge, paths):
    repo.write("AGENTS.md", "# Atlas\n")
    repo.write(paths[0], TEXT)
    repo.run("sync", "--link", "copy", "--clients", "cursor")
    repo.edit(paths[0], "First", "Opening")
    repo.edit(paths[1], "Fourth", "Closing")
    assert is_refused(repo, "sync")
    assert is_refused(repo, "sync", "--dry-run")


@pytest.fixture
def edited_twice(repo):
    repo.write("AGENTS.md", TEXT)
    repo.run("sync", "--link", "copy")
    repo.edit("AGENTS.md", "First", "Opening")
    repo.edit("CLAUDE.md", "Fourth", "Closing")
    return repo


def test_the_service_writes_nothing_that_would_lose_a_line(edited_twice, lossy_merge):
    before = edited_twice.files()
    with without_waiting(), pytest.raises(UnlistedLoss, match="Precious point"):
        serve_repo(edited_twice.root, 0)
    assert edited_twice.files() == before


def test_an_answer_that_would_lose_a_line_writes_nothing(repo, edited_twice, lossy_merge):
    repo.edit("AGENTS.md", "Fourth", "Last")
    assert is_refused(repo, "resolve", "--keep-both")


def test_an_undo_that_would_lose_a_later_line_writes_nothing(repo, monkeypatch):
    repo.write("AGENTS.md", "- First point.\n")
    repo.run("sync", "--link", "copy")
    repo.append("CLAUDE.md", "- Second point.\n")
    repo.run("sync")
    repo.edit("AGENTS.md", "- First", "- Precious point.\n- First")
    monkeypatch.setattr(text_merge, "merge3", lambda written, current, before: text_merge.Merge(before, []))
    assert is_refused(repo, "undo")


def test_sharing_that_would_lose_a_line_writes_nothing(repo, make_repo, lossy_merge):
    other = make_repo("other")
    repo.write(SKILL, f"---\nname: ship\ndescription: Use when shipping.\n---\n{TEXT}")
    repo.run("skills", "share", "ship")
    other.run("skills", "add", "ship")
    repo.edit(SKILL, "First", "Opening")
    other.edit(SKILL, "Fourth", "Closing")
    assert is_refused(repo, "skills", "sync")


def test_a_move_that_would_lose_a_line_writes_nothing(repo, monkeypatch):
    real = pages.Relocation.text
    monkeypatch.setattr(pages.Relocation, "text", lambda *args: real(*args).replace("- Precious point.\n", ""))
    repo.write("src/a.py")
    repo.write("AGENTS.md", f"# Atlas\n\n## Code\n\n{TEXT}\n## Other\n\n{filler('Other', 3)}")
    assert is_refused(repo, "move", "Code", "--to", "rule", "--paths", "src/**")


def rewriting(root, path, before, after):
    return Plan((Change(str(root), path, File(before.encode()), after and File(after.encode()), ""),))


def test_a_drop_covers_its_own_lines_and_no_other(tmp_path):
    plan = rewriting(tmp_path, "a.md", TEXT, "- First point.\n- Fourth point.\n")
    listed = leaving_lines(plan.dropping(Drop("deleted", ("- Third point.",))))
    assert [(line.text, line.reason) for line in listed] == [("- Precious point.", ""), ("- Third point.", "deleted")]


def test_a_holder_counts_only_for_what_it_holds(tmp_path):
    (tmp_path / "b.md").write_text(TEXT.replace("- Precious point.\n", ""))
    handed = rewriting(tmp_path, "a.md", TEXT, None).kept_in(str(tmp_path), "b.md")
    linked = Plan((Change(str(tmp_path), "a.md", File(TEXT.encode()), Link("b.md"), ""),))
    assert [[line.text for line in leaving_lines(plan)] for plan in (handed, linked)] == [["- Precious point."]] * 2


@pytest.mark.parametrize(
    ("path", "before"),
    [
        (".mcp.json", json.dumps({"servers": {"docs": {"args": ["a]"]}, "db": {"key": "hunter2"}}}, indent=2)),
        ("config.toml", '[servers.docs]\nargs = ["a"]\n\n[servers.docs.env]\nA = "b"\n\n[servers.db]\nkey = "hunter2"'),
    ],
)
def test_one_entry_of_a_settings_file_may_go_and_no_value_is_shown(tmp_path, path, before):
    plan = rewriting(tmp_path, path, before, "servers")
    refuse_unlisted_losses(plan.dropping(Drop("deleted", keys=("docs", "db"))))
    with pytest.raises(UnlistedLoss) as refusal:
        refuse_unlisted_losses(plan.dropping(Drop("deleted", keys=("docs",))))
    assert "hunter2" not in str(refusal.value)
