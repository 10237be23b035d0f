"""Which parts move: every clear case, likely ones until the file fits with room to spare, and risky ones never."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from rulekeep.loading.imports import imported_paths, with_imports
from rulekeep.migrate.decisions import Decision
from rulekeep.migrate.judge.grouping import assign_files, file_keys
from rulekeep.migrate.judge.judgement import CLEAR, SURE, TOO_RISKY, Judge, Verdict
from rulekeep.migrate.workspace import Workspace, loaded_size
from rulekeep.migrate.write.carry_out import carry_out, moved_blocks
from rulekeep.migrate.write.earlier_moves import earlier_moves
from rulekeep.model.settings import Budget
from rulekeep.model.size import Size, size_of
from rulekeep.model.tree import folder_of

# In tokens. A new file costs a line in the index, and a skill its description as well.
SMALLEST_FILE = {"rule": 90, "skill": 120}
# What is left free, so that the next added line does not put the file over again. At most this share of a budget.
HEADROOM = Size(3, 60)
HEADROOM_SHARE = 0.03
# Up to this risk, a part stays only for want of evidence, and a better judge might well move it.
OPEN_QUESTION = 0.85
_INDEX = Size(5, 25)  # its frame
_ROOM = "there is room for it"


class Candidate(NamedTuple):
    verdict: Verdict
    saving: Size


def select(judge: Judge, budget: Budget) -> list[Decision]:
    """A decision for every part, in the files' order."""
    workspace = judge.workspace
    candidates = [_weighed(verdict, workspace) for top in workspace.tops for verdict in judge.verdicts(top)]
    movable = [candidate for candidate in candidates if candidate.verdict.place != "root"]
    again = earlier_moves((verdict.part for verdict, _ in candidates if not _is_fixed(verdict)), workspace)
    fresh = _worth_a_file([candidate for candidate in movable if candidate.verdict.part not in again], workspace)
    moving = [] if workspace.size.fits(budget) else _choose(fresh, list(again.values()), workspace, budget)
    moved, had_a_file = {decision.part: decision for decision in moving}, {verdict.part for verdict, _ in fresh}
    return [moved.get(verdict.part) or _staying(verdict, verdict.part in had_a_file) for verdict, _ in candidates]


def without_needless_risks(judge: Judge, decisions: Sequence[Decision], budget: Budget) -> list[Decision]:
    """Another judge's decisions, less the doubtful moves that the budget does not call for. The riskiest go first."""
    workspace, roomy = judge.workspace, _with_headroom(budget)
    moves = [decision for decision in decisions if decision.place != "root"]
    savings = {move: moved_blocks(move.part, move.globs, workspace).size(move.part.document) for move in moves}
    risks = {move: judge.assess(move.part).least_risk + move.is_unsure for move in moves}
    size = _size_after(decisions, workspace)
    for move in sorted(moves, key=risks.__getitem__, reverse=True):
        grown = Size(size.lines + savings[move].lines, size.tokens + savings[move].tokens)
        beside = [savings[other].tokens for other in moves if other.name == move.name and other is not move]
        tears_a_topic = beside and min(sum(beside), savings[move].tokens) < SMALLEST_FILE[move.place]
        if risks[move] >= TOO_RISKY and grown.fits(roomy) and not tears_a_topic:
            moves.remove(move)
            size = grown
    return [
        Decision(decision.part, "root", _ROOM) if decision in savings and decision not in moves else decision
        for decision in decisions
    ]


def _is_fixed(verdict: Verdict) -> bool:
    return verdict.place == "root" and verdict.risk == 1


def _weighed(verdict: Verdict, workspace: Workspace) -> Candidate:
    part, snapshot = verdict.part, workspace.snapshot
    if verdict.place == "root":
        return Candidate(verdict, Size(0, 0))
    moved = moved_blocks(part, [workspace.tree.written(glob) for glob in verdict.globs], workspace)
    saving = moved.size(part.document)
    # What would be left of it in the new file is no longer a whole.
    if size_of(*map(part.document.text_of, moved.hard)).tokens > saving.tokens or not moved.leaving:
        reason = "it is mostly hard rules" if moved.hard else "it is empty"
        return Candidate(Verdict(part, "root", reason), Size(0, 0))
    if verdict.place == "skill" and "@" in part.text:
        text = "".join(map(part.document.text_of, moved.leaving))
        imports = with_imports(snapshot, imported_paths(snapshot, text, folder_of(part.document.path)))
        extra = size_of(*imports.values())
        saving = Size(saving.lines + extra.lines, saving.tokens + extra.tokens)
    return Candidate(verdict, saving)


def _worth_a_file(candidates: list[Candidate], workspace: Workspace) -> list[Candidate]:
    """Those that, with the others for the same file, make more than a tiny one."""
    keys = file_keys([verdict for verdict, _ in candidates], workspace)
    savings: Counter[str] = Counter()
    for verdict, saving in candidates:
        savings[keys[verdict.part]] += max(saving.tokens, 8 * saving.lines)
    return [
        candidate
        for candidate in candidates
        if savings[keys[candidate.verdict.part]] >= SMALLEST_FILE[candidate.verdict.place]
    ]


def _choose(
    candidates: list[Candidate], settled: list[Decision], workspace: Workspace, budget: Budget
) -> list[Decision]:
    roomy = _with_headroom(budget)
    # Always-on rules count, but they are no reason for an unsure move: the files that can be cut may be small.
    others = workspace.size_of_rules
    lenient = Budget(roomy.lines + others.lines, roomy.tokens + others.tokens)
    waiting = sorted(candidates, key=lambda candidate: (-candidate.verdict.risk, candidate.saving.tokens))
    chosen: list[Candidate] = []
    size = Size(workspace.size.lines + _INDEX.lines, workspace.size.tokens + _INDEX.tokens)

    def is_due() -> bool:
        if not waiting:
            return False
        risk = waiting[-1].verdict.risk
        return risk < CLEAR or not size.fits(roomy if risk < SURE else lenient)

    while True:
        while is_due():
            chosen.append(waiting.pop())
            saving = chosen[-1].saving
            size = Size(size.lines - saving.lines, size.tokens - saving.tokens)
        decisions = settled + assign_files([verdict for verdict, _ in _worth_a_file(chosen, workspace)], workspace)
        if waiting:
            size = _size_after(decisions, workspace)
        if not is_due():
            return decisions


def _with_headroom(budget: Budget) -> Budget:
    return Budget(
        budget.lines - min(HEADROOM.lines, ceil(HEADROOM_SHARE * budget.lines)),
        budget.tokens - min(HEADROOM.tokens, ceil(HEADROOM_SHARE * budget.tokens)),
    )


def _size_after(decisions: Sequence[Decision], workspace: Workspace) -> Size:
    plan, _ = carry_out(decisions, workspace.sketch)
    after = workspace.sketch.snapshot.after(plan)
    # Other clients send the comments that Claude Code drops, and the file should fit for them too.
    size, main = loaded_size(after, workspace.base), size_of(after.text(workspace.main) or "")
    return Size(max(size.lines, main.lines), max(size.tokens, main.tokens))


def _staying(verdict: Verdict, had_a_file: bool) -> Decision:
    if verdict.place == "root":
        return Decision(verdict.part, "root", verdict.reason, is_unsure=verdict.risk < OPEN_QUESTION)
    is_short = not had_a_file or verdict.part.size.tokens < SMALLEST_FILE[verdict.place]
    return Decision(verdict.part, "root", "it is too short to be worth a file" if is_short else _ROOM)
