"""When does an agent need each part: in every task, for certain files, or now and then?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rulekeep.migrate import vocabulary
from rulekeep.migrate.evidence import Evidence
from rulekeep.migrate.mentions import MentionFinder
from rulekeep.migrate.parts import Part
from rulekeep.migrate.scopes import Scope, code_scope, find_scope
from rulekeep.migrate.subjects import TASKS, Task
from rulekeep.migrate.words import Terms, words_of

Place = Literal["root", "rule", "skill"]

# Readiness orders the doubtful parts: the readiest leaves first. From CLEAR on, a part leaves in any case.
CLEAR = 3.0
BY_BASIS = {"declared": 3.2, "inferred": 1.4, "code": 0.9}
OCCASIONAL_TASK = 3.4
FREQUENT_TASK = 1.0
PROCEDURE = 1.8
REFERENCE = 0.3
FOR_EACH_DOUBLING = 0.6  # of the size, from USUAL_TOKENS: what every task needs is short
USUAL_TOKENS = 200
WIDELY_USEFUL = -1.4  # the repo's layout, its code style, pointers to further reading
EVERYDAY = -3.0  # a detail below commands or ground rules
MOSTLY_COMMANDS = -2.0
COMMAND_SHARE = 0.12
# Past this size, a section of commands or ground rules is judged by its subsections.
ESSENTIAL_TOKENS = 500
# A section is split if this share of it belongs elsewhere.
MIXED = 0.5


@dataclass(frozen=True)
class Verdict:
    part: Part
    place: Place
    reason: str
    readiness: float = 0.0
    scope: Scope | None = None  # for a skill, where the part could go instead if it is full of hard rules
    task: Task | None = None
    is_procedure: bool = False
    stands_alone: bool = False  # however short it is

    @property
    def is_clear(self) -> bool:
        return self.place != "root" and self.readiness >= CLEAR


@dataclass(frozen=True)
class _Above:
    """What a part inherits from the sections it stands in."""

    scope: Scope | None = None
    essential: str = ""
    widely_useful: bool = False


class Judge:
    def __init__(self, finder: MentionFinder, is_pinned: Callable[[Part], bool]) -> None:
        self.finder, self.is_pinned = finder, is_pinned
        self._evidence: dict[Part, Evidence] = {}

    def verdicts(self, top: Part) -> list[Verdict]:
        """One for each part that stays or goes as a whole, in the file's order."""
        return [verdict for verdict in self._judge(top, _Above()) if verdict.part.leaves]

    def evidence(self, part: Part) -> Evidence:
        return self._evidence.setdefault(part, Evidence(part, self.finder))

    def _judge(self, part: Part, above: _Above) -> Iterator[Verdict]:
        if self.is_pinned(part):
            yield Verdict(part, "root", "it is pinned")
            return
        if part.kind == "top":
            yield Verdict(part.introduction(), "root", "it says what the project is")
            for child in part.children:
                yield from self._judge(child, above)
            return
        evidence = self.evidence(part)
        whole = _verdict(evidence, above)
        if not part.children:
            yield whole
            return
        inner = _Above(
            whole.scope if whole.scope and whole.scope.basis == "declared" else None,
            _essential(evidence) or above.essential,
            _is_widely_useful(evidence),
        )
        pieces = [verdict for child in part.children for verdict in self._judge(child, inner)]
        if any(map(self.is_pinned, part.walk())) or self._is_mixed(whole, pieces):
            yield _verdict(self.evidence(part.introduction()), above)
            yield from pieces
        else:
            yield whole

    def _is_mixed(self, whole: Verdict, pieces: list[Verdict]) -> bool:
        part, evidence = whole.part, self.evidence(whole.part)
        if whole.place == "root":
            return part.size.tokens > ESSENTIAL_TOKENS or any(piece.is_clear for piece in pieces)
        has_subject = any(not _is_generic(word) for word in evidence.subject_words)
        if not has_subject and not whole.is_clear and part.children[0].kind == "section":
            return True
        elsewhere = [piece for piece in pieces if self._belongs_elsewhere(piece, whole)]
        return sum(piece.part.size.tokens for piece in elsewhere) >= MIXED * part.size.tokens

    def _belongs_elsewhere(self, piece: Verdict, whole: Verdict) -> bool:
        if piece.place == "skill":
            return piece.is_clear and piece.task is not whole.task and whole.task is None
        if piece.place == "root" or not piece.scope or piece.scope.basis != "declared":
            return False
        if whole.place == "skill" or not whole.scope:
            return whole.task is None
        covered = self.finder.tree.covered
        return whole.scope.basis != "declared" or covered(piece.scope.globs).isdisjoint(covered(whole.scope.globs))


