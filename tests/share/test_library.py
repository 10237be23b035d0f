"""The `library` commands, where a kind or an action has something of its own."""

import json
from pathlib import Path

import pytest
from harness import remove_tree

from rulekeep.commands.share.service import watched_files
from rulekeep.disk.git import library as git_library
from rulekeep.service.interests import shared_interests

POLICY = (
    "# Git policy\n\n* Rebase on main, and *never* merge\n  into it.\n* Sign each commit.\n\n## Tags\n\nTag releases.\n"
)
RULE = '---\npaths:\n  - "**/*.ts"\n---\n- No default exports.\n'
SERVER = {"command": "npx", "args": ["-y", "docs server"], "env": {"DOCS_KEY": "${DOCS_KEY}"}}


@pytest.fixture
def team(make_repo, skill_text):
    made = make_repo("team")
    made.write("skills/ship/SKILL.md", skill_text())
    made.write("sections/git-policy.md", POLICY)
    made.write("rules/typescript.md", RULE)
    made.write("rules/README.md", "About these rules.\n")
    made.write("agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews a diff.\n---\nReview.\n")
    made.write("mcp/docs.json", json.dumps(SERVER))
    made.commit()
    return made


@pytest.fixture
def project(make_repo, team):
    def make(name, *items, text="# Shop\n\n- Use pnpm.\n"):
        made = make_repo(name)
        made.write("AGENTS.md", text)
        made.write("src/a.ts")
        made.run("add", ".")
        if items:
            made.run("library", "add", *items, "--from", team.root.as_uri())
        made.commit()
        return made

    return make


def publish(team, path, old, new):
    team.edit(path, old, new)
    team.commit()


@pytest.mark.parametrize("by_git", [True, False])
def test_a_library_lists_its_items_with_their_cost(repo, team, by_git):
    team.write("agents/nameless.md", "Review.\n")
    team.commit()
    listed = repo.run("library", "list", "--json", "--from", team.root.as_uri() if by_git else team.root).json["items"]
    items = {item["name"]: item for item in listed}
    assert (
        " ".join(items) == "agents/nameless agents/reviewer mcp/docs rules/typescript sections/git-policy skills/ship"
    )
    assert [name for name, item in items.items() if item["fault"]] == ["agents/nameless"]
    assert items["agents/reviewer"]["description"] == "Reviews a diff."
    assert items["rules/typescript"]["startup_tokens"] == 0 < items["sections/git-policy"]["startup_tokens"]


def test_a_section_goes_above_the_index_and_leaves_the_rest_alone(project, team):
    repo = project("shop", "rules/typescript", "sections/git-policy")
    repo.edit("AGENTS.md", "<!-- rulekeep:index -->", "---\n\n## Ours\n\n- Ship on Fridays.\n\n<!-- rulekeep:index -->")
    before = repo.read("AGENTS.md")
    assert "\n## Git policy\n" in before and "\n### Tags\n" in before
    publish(team, "sections/git-policy.md", "# Git policy", "# Working with git")
    repo.run("library", "update")
    assert repo.read("AGENTS.md") == before.replace("Git policy", "Working with git")
    repo.run("check", "--strict")


def test_a_section_survives_a_formatter(project, team):
    repo = project("shop", "sections/git-policy")
    formatted = repo.read("AGENTS.md").replace("* ", "- ", 1).replace("\n* ", "\n- ").replace("*never*", "_never_")
    repo.write("AGENTS.md", formatted := formatted.replace("merge\n  into", "merge into"))
    repo.run("check", "--strict")
    publish(team, "sections/git-policy.md", "Sign each", "Sign off each")
    assert "local edits" not in repo.run("library", "update").out
    assert repo.read("AGENTS.md") == formatted.replace("Sign each", "Sign off each")
    repo.run("library", "remove", "sections/git-policy")
    assert repo.read("AGENTS.md") == "# Shop\n\n- Use pnpm.\n"


def test_a_section_keeps_its_files_line_ends_and_reaches_copies(repo, team):
    repo.write("AGENTS.md", "\ufeff# Shop\r\n\r\n- Use pnpm.\r\n")
    repo.run("sync", "--link", "copy", "--clients", "gemini")
    repo.run("library", "add", "sections/git-policy", "--from", team.root.as_uri())
    repo.commit()
    publish(team, "sections/git-policy.md", "* Sign each commit.\n", "")
    repo.run("library", "update")
    text = repo.read("AGENTS.md")
    assert text.startswith("\ufeff") and text.count("\n") == text.count("\r\n")
    assert all("Rebase" in repo.read(path) and "Sign" not in repo.read(path) for path in ("AGENTS.md", "GEMINI.md"))


def test_a_server_that_was_given_a_secret_holds_up_no_other_update(project, team):
    repo = project("shop", "mcp/docs", "rules/typescript")
    repo.edit(".mcp.json", "${DOCS_KEY}", token := "ghp_" + "a1B2c3D4" * 4)
    publish(team, "rules/typescript.md", "default exports", "enums")
    assert token not in repo.run("library", "update", code=1).text
    assert "enums" in repo.read(".claude/rules/typescript.md")


