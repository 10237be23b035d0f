"""What rulekeep remembers after an undo, so that no later run takes the undo for an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulekeep.disk.git.head import read_head
from rulekeep.disk.git.origins import is_staged
from rulekeep.disk.read import read_repo
from rulekeep.errors import Refusal
from rulekeep.model.entries import File, digest
from rulekeep.model.index import without_index
from rulekeep.model.memory import EARLIER_VERSIONS, Base, Memory
from rulekeep.model.plan import Change
from rulekeep.reconcile.ancestors import in_order
from rulekeep.store.branches import positions
from rulekeep.store.journal import BaseChange, JournalEntry
from rulekeep.store.memory import load_memory
from rulekeep.sync.unattended import distrust_replaced
from rulekeep.text.merge import merge3


def memory_after_undo(root: str, entry: JournalEntry, changes: Sequence[Change]) -> Memory:
    """Still with the bases that the entry left."""
    memory = _left_alone(_up_to_head(load_memory(root), root), root, changes)
    return _with_history_rewound(memory, root, entry) if root == entry.summary.roots[0] else memory


def restored_bases(
    entry: JournalEntry, memories: Mapping[str, Memory], changes: Sequence[Change]
) -> dict[tuple[str, str], Base | None]:
    """If git has taken a file that the entry paired, the pair that it replaced is not known again either."""
    current = {base: memories.get(base.root, Memory()).bases.get(base.path) for base in entry.bases}
    is_distrusted = any(base.after and base.after.partner and not now for base, now in current.items())
    return {
        (base.root, base.path): None if is_distrusted and not base.after else _restored_base(base, now, changes)
        for base, now in current.items()
    }


def _restored_base(base: BaseChange, current: Base | None, changes: Sequence[Change]) -> Base | None:
    """The base without the entry's change to it. What later runs gave to both copies stays in it."""
    before, after = base.before, base.after
    if not (before and after and after.text):
        return before
    if current and current.text != after.text and not (merged := merge3(after.text, current.text, before.text)).clashes:
        before = replace(before, text=merged.text)
    path = before.partner if before.form == "symlink" else base.path
    file = next((change.after for change in changes if (change.root, change.path) == (base.root, path)), None)
    if file is None:  # the undo leaves this file as later runs made it
        return replace(before, earlier=current.earlier) if current and current.text != after.text else before
    had_no_edit = isinstance(file, File) and in_order(without_index(file.text or "")) == in_order(before.text)
    # Where moved text comes back, an editor may still hold the file without it.
    held = dict.fromkeys([*before.earlier, *(current or after).earlier, (current or after).text])
    earlier = tuple(text for text in held if text != before.text)[-EARLIER_VERSIONS:]
    return replace(before, earlier=earlier) if had_no_edit else before


def _up_to_head(memory: Memory, root: str) -> Memory:
    """The memory with git's steps taken in, or a commit from before the undo would pass for an edit after it."""
    last, checkout = memory.sighting, read_head(root)
    if not (last and last.head) or (last.head, last.reflog_size) == (checkout.head, checkout.reflog_size):
        return memory
    found = read_repo(root, memory).snapshot
    # Without its commit, an edit would look like the work of `git restore`, and a deletion like that of `git clean`.
    edits = {path: found.entry(path) for path in found.edited - found.in_doubt}
    committed = {
        path: digest(entry)
        for path, entry in edits.items()
        if (is_staged(root, path, entry) if entry else path not in found.checkout.tracked)
    }
    digests = {path: seen for path, seen in {**last.digests, **committed}.items() if seen}
    sighting = replace(last, digests=digests, head=checkout.head, reflog_size=checkout.reflog_size)
    return replace(found.after(distrust_replaced(found)).memory, sighting=sighting)


def _with_history_rewound(memory: Memory, root: str, entry: JournalEntry) -> Memory:
    """If the entry's result was committed, history would take the undo for a person's deletion."""
    _, head = positions(root).get(entry.summary.id, ("", None))
    if head is None or head == read_head(root).head:
        return memory
    of_pairs = (base for base in entry.bases if not (base.after and base.after.form == "source"))
    synced = [base.path for base in of_pairs if base.root == root]
    _refuse_after_a_restore(root, synced, entry)
    return replace(memory, history_ends={**memory.history_ends, **dict.fromkeys(synced, head)})


def _refuse_after_a_restore(root: str, paths: Sequence[str], entry: JournalEntry) -> None:
    """The next run could not tell that it came before the undo, and would spread the undo as an edit."""
    memory = load_memory(root)
    if not (memory.sighting and memory.sighting.head == read_head(root).head):
        return
    if restored := sorted(read_repo(root, memory).snapshot.from_git.intersection(paths)):
        cause = f"was restored by git since the last run, so undoing `{entry.summary.command}` could pass for an edit"
        raise Refusal(restored[0], cause, f"Run `rulekeep sync`, then `rulekeep undo {entry.summary.id}`.")


def _left_alone(memory: Memory, root: str, changes: Sequence[Change]) -> Memory:
    """The restored files count as seen, so the service takes them for no edit."""
    if memory.sighting is None:
        return memory
    digests = {
        **memory.sighting.digests,
        **{change.path: digest(change.after) for change in changes if change.root == root},
    }
    sighting = replace(memory.sighting, digests={path: seen for path, seen in digests.items() if seen})
    return replace(memory, sighting=sighting, untidy=frozenset())
