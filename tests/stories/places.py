"""Where a story plays: a checkout with its mirrors, or two repos that share items. Each run of rulekeep is judged."""

import os
import re
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from harness import Repo

from stories import product
from stories.ledger import Fault, Ledger, appeared, counted, forbid, held, placed, scopes
from stories.pages import ROOT_FILES, facts_in

_MOST_ANSWERS = 8
_HUMAN_PAUSE_SECONDS = 0.06


@dataclass
class Buffer:
    """A file as an editor read it."""

    text: str
    is_plain: bool = True  # only rulekeep has touched the file since
    from_git: set = field(default_factory=set)  # the facts that git gave the file since


class Entry(NamedTuple):
    id: str
    cleared: set  # the facts that it took away, and did not move
    caught_up: set  # those that it gave to a stale save, which may be a person's rewrite once it is undone


def read_tree(root, tops):
    """The text of each file, as a client reads it: through links."""
    found = {}
    for top in tops:
        below = (
            f"{folder}/{name}" for folder, _, names in os.walk(f"{root}/{top}", followlinks=True) for name in names
        )
        for path in [f"{root}/{top}", *sorted(below)]:
            if os.path.isfile(path):
                with open(path, encoding="utf-8") as file:
                    found[path.removeprefix(f"{root}/")] = file.read()
    return found


def _indexed(files):
    """The rules and skills that Codex is told to read."""
    return set(re.findall(r"\.claude/[^`]+", files.get("AGENTS.md", "")))


def pause():
    """People are slower than the file system's clock. A save in the instant of git's work passes for a part of it."""
    time.sleep(_HUMAN_PAUSE_SECONDS)


def below(files, *prefixes):
    return {path: text for path, text in files.items() if path.startswith(prefixes)}