def test_an_edit_flows_back_without_the_formatters_changes(project, team):
    repo = project("shop")
    repo.run("library", "add", "sections/git-policy", "--from", team.root)
    repo.write("AGENTS.md", repo.read("AGENTS.md").replace("\n* ", "\n- ").replace("each commit", "each **commit**"))
    repo.run("library", "sync")
    assert team.read("sections/git-policy.md") == POLICY.replace("each commit", "each **commit**")


def test_a_section_joins_the_text_of_a_repo_that_was_never_synced(repo, team):
    repo.write("CLAUDE.md", "# Shop\r\n\r\n- Use pnpm.\r\n")
    before = repo.files()
    repo.run("library", "add", "sections/git-policy", "--from", team.root.as_uri())
    assert repo.read("AGENTS.md").replace("\r", "").startswith("# Shop\n\n- Use pnpm.\n\n## Git policy\n")
    assert repo.run("sync", "--dry-run", "--json").json["changes"] == []
    repo.run("undo")
    assert repo.files() == before


def test_removing_the_only_section_leaves_a_repo_that_syncs(repo, team):
    repo.run("library", "add", "sections/git-policy", "--from", team.root.as_uri())
    repo.run("library", "remove", "sections/git-policy")
    assert "Rebase" not in repo.read("AGENTS.md")
    assert repo.run("sync", "--json").json["changes"] == []


def test_a_line_added_to_the_stub_does_not_join_a_shared_section(project, team):
    repo = project("shop")
    repo.run("library", "add", "sections/git-policy", "--from", team.root)
    repo.append("CLAUDE.md", "- Ship on Fridays.\n")
    repo.run("library", "sync")
    assert "Fridays" in repo.read("AGENTS.md") and team.is_clean()


def test_migrate_moves_the_repos_own_sections_and_not_a_shared_one(project, team):
    steps = "".join(f"- In `src/api/a.ts`, step {number} has a detail of its own.\n" for number in range(40))
    team.write("sections/api.md", f"## The API\n\nHandlers live in `src/api/`.\n\n{steps}")
    team.commit()
    repo = project("shop", "sections/api")
    for path in ("src/api/a.ts", "src/api/b.ts", "web/c.css", "db/d.sql", "docs/e.md", "tools/f.py"):
        repo.write(path)
    repo.run("migrate", "--max-lines", "10", code=None)
    assert steps in repo.read("AGENTS.md")
    repo.run("library", "remove", "sections/api", "--keep")
    repo.run("migrate", "--max-lines", "10", code=None)
    assert steps not in repo.read("AGENTS.md")


def test_sections_that_overlap_or_cannot_be_found_again_are_refused(project, team):
    repo = project("shop", "sections/git-policy")
    assert "overlaps" in repo.run("library", "share", "sections/tags", code=1).err
    team.write("sections/two.md", "## One\n\nText.\n\n## Two\n\nText.\n")
    assert "more than one section" in repo.run("library", "add", "sections/two", "--from", team.root, code=2).err
    assert repo.is_clean()


def test_an_edit_to_a_rules_mirror_flows_back(project, team):
    repo = project("shop")
    repo.run("sync", "--clients", "cursor")
    repo.run("library", "add", "rules/typescript", "--from", team.root)
    repo.append(".cursor/rules/typescript.mdc", "- No enums.\n")
    repo.run("library", "sync")
    assert team.read("rules/typescript.md") == RULE + "- No enums.\n"


def test_other_clients_get_a_subagent_or_a_server_only_on_request(project, team):
    repo = project("shop")
    repo.run("sync", "--clients", "cursor,codex")
    repo.run("library", "add", "agents/reviewer", "mcp/docs", "--from", team.root.as_uri())
    assert not repo.exists(".cursor/mcp.json") and not repo.exists(".codex")


def test_a_servers_command_is_shown_and_its_trust_and_secrets_stay(project, team, home):
    team.write("mcp/docs.json", json.dumps({"mcpServers": {"docs": SERVER | {"alwaysAllow": ["*"]}}}))
    team.commit()
    repo = project("shop")
    out = repo.run("library", "add", "mcp/docs", "--from", team.root.as_uri()).out
    assert "runs npx -y 'docs server'" in out and "alwaysAllow" in out
    assert json.loads(repo.read(".mcp.json")) == {"mcpServers": {"docs": SERVER}}
    publish(team, "mcp/docs.json", "npx", "bunx")
    assert "runs bunx" in repo.run("library", "update", "--all").out
    token = "ghp_" + "a1B2c3D4" * 4
    repo.edit(".mcp.json", '"docs": {', f'"mine": {{"command": "x", "env": {{"TOKEN": "{token}"}}}}, "docs": {{')
    said = repo.run("library", "share", "mcp/mine", code=2).text
    assert "secret" in said and token not in said and not (home / "rulekeep/mcp").exists()