def _verdict(evidence: Evidence, above: _Above) -> Verdict:
    part = evidence.part
    scope, task = find_scope(evidence, above.scope), task_of(evidence)
    is_declared = scope is not None and scope.basis == "declared"
    essential = _essential(evidence)
    if essential and not is_declared and not task:
        return Verdict(part, "root", essential)
    if (
        part.kind == "passage"
        and not is_declared
        and not evidence.is_procedure
        and not (scope and scope.basis != "code")
    ):
        return Verdict(part, "root", "nothing ties it to certain files or tasks")
    bias = FOR_EACH_DOUBLING * math.log2(max(1, part.size.tokens) / USUAL_TOKENS)
    bias += WIDELY_USEFUL * (not is_declared and (above.widely_useful or _is_widely_useful(evidence)))
    if task and not (task.frequent and is_declared):
        readiness = FREQUENT_TASK + bias if task.frequent else OCCASIONAL_TASK + max(0, bias)
        return Verdict(part, "skill", f"it is needed {task.trigger}", readiness, scope, task)
    is_commands = evidence.command_share >= COMMAND_SHARE
    bias += MOSTLY_COMMANDS * is_commands + EVERYDAY * bool(essential or above.essential)
    is_how_to = evidence.is_procedure or vocabulary.HOW_TO.found_in(evidence.heading)
    if scope and (is_declared or not (is_commands or (is_how_to and evidence.total_weight < 3))):
        floor = 0 if is_declared and not (is_commands or essential or above.essential) else -math.inf
        readiness = BY_BASIS[scope.basis] + max(floor, bias)
        return Verdict(part, "rule", scope.reason, readiness if is_declared else min(readiness, CLEAR - 0.01), scope)
    scope = scope or code_scope(evidence)
    if is_how_to:
        return Verdict(part, "skill", "it is a procedure", PROCEDURE + bias, scope, is_procedure=True)
    return Verdict(part, "skill", "it is reference material", min(REFERENCE + bias, CLEAR - 0.01), scope)


def task_of(evidence: Evidence) -> Task | None:
    """The task that the heading is about. One word of a longer heading needs steps or commands to back it."""
    for task in TASKS:
        if task.terms.found_in(evidence.heading):
            others = [
                word for word in evidence.subject_words if not (word in task.terms.words or task.terms.knows(word))
            ]
            if len(others) <= 1 or evidence.is_procedure or evidence.command_share >= COMMAND_SHARE / 2:
                return task
    return None


def _essential(evidence: Evidence) -> str:
    """Why every task needs it, or ""."""
    heading, words = evidence.heading, evidence.subject_words

    def is_about(terms: Terms) -> bool:
        others = [word for word in words if not (word in terms.words or _is_generic(word))]
        return terms.found_in(heading) and len(others) <= 1

    if is_about(vocabulary.VERSION_CONTROL) or is_about(vocabulary.GROUND_RULES):
        return "it holds repo-wide ground rules"
    if vocabulary.HARD_RULE.match(heading):
        return "it is a hard rule"
    if vocabulary.COMMANDS.found_in(heading) and evidence.command_share >= COMMAND_SHARE / 2:
        return "it lists everyday commands"
    if is_about(vocabulary.COMMANDS) and not evidence.total_weight and not evidence.is_procedure:
        return "it lists everyday commands"
    if is_about(vocabulary.IDENTITY) or words_of(heading)[:1] == ("what",):
        return "it says what the project is" if evidence.part.size.tokens <= 3 * ESSENTIAL_TOKENS else ""
    if heading and not words and not evidence.part.children and _RULES.found_in(heading):
        return "it holds repo-wide conventions" if not code_scope(evidence) else ""
    return ""


def _is_widely_useful(evidence: Evidence) -> bool:
    groups = (vocabulary.LAYOUT, vocabulary.CODE_STYLE, vocabulary.POINTERS)
    return any(terms.found_in(evidence.heading) for terms in groups) and all(map(_is_generic, evidence.subject_words))


def _is_generic(word: str) -> bool:
    return any(terms.knows(word) for terms in _GENERIC)


_RULES = Terms(
    "rule convention guideline standard instruction policy regla convencione regle regeln ルール 規約 规则 规范"
)
_GENERIC = (
    vocabulary.IDENTITY,
    vocabulary.COMMANDS,
    vocabulary.GROUND_RULES,
    vocabulary.VERSION_CONTROL,
    vocabulary.LAYOUT,
    vocabulary.CODE_STYLE,
    vocabulary.POINTERS,
)