class Place:
    """Copies that rulekeep keeps in step. A subclass says which files they are, and who reads which."""

    def __init__(self, story, root, tops):
        self.story, self.root, self.tops = story, root, tops
        self.ledger = Ledger()
        self.files = {}
        self.buffers = {}
        self.arrived = defaultdict(set)  # what rulekeep put into each file since the last commit
        self.saves = defaultdict(list)  # what each save of a file removed, since the last run that went through
        self.texts = set()  # all that any file has held
        self.retyped = set()  # files that were saved with such a text, which git may have too
        self.restored = defaultdict(set)  # what `git restore` changed in each file, unseen by rulekeep
        self.unspread = set()  # what an undo or a restore changed in some copies, since the last sync
        self.without_base = set()  # uncommitted facts that git took from one copy, since the last sync
        self.returning = set()  # what the undo that is running gives back
        self.is_plain = False  # since the last sync, people have only saved files
        self.is_settled = False  # nothing has happened since the last sync
        self.look()

    def look(self):
        before, self.files = self.files, read_tree(self.root, self.tops)
        self.texts.update(self.files.values())
        return before

    def say(self, text):
        self.story.log.append(f"{self.root.name}: {text}")

    def editable(self):
        return [path for path in self.files if os.path.realpath(self.root / path) == str(self.root / path)]

    def write(self, path, text):
        """None deletes it."""
        if text in self.texts:
            self.retyped.add(path)
            pause()
        if text is None:
            (self.root / path).unlink()
        else:
            Repo(self.root).write(path, text)
        self.buffers.pop(path, None)
        self.is_settled = False
        self.look()

    def save(self, path, text, what):
        old, new = set(facts_in(self.files.get(path, ""))), set(facts_in(text or ""))
        changes = [*(f"-{fact}" for fact in sorted(old - new)), *(f"+{fact}" for fact in sorted(new - old))]
        self.say(f"{what} {path}: {', '.join(changes)}")
        self.ledger.loose |= self.exempt()
        self.note_edit(old - new, new - old)
        self.ledger.doubt((old - new) & self.without_base)  # a third copy may seem to have added it
        self.saves[path].append(old - new)
        self.write(path, text)

    def note_edit(self, removed, added):
        self.ledger.edit(removed, added)
        if len(removed) == len(added) == 1 and min(removed).tag != min(added).tag:
            self.story.forebears[min(added).tag] = min(removed).tag

    def follow_moves(self, before):
        """A rewording may follow its line to where another copy has moved it, or an undo moves it back."""
        present = held(self.files)
        for fact in self.ledger.alive - present:
            for moved in held(before) | self.returning:
                followed = moved._replace(tag=fact.tag)
                if followed in present and moved.tag in self.story.lineage(fact.tag)[1:]:
                    self.ledger.alive = self.ledger.alive - {fact} | {followed}
                    self.ledger.doubt({moved})

    def unsettle(self):
        self.is_plain = self.is_settled = False

    def git(self, *args, repo=None):
        """Returns whether it succeeded."""
        repo = repo or self.repo
        self.story.log.append(f"{repo.root.name}: git {' '.join(args)}")
        for path, saves in self.saves.items():
            # Once git has been at the file, deleting what had just arrived looks like `git restore`.
            if args[0] != "commit" or path in self.retyped:
                self.ledger.doubt(set().union(*saves) & self.arrived[path])
            if path in self.retyped:  # and so does saving the file as it was committed
                self.ledger.doubt(set().union(*saves) - self.ledger.alive)
            if self.restored[path]:  # the last trace of a restore before the save is gone
                self.ledger.doubt(self.restored[path] | (self.arrived[path] - set(facts_in(self.files.get(path, "")))))
        if args[0] == "commit":
            self.arrived.clear()
        done = subprocess.run(["git", *args], cwd=repo.root, capture_output=True)
        for buffer in self.buffers.values():
            buffer.is_plain = False
        if (before := self.look()) != self.files:
            self.unsettle()
            for path, fact in placed(self.files) - placed(before):
                if path in self.buffers:
                    self.buffers[path].from_git.add(fact)
            for path, fact in placed(before) ^ placed(self.files) if args[0] in ("restore", "clean") else ():
                self.restored[path].add(fact)
        return done.returncode == 0

    def doubt_what_looks_stale(self):
        """Deleting a line that has just arrived, and changing more, gives the very bytes of a stale buffer."""
        for path, saves in self.saves.items():
            removed = set().union(*saves)
            if len(saves) > 1 or len(removed) > 1:
                self.ledger.doubt(removed & self.arrived[path])

    def watch(self, action, moves_text=False):
        """Let rulekeep act. Whatever it does, it loses nothing, spreads no marker, and keeps each scope."""
        self.doubt_what_looks_stale()
        result = action()
        before = self.look()
        self.restored.clear()
        if before == self.files:
            return result
        self.follow_moves(before)
        for path, text in self.files.items():
            self.arrived[path] |= set(facts_in(text)) - set(facts_in(before.get(path, "")))
            if "<<<<<<<" in text and "<<<<<<<" not in before.get(path, ""):
                raise Fault("conflict markers spread", path)
        self.ledger.check_nothing_lost(before, self.files)
        if not moves_text:
            forbid("silent", _indexed(before) & self.files.keys() - _indexed(self.files), "has left the index")
            known = {(fact.section, scope) for fact, scope in scopes(before)}
            moved = {fact for fact, scope in scopes(self.files) if (fact.section, scope) not in known}
            forbid("scope changed", moved & self.ledger.alive & held(before))
        return result

    def run(self, *command, repo=None, moves_text=False):
        """Returns the command's JSON."""
        self.say(f"rulekeep {' '.join(command)}")
        result = self.watch(lambda: (repo or self.repo).run(*command, "--json", code=None), moves_text)
        if result.code == 2 and not moves_text:
            raise Fault("error", result.text)
        report = result.json
        for problem in report.get("problems", []):
            self.say(f"  asks: {' and '.join(problem['paths'])} {problem['message']}")
        return report

    def sync(self):
        """Sync, answer each question, and judge the result."""
        before = self.files
        problems = self.run(*self.sync_command)["problems"]
        if self.is_settled and before != self.files:
            raise Fault("does not settle", "a second sync changed files")
        if problems:
            self.story.questions += 1
            if self.is_plain and len(self.saves) <= 1:
                raise Fault("needless question", "only one file was edited")
        for _ in range(_MOST_ANSWERS):
            if not problems:
                break
            self.answer(problems)
            answered, problems = problems, self.run(*self.sync_command)["problems"]
            if problems == answered:
                break
        if problems:
            raise Fault("no answer settles it", problems[0]["message"])
        views = self.views()
        self.ledger.check_in_step(views, self.exempt())
        self.ledger.settle(views)
        for since_the_last_sync in (self.saves, self.retyped, self.unspread, self.without_base):
            since_the_last_sync.clear()
        self.is_plain = self.is_settled = True

    def settle(self):
        if not self.is_settled:
            self.sync()

    def answer(self, problems):
        """Mostly keep both sides. What was deleted on one side may then stay, and a line may stand in two forms."""
        commands = [tuple(choice["command"]) for choice in problems[0]["choices"]]
        if not commands:
            raise Fault("question without choices", problems[0]["message"])
        sides = [command for command in commands if "--prefer" in command and command[-1] in self.files]
        command = next((command for command in commands if "--keep-both" in command), commands[0])
        if sides and self.story.random.random() < 0.3:
            command = self.story.random.choice(sides)
        disputed = held(self.disputed(problems))
        self.ledger.doubt(held(self.files) - self.ledger.alive)
        self.ledger.loose |= disputed
        if "--prefer" in command:
            self.ledger.doubt(disputed - set(facts_in(self.files.get(command[-1], ""))))
        for repo in self.repos:
            self.run(*command, repo=repo, moves_text=True)

    def serve(self, quiet_seconds=0):
        """One run of the service. Plain edits must spread at once; what git left may wait for a sync."""
        self.say(f"the service runs{'' if quiet_seconds else ', and tidies'}")
        if self.watch(lambda: self.run_service(quiet_seconds)):
            self.sync()
        elif self.is_plain:
            self.ledger.check_in_step(self.views(), self.exempt() | self.untidy())
            self.ledger.alive |= self.ledger.unsure & held(self.files) - self.untidy()
            self.saves.clear()

    def exempt(self):
        """The facts of which only their survival can be asked."""
        return set()

    def untidy(self):
        """The facts that the service has spread, and may leave where they were typed."""
        return set()


