"""The README's example, whose sections are all short."""

import shutil
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def test_short_sections_move_when_the_case_is_clear(repo):
    shutil.copytree(PROJECT / "examples/shop", repo.root, dirs_exist_ok=True)
    result = repo.run("migrate", "--json").json
    moves = {each["title"]: (each["to"], each["paths"]) for each in result["moves"]}
    assert moves["Writing tests"] == ("rule", ["tests/**"])
    assert moves["Database migrations"] == ("rule", ["db/**"])
    assert moves["Restoring a backup"][0] == "skill"
    assert not {"Commands", "Ground rules"} & moves.keys()
    lines = f"{result['before']['lines']} → {result['after']['lines']} lines"
    assert lines in (PROJECT / "README.md").read_text(encoding="utf-8")
