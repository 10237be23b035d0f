"""`migrate --agent`: what is sent, the wait, and where the answer is kept. All of it goes to standard error."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rulekeep.cli.terminal import count, say, waiting
from rulekeep.commands.agent import Agent, ask_agent, prompt_for
from rulekeep.commands.migrate import Proposal, save_plan
from rulekeep.text.tokens import estimate_tokens

_SHOWN_ERRORS = 5


def consult(agent: Agent, proposal: Proposal) -> Proposal:
    prompt = prompt_for(proposal)
    paths = " and ".join(document.path for document in proposal.workspace.documents)
    what = f"the text of {paths}, names of the repo's files, folders and skills, and rulekeep's own proposal"
    say(f"Sending to {agent.name}: {what} (about {count(estimate_tokens(prompt), 'token')}).", stream=sys.stderr)
    with waiting(f"Waiting for its answer, {agent.seconds:,} s at most. Ctrl-C stops it."):
        return ask_agent(agent, prompt, proposal, _say_retry)


def say_not_asked(agent: Agent, reason: str) -> None:
    say(f"Nothing is sent to {agent.name}: {reason}.", stream=sys.stderr)


@contextmanager
def kept_answer(proposal: Proposal, *, is_wanted: bool) -> Iterator[str | None]:
    """Keeps the answer as a plan file if that is wanted, or if the run stops: asking again costs, and may differ."""
    path = _saved(proposal) if is_wanted else None
    try:
        yield path
    except BaseException:
        path = path or _saved(proposal)
        raise
    finally:
        if path:
            say(f"To use this answer without asking again: rulekeep migrate --plan {path}", stream=sys.stderr)


def _saved(proposal: Proposal) -> str:
    descriptor, path = tempfile.mkstemp(prefix="rulekeep-plan-", suffix=".toml")
    os.close(descriptor)
    save_plan(path, proposal)
    return path


def _say_retry(errors: Sequence[str]) -> None:
    say("Its answer cannot be used, so it is asked once more:", stream=sys.stderr)
    for error in errors[:_SHOWN_ERRORS]:
        say("  ", error, stream=sys.stderr)