class Checkout(Place):
    sync_command = ("sync",)

    def __init__(self, story, repo):
        self.repo, self.repos = repo, [repo]
        self.branch = "main"
        self.entries = []  # each command that can be undone
        super().__init__(story, repo.root, [*ROOT_FILES, ".claude", ".cursor", ".agents"])

    def has_stub(self):
        return "@AGENTS.md" in self.files.get("CLAUDE.md", "")

    def views(self):
        imported = ["AGENTS.md"] if self.has_stub() else []
        return {
            "Claude": below(self.files, "CLAUDE.md", *imported, ".claude/rules/", ".claude/skills/"),
            "Cursor": below(self.files, ".cursorrules", ".cursor/", ".agents/"),
            "Codex": below(self.files, "AGENTS.md", ".claude/rules/", ".agents/"),
        }

    def untidy(self):
        return set(facts_in(self.files["CLAUDE.md"])) if self.has_stub() else set()

    def exempt(self):
        return self.untidy() if self.ledger.own_stub else set()

    def disputed(self, problems):
        paths = {path for problem in problems for path in problem["paths"]}
        twins = {path for path in self.files if _item_of(path) in map(_item_of, paths)}
        return below(self.files, *paths, *twins)

    def run_service(self, quiet_seconds):
        return product.serve_repo(self.root, quiet_seconds)

    def run(self, *command, **options):
        before = self.files
        report = super().run(*command, **options)
        if report.get("entry") and command[0] != "undo":
            came, went = appeared(before, self.files), appeared(self.files, before)
            self.entries.append(Entry(report["entry"], went - came, came if "older buffer" in str(report) else set()))
        return report

    def undo(self, entry):
        self.returning = entry.cleared
        self.run("undo", entry.id, moves_text=True)
        self.returning = set()

    def revision(self, name="HEAD"):
        return self.repo.git("rev-parse", name).strip()

    def is_tracked(self, path):
        return bool(self.repo.git("ls-files", path))

    def commit(self):
        """Commit all, and record what someone who has only the history can know. Returns that record."""
        self.repo.git("add", "--all")
        if not self.git("commit", "-qm", f"Step {len(self.story.log)}"):
            self.story.log.pop()
            return self.story.commits[self.revision()]
        self.ledger.own_stub = bool(self.untidy()) or (self.ledger.own_stub and not self.is_settled)
        if self.is_settled:
            self.ledger.agreed = placed(self.files)
        # A line that came and was deleted between two commits looks like an addition to the copy that still has it.
        self.ledger.doubt({fact for _, fact in placed(self.files) - self.ledger.agreed} - self.ledger.alive)
        self.ledger.loose |= self.without_ancestor()
        return self.record()

    def without_ancestor(self):
        """New files and sections whose copies differ. A list or a block may be kept there in both its forms."""
        views = [held(files) for files in self.views().values()]
        differing = {fact.section for fact in set.union(*views) - set.intersection(*views)}
        known = {(path, fact.section) for path, fact in self.ledger.agreed}
        new = {(path, fact) for path, fact in placed(self.files) if (path, fact.section) not in known}
        items = {_item_of(path) for path, fact in new if fact.section in differing}
        return {fact for path, fact in new if _item_of(path) in items}

    def record(self):
        self.story.commits[self.revision()] = recorded = self.ledger.copy()
        recorded.doubt(self.unspread)  # history shows it as a person's edit, or not at all
        return recorded

    def arrive(self, ledger):
        """Git has replaced the whole tree with one of which this is known."""
        self.ledger = ledger.copy()
        self.ledger.doubt(set().union(*self.restored.values()) - ledger.alive)  # these may count as put back
        self.saves.clear()
        self.unsettle()

    def accept_doubles(self):
        for files in self.views().values():
            self.ledger.loose |= {fact for fact, count in counted(files).items() if count > 1}


def _item_of(path):
    return "root" if path in ROOT_FILES else path.split("/", 1)[-1].split(".")[0]


class Sharers(Place):
    """Two repos that share items. Paths begin with the repo's name."""

    def __init__(self, story, repos, paths, sync_command):
        self.repo, self.repos, self.sync_command = repos[0], repos, sync_command
        super().__init__(story, self.repo.root.parent, [f"{repo.root.name}/{path}" for repo in repos for path in paths])

    def views(self):
        return {repo.root.name: below(self.files, f"{repo.root.name}/") for repo in self.repos}

    def disputed(self, problems):
        return self.files

    def run_service(self, quiet_seconds):
        return product.serve_shared()

    def write(self, path, text):
        super().write(path, text)
        if path in self.retyped:  # it may be as committed again, and the service leaves finished work clean
            self.unsettle()

    def commit(self):
        if self.saves:  # the service leaves finished work clean, so what it lacks waits for a sync
            self.unsettle()
        for repo in self.repos:
            repo.git("add", "--all")
            self.git("commit", "-qm", "Change", "--allow-empty", repo=repo)
