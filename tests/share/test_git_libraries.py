"""Git libraries: pins, updates and polling."""

import http.server
import shutil
import threading
import tomllib

import pytest
from harness import remove_tree
from systems import needs_shell

from rulekeep.commands.share.service import poll_libraries, shared_notes

FOLDER = ".claude/skills/ship"
SKILL = f"{FOLDER}/SKILL.md"
SCRIPT = f"{FOLDER}/scripts/go.sh"

UPSTREAM = "plugins/release/skills/ship/SKILL.md"


def pin(repo):
    return tomllib.loads(repo.read("rulekeep.lock"))["skills"]["ship"]


def publish(team, old, new):
    team.edit(UPSTREAM, old, new)
    team.commit()


@pytest.fixture
def user(repo, team):
    repo.run("skills", "add", "ship", "--from", team.root.as_uri())
    repo.commit()
    return repo


def test_the_lock_pins_the_commit_and_only_update_moves_it(user, team):
    assert pin(user)["revision"] == team.git("rev-parse", "HEAD").strip()
    publish(team, "First", "1st")
    user.run("skills", "sync")
    assert user.is_clean()
    assert "+1st step." in user.run("skills", "update").out
    assert pin(user)["revision"] == team.git("rev-parse", "HEAD").strip()
    user.run("undo")
    assert user.is_clean()


def test_a_teammate_with_only_the_repo_updates_and_keeps_local_edits(user, team, clone, monkeypatch, tmp_path):
    user.edit(SKILL, "Third", "3rd")
    user.commit()
    publish(team, "First", "1st")
    monkeypatch.setenv("RULEKEEP_HOME", str(tmp_path / "another machine"))
    teammate = clone(user)
    teammate.run("skills", "update")
    assert teammate.read(SKILL).endswith("1st step.\n\nSecond step.\n\n3rd step.\n")
    assert team.is_clean()


def test_a_commit_that_leaves_the_skill_alone_changes_nothing(user, team):
    team.write("README.md", "Skills.\n")
    team.commit()
    assert "up to date" in user.run("skills", "update").out
    assert user.is_clean()


@pytest.mark.parametrize("kind", ["branch", "tag", "commit", "short commit"])
def test_a_ref_is_followed(repo, team, kind):
    team.git("branch", "stable")
    team.git("tag", "-am", "One", "v1")
    commit = team.git("rev-parse", "HEAD").strip()
    ref = {"branch": "stable", "tag": "v1", "commit": commit, "short commit": commit[:8]}[kind]
    publish(team, "First", "1st")
    repo.run("skills", "add", "ship", "--from", f"{team.root.as_uri()}#{ref}")
    repo.run("skills", "update")
    assert pin(repo)["revision"] == commit and "First" in repo.read(SKILL)
    repo.run("skills", "update", "--ref", "main")
    assert pin(repo)["ref"] == "main" and "1st" in repo.read(SKILL)


def test_a_ref_that_does_not_exist_is_named(repo, team):
    assert "named v9" in repo.run("skills", "add", "ship", "--from", team.root.as_uri(), "--ref", "v9", code=2).err


def test_a_skill_that_moved_in_its_library_is_found_again(user, team):
    team.git("mv", "plugins/release/skills", "skills")
    team.append("skills/ship/SKILL.md", "Fourth step.\n")
    team.commit()
    user.run("skills", "update")
    assert pin(user)["path"] == "skills/ship" and "Fourth step." in user.read(SKILL)


def test_a_repository_can_be_one_skill(repo, make_repo, skill_text):
    single = make_repo("ship-skill")
    single.write("SKILL.md", skill_text())
    single.commit()
    repo.run("skills", "add", "ship", "--from", single.root.as_uri())
    single.write("references/a.md", "A.\n")
    single.commit()
    repo.run("skills", "update")
    assert repo.read(f"{FOLDER}/references/a.md") == "A.\n"


def test_a_skill_dropped_from_its_library_stays(user, team):
    team.git("rm", "-qr", "plugins")
    team.commit()
    assert "has no skill named ship" in user.run("skills", "update", code=1).out
    assert user.is_clean()


