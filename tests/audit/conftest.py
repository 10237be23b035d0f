import pytest

from rulekeep.repo import surroundings


@pytest.fixture(autouse=True)
def managed(tmp_path, monkeypatch):
    """The administrator's folder and the client's variables are the test's own, not this machine's."""
    folder = tmp_path / "managed"
    monkeypatch.setattr(surroundings, "MANAGED_FOLDER", str(folder))
    for name in ("ENABLE_TOOL_SEARCH", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def app(repo):
    """A small repo with nothing wrong."""
    repo.write("AGENTS.md", "# Bakery\n\n- Knead for ten minutes.\n")
    repo.write("CLAUDE.md", "@AGENTS.md\n")
    repo.write("src/oven.py", "x")
    return repo


@pytest.fixture
def found(repo):
    """The findings of `check`, as (code, path, line), less the advice to sync for the first time."""

    def run():
        result = repo.run("check", "--json", code=None)
        findings = result.json["findings"]
        assert result.code == any(each["severity"] == "error" for each in findings), result.text
        return [(each["code"], each["path"], each["line"]) for each in findings if each["code"] != "not-synced"]

    return run
