"""Skills hold scripts: nothing may lead outside one, and nothing private may leave with one."""

import os
import subprocess

import pytest
from systems import needs_modes, needs_pipes

from rulekeep import limits

FOLDER = ".claude/skills/ship"
SKILL = f"{FOLDER}/SKILL.md"
SCRIPT = f"{FOLDER}/scripts/go.sh"


@pytest.mark.parametrize("action", ["add", "share", "remove"])
@pytest.mark.parametrize("name", ["../ship", "a/b", "..", ".", "Ship", "synced", "x" * 65, ""])
def test_a_name_is_never_a_path(app, action, name):
    app.run("skills", action, name, code=2)
    assert app.is_clean()


@pytest.mark.parametrize("target", ["../../../../secret", "../other-skill", "ABSOLUTE", "here/..", "loop"])
def test_a_link_that_leaves_the_skill_is_refused(repo, library, skill_text, tmp_path, target):
    (tmp_path / "secret").write_text("secret")
    repo.write(SKILL, skill_text())
    repo.link(f"{FOLDER}/here", ".")
    repo.link(f"{FOLDER}/loop", str(tmp_path / "secret") if target == "ABSOLUTE" else target)
    assert "leads outside" in repo.run("skills", "share", "ship", code=2).err
    assert library.files() == {}


def test_such_a_link_does_not_come_from_a_git_library_or_a_later_edit(app, other, team, make_repo):
    team.link("plugins/release/skills/ship/out", "../../../../../secret")
    team.commit()
    new = make_repo("new")
    new.run("skills", "add", "ship", "--from", team.root.as_uri(), code=2)
    app.link(f"{FOLDER}/out", "../../../../secret")
    app.run("skills", "sync", code=1)
    assert new.files() == {} and other.is_clean()


def test_two_links_that_lead_out_only_together_are_a_conflict(app, other, library):
    app.link(f"{FOLDER}/here", ".")
    other.link(f"{FOLDER}/up", "here/..")
    app.run("skills", "sync", code=1)
    assert not library.exists("ship/here") and not library.exists("ship/up")


def test_a_tree_with_a_parent_folder_in_it_is_refused(repo, team):
    def tree(listing):
        done = subprocess.run(["git", "mktree"], cwd=team.root, input=listing.encode(), capture_output=True)
        return done.stdout.decode().strip()

    blob = team.git("rev-parse", "HEAD:plugins/release/skills/ship/SKILL.md").strip()
    above = tree(f"100644 blob {blob}\tplanted\n")
    commit = team.git("commit-tree", "-m", "Odd", tree(f"100644 blob {blob}\tSKILL.md\n040000 tree {above}\t..\n"))
    team.git("update-ref", "refs/heads/main", commit.strip())
    assert "not a safe file name" in repo.run("skills", "add", "ship", "--from", team.root.as_uri(), code=2).err
    assert repo.files() == {}


def test_nothing_is_written_through_a_skills_folder_that_leaves_the_repo(app, make_repo, tmp_path):
    new = make_repo("new")
    (tmp_path / "outside").mkdir()
    new.link(".claude/skills", tmp_path / "outside")
    new.run("skills", "add", "ship", code=2)
    new.run("skills", "add", "ship", "--link", code=2)
    assert os.listdir(tmp_path / "outside") == []


@pytest.mark.parametrize(
    "source", ["--upload-pack=touch ran", "ext::sh -c touch% ran", "ssh://-oProxyCommand=touch ran/x", "-x:y", "fd::0"]
)
def test_an_address_is_never_an_option_or_a_program(repo, home, source):
    repo.run("skills", "add", "ship", f"--from={source}", code=2)
    assert not (home / "rulekeep/cache").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[skills.ship]", '[skills."../../ship"]'),
        ('path = "', 'path = "../'),
        ('path = "', 'path = "/'),
        ('revision = "', 'revision = "--output='),
        ('source = "', 'source = "--upload-pack='),
        ("path = ", 'ref = "--upload-pack=x"\npath = '),
        ("path = ", 'ref = "main:refs/heads/x"\npath = '),
        ("path = ", "ref = 3\npath = "),
        ("version = 1", "version = 3"),
    ],
)
def test_a_bad_lock_is_refused_and_left_as_it_is(repo, team, old, new):
    repo.run("skills", "add", "ship", "--from", team.root.as_uri())
    repo.edit("rulekeep.lock", old, new)
    before = repo.files()
    for command in (["update"], ["remove", "ship"], ["list"]):
        assert "rulekeep.lock" in repo.run("skills", *command, code=2).err
    assert repo.files() == before


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Just steps.\n", "no header"),
        ("---\nname: ship\n---\n", "no description"),
        ("---\nname: sail\ndescription: Sail.\n---\n", "not its folder's name"),
        ("---\nname: ship\ndescription: Ship.\n", "never closed"),
    ],
)
def test_an_invalid_skill_is_refused_with_the_reason(repo, text, reason):
    repo.write(SKILL, text)
    assert reason in repo.run("skills", "share", "ship", code=2).err


@needs_pipes
def test_an_oversized_skill_and_a_pipe_are_refused_unread(repo, skill_text):
    repo.write(SKILL, skill_text())
    with open(repo / f"{FOLDER}/model.bin", "wb") as file:
        file.truncate(limits.SKILL_BYTES + 1)
    assert "100 MiB" in repo.run("skills", "share", "ship", code=2).err
    (repo / f"{FOLDER}/model.bin").unlink()
    os.mkfifo(repo / f"{FOLDER}/pipe")
    assert "pipe" in repo.run("skills", "share", "ship", code=2).err


def test_ignored_files_secrets_and_litter_stay_where_they_are(app, other):
    app.write(".gitignore", "*.local.md\n")
    private = ["notes.local.md", ".env", ".SKILL.md.swp", "SKILL.md~", "node_modules/x/index.js", ".DS_Store"]
    for name in private:
        app.write(f"{FOLDER}/{name}", "private\n")
    app.append(SKILL, "Fourth step.\n")
    app.run("skills", "sync")
    assert b"private\n" not in other.files().values()
    other.append(SKILL, "Fifth step.\n")
    other.run("skills", "sync")
    assert "Fifth" in app.read(SKILL) and all(app.exists(f"{FOLDER}/{name}") for name in private)


def test_a_shared_file_never_replaces_an_ignored_one(app, other):
    app.write(".gitignore", "notes.md\n")
    app.write(f"{FOLDER}/notes.md", "private\n")
    other.write(f"{FOLDER}/notes.md", "shared\n")
    other.run("skills", "sync", code=1)
    assert app.read(f"{FOLDER}/notes.md") == "private\n"


@needs_modes
def test_the_state_is_for_the_user_alone(other, home):
    assert {path.stat().st_mode & 0o077 for path in (home / "rulekeep/state").rglob("*")} == {0}
