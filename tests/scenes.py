"""Repos in which one command has much to write, for the tests that interrupt or disturb it."""

from harness import filler

from rulekeep.text.lines import line_keys

SKILL = "---\nname: ship\ndescription: Ship. Use when asked.\n---\nFirst.\n\nSecond.\n\nThird.\n"
OVERSIZED = (
    "# Atlas\n\n- NEVER force-push.\n\n## Handlers\n\nThey live in `src/api/`.\n\n"
    + filler("Handler", 150)
    + "\n## Cutting a release\n\n1. Bump the version.\n2. Tag it.\n3. Publish.\n\n"
    + filler("Release", 150)
)


def drifted(make_repo):
    repo = make_repo("app")
    repo.write("CLAUDE.md", "# Atlas\n\n- From Claude.\n")
    repo.write(".cursorrules", "- Written for Cursor.\n")
    repo.write(".cursor/rules/web.mdc", "---\nglobs: src/web/**\n---\n- No default exports.\n")
    repo.write(".claude/skills/ship/SKILL.md", SKILL)
    repo.commit()
    return [repo], ["sync"]


def oversized(make_repo):
    repo = make_repo("app")
    repo.write("src/api/users.py")
    repo.write("src/web/app.ts")
    repo.write("CLAUDE.md", OVERSIZED)
    repo.commit()
    return [repo], ["migrate"]


def migrated(make_repo):
    repos, command = oversized(make_repo)
    repos[0].run(*command)
    return repos, ["undo"]


def shared_skill(make_repo):
    one, other = make_repo("app"), make_repo("other")
    one.write(".claude/skills/ship/SKILL.md", SKILL)
    one.run("skills", "share", "ship")
    other.run("skills", "add", "ship")
    one.edit(".claude/skills/ship/SKILL.md", "First.", "First.\nAdded in one.")
    other.append(".claude/skills/ship/SKILL.md", "Added in the other.\n")
    return [one, other], ["skills", "sync"]


SCENES = [drifted, oversized, migrated, shared_skill]


def state(repos):
    return [repo.files() for repo in repos]


def lines_in(repos):
    """Every line that a client could reach. Temporary files do not count."""
    files = [(path, content) for repo in repos for path, content in repo.files().items()]
    texts = (content.decode() for path, content in files if isinstance(content, bytes) and ".rulekeep-tmp" not in path)
    return {key for text in texts for key in line_keys(text)}