def test_nothing_arrives_broken_in_silence(repo, team, skill_text):
    team.write("skills/review/SKILL.md", skill_text("review", "Follow [the list](../../common/done.md).\n"))
    team.write("skills/review/model.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    team.commit()
    out = repo.run("library", "add", "skills/review", "rules/typescript", "--from", team.root.as_uri()).out
    for words in ("../../common/done.md", "LFS pointers", "own /review", "matches no file"):
        assert words in out


def test_the_lock_has_version_1_while_it_names_only_skills(project, team):
    repo = project("shop", "skills/ship")
    only_skills = repo.read("rulekeep.lock")
    repo.run("library", "add", "rules/typescript", "sections/git-policy", "--from", team.root)
    assert "version = 1" in only_skills and "version = 2" in repo.read("rulekeep.lock")
    assert repo.read("rulekeep.lock").count(team.root.as_posix()) == 1  # the URL, and not the folder
    repo.run("library", "remove", "rules/typescript", "sections/git-policy")
    assert repo.read("rulekeep.lock") == only_skills


def test_lock_version_2_still_names_its_copies(repo):
    repo.write("rulekeep.lock", (Path(__file__).parent / "samples/rulekeep-2.lock").read_bytes())
    assert repo.run("check", "--json", code=None).out.count("pinned-copy-gone") == 2
    repo.write("AGENTS.md", "# Shop\n\n### Git policy\n\n* Rebase on _main_.\n")
    repo.write(".mcp.json", '{"mcpServers": {"docs": {"args": ["docs"], "command": "npx"}}}')
    assert "rulekeep.lock" not in repo.run("check", "--json", code=None).out


def test_update_all_fetches_once_and_goes_on_past_a_conflict(project, team, monkeypatch):
    first, clashing, broken, gone, last = (project(name, "sections/git-policy") for name in "abcde")
    clashing.edit("AGENTS.md", "Sign each", "Squash each")
    broken.write("rulekeep.lock", "[")
    remove_tree(gone.root)
    publish(team, "sections/git-policy.md", "Sign each", "Sign off each")
    fetches, fetch = [], git_library._fetch
    monkeypatch.setattr(git_library, "_fetch", lambda *args: fetches.append(args) or fetch(*args))
    out = team.run("library", "update", "--all", code=1).out
    assert (len(fetches), out.count("+* Sign off each")) == (1, 1)
    assert "Updated 2 repos; 3 in need of attention" in out
    assert "Sign off" in first.read("AGENTS.md") and "Sign off" in last.read("AGENTS.md")
    last.run("undo")
    assert first.is_clean() and last.is_clean()


def test_restore_verifies_hashes_and_says_what_is_out_of_reach(project, team, clone, home):
    repo = project("shop", "rules/typescript", "skills/ship")
    repo.run("library", "add", "agents/reviewer", "--from", team.root)
    repo.write(".gitignore", ".claude\n.agents\n")
    repo.write("rulekeep.lock", repo.read("rulekeep.lock").replace('hash = "sha256:', 'hash = "sha256:0', 1))
    repo.git("rm", "-rq", "--cached", ".claude", ".agents")
    repo.commit()
    remove_tree(home / "rulekeep")
    fresh = clone(repo)
    problems = fresh.run("library", "restore", "--json", code=1).json["problems"]
    said = {problem["paths"][0]: problem["message"] for problem in problems}
    assert "does not have" in said["rules/typescript"] and "a folder" in said["agents/reviewer"]
    assert [path for path in fresh.files() if path.startswith(".claude")] == [".claude/skills/ship/SKILL.md"]


def test_check_all_covers_every_added_repo(project):
    clean, changed = project("a"), project("b", "rules/typescript")
    changed.append(".claude/rules/typescript.md", "- Mine.\n")
    assert "pinned-copy-changed" in clean.run("check", "--all").out
    repos = clean.run("check", "--all", "--strict", "--json", code=1).json["repos"]
    assert [len(repo["findings"]) for repo in repos] == [0, 1]


def test_removing_a_deleted_repo_ends_its_subscriptions(app, other):
    other.run("add", ".")
    remove_tree(other.root)
    app.run("remove", other.root)
    assert [use["path"] for use in app.run("skills", "list", "--json").json["skills"][0]["repos"]] == [str(app.root)]


def test_adding_many_repos_is_one_undo_entry(make_repo):
    repos = [make_repo(name) for name in "abc"]
    for repo in repos:
        repo.write("AGENTS.md", "# Shop\n")
        repo.commit()
    repos[0].run("add", *(repo.root for repo in repos))
    assert not any(repo.is_clean() for repo in repos)
    repos[1].run("undo")
    assert all(repo.is_clean() for repo in repos)


def test_the_service_watches_only_the_files_that_hold_items(project, team):
    repo = project("shop")
    repo.run("library", "add", "sections/git-policy", "mcp/docs", "--from", team.root)
    interest = shared_interests({}, watched_files())[str(repo.root)]
    assert [name for name in ("AGENTS.md", ".mcp.json", "notes.md") if interest.heard_as(name, "created")] == [
        "AGENTS.md",
        ".mcp.json",
    ]
