"""Git is not an edit."""

import subprocess
import time

from harness import Repo
from service.running import API_RULE, SHOP, soon, status_of, watched

from rulekeep.service.control import service_report


def with_drifted_branch(repo):
    watched(repo, "--link", "copy")
    repo.git("checkout", "-qb", "topic")
    repo.append("AGENTS.md", "- From the branch.\n")
    repo.commit()
    repo.git("checkout", "-q", "main")


def test_drift_from_git_is_shown_and_not_spread(repo, serve, notices):
    with_drifted_branch(repo)
    serve("--quiet-seconds", 0.1)
    for command in (("checkout", "-q", "topic"), ("checkout", "-q", "main"), ("merge", "-q", "topic")):
        repo.git(*command)
        time.sleep(0.6)
        assert repo.is_clean()
    assert status_of(repo)["state"] == "drift"
    assert not notices()


def test_nothing_is_written_during_a_merge_and_an_edit_spreads_after_it(repo, serve):
    watched(repo, "--link", "copy")
    repo.git("checkout", "-qb", "topic")
    repo.write("code.py", "theirs\n")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write("code.py", "ours\n")
    repo.commit()
    serve()
    assert subprocess.run(["git", "merge", "topic"], cwd=repo.root, capture_output=True).returncode == 1
    repo.append("AGENTS.md", "- Meanwhile.\n")
    time.sleep(0.8)
    assert repo.read("CLAUDE.md") == SHOP
    assert status_of(repo)["state"] == "waiting"
    repo.git("add", "code.py")
    repo.git("commit", "-qm", "Merge")
    soon(lambda: "Meanwhile" in repo.read("CLAUDE.md"))


def test_an_edit_that_is_committed_at_once_still_spreads(repo, serve):
    watched(repo, "--link", "copy")
    repo.append("CLAUDE.md", "- Quick.\n")
    repo.commit()
    serve()
    soon(lambda: "Quick" in repo.read("AGENTS.md"))


def test_a_new_worktree_is_kept_on_its_own(repo, serve, tmp_path):
    watched(repo)
    serve()
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    tree = Repo((tmp_path / "tree").resolve())
    tree.append("CLAUDE.md", "\n- Written before the service has looked.\n")
    soon(lambda: "has looked" in tree.read("AGENTS.md"))
    assert repo.is_clean()
    assert status_of(tree)["worktree_of"] == str(repo.root)
    repo.git("worktree", "remove", "--force", str(tree.root))
    assert len(repo.run("status", "--json").json["repos"]) == 1


def test_a_repo_cannot_claim_another_folder_as_its_worktree(repo, make_repo):
    other = make_repo("other")
    watched(repo).write(".git/worktrees/x/gitdir", f"{other.root}/.git\n")
    assert [each["path"] for each in repo.run("status", "--json").json["repos"]] == [str(repo.root)]


def test_a_save_to_a_root_file_neither_spreads_nor_hides_drift_among_the_rules(repo, serve):
    repo.write(".claude/rules/api.md", API_RULE)
    watched(repo).git("checkout", "-qb", "topic")
    repo.append(".claude/rules/api.md", "- From the branch.\n")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "topic")
    serve()
    soon(lambda: service_report().syncs)
    repo.append("CLAUDE.md", "\n- Run the linter.\n")
    soon(lambda: "linter" in repo.read("AGENTS.md") and service_report().syncs > 1)
    assert "From the branch" not in repo.read(".cursor/rules/api.mdc")
    assert ".cursor/rules/api.mdc" in status_of(repo)["messages"][0]