def test_an_unedited_copy_survives_a_forced_push(user, team, home):
    team.edit(UPSTREAM, "First", "1st")
    team.git("commit", "-qa", "--amend", "-m", "Rewritten")
    team.git("reflog", "expire", "--expire=now", "--all")
    team.git("gc", "-q", "--prune=now")
    remove_tree(home / "rulekeep/cache")
    user.run("skills", "update")
    assert user.read(SKILL) == team.read(UPSTREAM)


@pytest.mark.parametrize(
    ("choice", "kept"), [("local", ["Mine"]), ("library", ["Theirs"]), ("both", ["Mine", "Theirs"])]
)
def test_an_update_that_clashes_waits_for_resolve(user, team, state, choice, kept):
    user.edit(SKILL, "First", "Mine")
    user.commit()
    publish(team, "First step.\n\nSecond", "Theirs step.\n\n2nd")
    user.run("skills", "update", code=1)
    assert user.is_clean() and state(user) == "conflict"
    flags = {"local": ["--prefer", SKILL], "library": ["--prefer", team.root.as_uri()], "both": ["--keep-both"]}
    user.run("resolve", *flags[choice])
    assert [word for word in ("Mine", "Theirs") if word in user.read(SKILL)] == kept
    assert "2nd" in user.read(SKILL) and pin(user)["revision"] == team.git("rev-parse", "HEAD").strip()


def test_a_deleted_copy_comes_back_at_its_pinned_commit(user, team):
    publish(team, "First", "1st")
    shutil.rmtree(user / FOLDER)
    user.run("skills", "update", code=1)
    user.run("skills", "add", "ship")
    assert user.is_clean()


def test_add_fetches_from_no_address_that_only_a_cloned_lock_names(user, clone, monkeypatch, tmp_path):
    monkeypatch.setenv("RULEKEEP_HOME", str(tmp_path / "another machine"))
    clone(user).run("skills", "add", "ship", code=1)
    assert not (tmp_path / "another machine/cache").exists()


def test_a_link_to_a_git_library_moves_on_update_and_stays_out_of_git(repo, team):
    repo.run("skills", "add", "ship", "--from", team.root.as_uri(), "--link")
    publish(team, "First", "1st")
    assert "First" in repo.read(SKILL)
    repo.run("skills", "update")
    assert "1st" in repo.read(SKILL) and repo.is_clean()
    repo.run("skills", "remove", "ship")
    assert repo.files() == {}


def test_polling_reports_an_update_and_being_offline_changes_nothing(user, team, state):
    poll_libraries()
    assert shared_notes(str(user.root)) == []
    publish(team, "First", "1st")
    poll_libraries()
    team.root.rename(away := team.root.with_name("away"))
    poll_libraries()
    assert shared_notes(str(user.root)) == ["skill ship has an update in its library; run `rulekeep skills update`"]
    assert user.is_clean() and state(user) == "behind"
    away.rename(team.root)
    user.run("skills", "update")
    assert shared_notes(str(user.root)) == []


def test_polling_follows_no_address_that_a_pull_put_into_the_lock(user, team, clone, home):
    user.edit("rulekeep.lock", team.root.as_uri(), clone(team, "elsewhere").root.as_uri())
    poll_libraries()
    assert len(list((home / "rulekeep/cache/libraries").iterdir())) == 1


@needs_shell
def test_git_asks_nobody_for_a_password_and_a_token_is_not_shown(repo, monkeypatch, tmp_path):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="skills"')
            self.end_headers()

        def log_message(self, *args):
            pass

    (asker := tmp_path / "ask").write_text(f"#!/bin/sh\ntouch '{tmp_path}/asked'\n")
    asker.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            result = repo.run(
                "skills", "add", "ship", "--from", f"http://t0ken@127.0.0.1:{server.server_port}/s", code=2
            )
        finally:
            server.shutdown()
    assert "cannot be fetched" in result.err and "t0ken" not in result.text
    assert not (tmp_path / "asked").exists()
