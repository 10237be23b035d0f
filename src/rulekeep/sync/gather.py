"""The first half of syncing a group: taking what is new in each mirror into the source's text."""

import posixpath
from dataclasses import dataclass, field, replace

from rulekeep.model.drops import Drop, missing_lines
from rulekeep.model.entries import File
from rulekeep.model.index import without_index
from rulekeep.model.memory import Base, Form
from rulekeep.model.plan import Plan, chain, doubt
from rulekeep.model.snapshot import Revision, Snapshot
from rulekeep.model.version import TEXT, version_of
from rulekeep.model.wording import retitled
from rulekeep.reconcile.ancestors import agreed_text, with_seen_changes
from rulekeep.reconcile.conflicts import as_problem, excerpt
from rulekeep.reconcile.copies import NO_ANSWER, Answer, Copy, Reconciled, reconcile
from rulekeep.reconcile.stale import origin_of_save
from rulekeep.sync.different_documents import different_documents
from rulekeep.sync.group import Group
from rulekeep.sync.mirrors import Mirror, as_source_text, without_signpost
from rulekeep.sync.moved import forward_edits, moved_lines
from rulekeep.sync.options import SyncOptions
from rulekeep.sync.stubs import MARK, split_client_sections, split_stub
from rulekeep.text.diff import similarity
from rulekeep.text.lines import are_different_documents, join_lines, line_key, line_keys, split_lines, without_headings
from rulekeep.text.links import rebase
from rulekeep.text.union import union

# A file that stands where a link or a stub stood is an edit of the source if it keeps this share of its lines,
KEPT_SHARE = 1 / 3
# or rewords them and stays this similar. Otherwise it is new text, and deletes nothing.
SAME_TEXT = 0.6
_GATHERED = "the gathered text"


@dataclass(eq=False, repr=False)
class Gathering:
    """The source's text so far, and what was learned of each mirror on the way."""

    snapshot: Snapshot
    group: Group
    options: SyncOptions
    text: str
    holder: str  # the file whose text this is, for messages: the source, or the mirror that it was taken from
    plan: Plan = field(default_factory=Plan)
    givers: list[str] = field(default_factory=list)
    bases: dict[str, Base] = field(default_factory=dict)  # each mirror's, as of the text just taken from it
    stays: dict[str, str] = field(default_factory=dict)  # the text that an importing mirror keeps
    skipped: set[str] = field(default_factory=set)
    drops: list[Drop] = field(default_factory=list)

    def take_source_save(self, base: Base) -> Base:
        """Correct the source itself, if it was saved from a stale buffer. Returns its base as of that save."""
        saved, source = self.text, self.group.source
        if source in self.snapshot.planned:
            return base.given(saved)
        self.text = self._caught_up(source, base, saved)
        return base if saved == base.text else Base("source", saved)

    def take_text(self, mirror: Mirror, form: Form) -> None:
        """A mirror that holds a copy. `form` is what it will become."""
        base, text = mirror.base, mirror.text
        if form == "stub":
            self.stays[mirror.path], text = split_client_sections(text, mirror.member.client, self.text)
        if (rest := without_signpost(self.snapshot, self.group, mirror.real, text)) is not None and not base:
            self.drop("only pointed to another file", text, rest)
            text = rest
        saved = as_source_text(self.snapshot, self.group, mirror, text, self.text, base.text if base else "")
        self.bases[mirror.path] = Base(form, saved, self.group.source)
        if saved == self.text:
            if base and base.text == saved:
                self.bases[mirror.path] = replace(base, form=form, doubtful=False)
            return
        if not self.text.strip():
            self._become(mirror, saved)
        elif (ancestor := self._ancestor(mirror, saved)) is not None:
            if base and mirror.real in self.snapshot.planned:
                self.bases[mirror.path] = replace(base, form=form, doubtful=False).given(saved)
            elif base and saved == base.text:
                self.bases[mirror.path] = Base(form, saved, self.group.source, base.earlier)
            elif base and ancestor == base.text:
                saved = self._caught_up(mirror.path, base, saved)
            if mirror.path not in self.skipped:
                self._merge(mirror.path, ancestor, self._titled_like(ancestor, mirror, saved), mirror.real)
        elif self.options.unattended and not base:
            self.skipped.add(mirror.path)
            self.plan = self.plan.then(Plan(drift=frozenset([mirror.path])))
        else:
            self._join(mirror, saved)

    def take_additions(self, mirror: Mirror) -> None:
        """A mirror that imports the source. If it is a stub, what was added to it moves."""
        base, client = mirror.base, mirror.member.client
        stays, added = split_stub(self.snapshot, mirror.text, client, mirror.real, self.group.source)
        private = self.snapshot.is_ignored(mirror.real) != self.snapshot.is_ignored(self.group.source)
        if added and (private or not self._is_stub(mirror)):
            self.bases[mirror.path] = Base("own", partner=self.group.source)
            return
        self.bases[mirror.path] = fresh = Base("stub", base.text if base else "", self.group.source)
        spread = base.taken if base and not base.doubtful else ""
        if not added and not spread:
            return
        added = as_source_text(self.snapshot, self.group, mirror, added)
        self.stays[mirror.path] = stays
        self.drop(f"deleted or reworded in {self.group.source}", base.taken if base else "", self._found_text())
        moved = moved_lines(self.snapshot, self.group.folder)
        if base and spread:
            # Each save of the stub replaces the one before, so that what is taken back or half typed leaves no trace.
            # A line that the source has lost since, and that the stub has gained, is news all the same.
            news = line_keys(without_headings(added)) - line_keys(spread) - line_keys(self.text)
            before = join_lines(line for line in split_lines(base.source_before) if line_key(line) not in news)
            if added != spread:
                old, new = (union(before, text, moved, titled=False).text for text in (spread, added))
                self._merge(mirror.path, old, new, mirror.real)
        else:
            before = self.text
            joined = union(before, added, moved, titled=False)
            self._reconcile(mirror.path, before, joined.text, NO_ANSWER)
            self._say_near_duplicates(mirror.path, joined.near_duplicates)
        self.bases[mirror.path] = replace(fresh, taken=added, source_before=before) if added else fresh

    def join_remainder(self, remainder: str) -> None:
        self.text = union(self.text, remainder).text

    def drop(self, reason: str, old: str, new: str = "") -> None:
        self.drops.append(Drop(reason, missing_lines(old, new)))

    def revisions(self, *paths: str) -> tuple[Revision, ...]:
        if paths not in self.snapshot.history:
            self.plan = self.plan.then(Plan(wanted_history=frozenset([paths])))
        return self.snapshot.history.get(paths, ())

    def _is_stub(self, mirror: Mirror) -> bool:
        if MARK in mirror.text or mirror.base:
            return MARK in mirror.text or bool(mirror.base and mirror.base.form == "stub")
        committed = next(iter(self.revisions(mirror.real)), {}).get(mirror.real)
        old = (committed.text or "") if isinstance(committed, File) else ""
        parts = split_stub(self.snapshot, old, mirror.member.client, mirror.real, self.group.source)
        return bool(old.strip()) and not parts.moves

    def _ancestor(self, mirror: Mirror, saved: str) -> str | None:
        base = mirror.base if mirror.base and mirror.base.text else None
        ancestor = self._from_history(mirror, saved) if not base or base.doubtful else None
        if base and ancestor is None:
            ancestor = self._as_the_link_showed_it(mirror, base, saved) if base.form == "symlink" else base.text
        was_copy = base.form == "copy" if base else mirror.path not in self.snapshot.checkout.tracked_links
        if ancestor is None or was_copy or mirror.path in self.snapshot.memory.untidy:
            return ancestor
        if base and origin_of_save(base.text, base.earlier, saved) != base.text:
            return ancestor
        old, new = (line_keys(without_headings(each)) for each in (ancestor, saved))
        reworded = len(old) == len(new) and similarity(without_headings(ancestor), without_headings(saved)) >= SAME_TEXT
        return ancestor if len(old & new) >= KEPT_SHARE * len(old) or reworded else None

    def _as_the_link_showed_it(self, mirror: Mirror, base: Base, saved: str) -> str:
        """A link also showed what was committed to the source since the last run, until a save replaced it."""
        snapshot, last = self.snapshot, self.snapshot.memory.sighting
        was_committed = last and last.head != snapshot.checkout.head and mirror.path in snapshot.checkout.tracked_links
        committed = self._from_history(mirror, "") if was_committed else None
        return base.text if committed is None else with_seen_changes(base.text, committed, saved)

    def _from_history(self, mirror: Mirror, saved: str) -> str | None:
        def shared(path: str, text: str) -> str:
            text = retitled(join_lines(split_lines(without_index(text))), path, self.group.source)
            if path == mirror.real:
                return as_source_text(self.snapshot, self.group, mirror, text, self.text)
            return rebase(text, posixpath.dirname(path), self.group.folder, self.snapshot.exists)

        # On a first sync the text so far may be another mirror's, and then so is its history.
        ours = self.snapshot.resolve(self.holder) or self.holder
        return agreed_text(self.revisions(ours, mirror.real), ours, mirror.real, shared, saved)

    def _caught_up(self, path: str, base: Base, saved: str) -> str:
        """The save with what it missed, if it came from a stale buffer. Its edits to moved text follow that text."""
        if saved == base.text or not base.earlier:
            return saved
        # A save whose index names a file has seen the move there, so the text that it has from there was put back.
        moved = moved_lines(self.snapshot, self.group.folder, unless_named_in=self.snapshot.text(path) or "")
        if (origin := origin_of_save(base.text, base.earlier, saved, moved)) == base.text:
            return saved
        rest, forwarded = saved, Plan()
        if moved:
            rest, forwarded = forward_edits(self.snapshot.after(self.plan), self.group.folder, origin, base.text, saved)
        save, given, earlier = (version_of({TEXT: text}) for text in (rest, base.text, origin))
        answer = self._answer(path, self.snapshot.resolve(path) or path)
        merged = reconcile(Copy(path, save, given, earlier=(earlier,)), [], answer, elsewhere=moved)
        if conflict := merged.conflicts.get(path):
            self._conflict(path, Plan(problems=(as_problem(conflict, path, path),)))
            return saved
        self.drops += merged.drops
        self.drop("deleted or reworded in a save", saved, rest)
        self.plan = chain([self.plan, forwarded, *(stale.as_notice(path) for stale in merged.stale)])
        return merged.version.text(TEXT) or ""

    def _answer(self, path: str, real: str) -> Answer:
        """The user's choice between one file and the text gathered from the rest of its group."""
        if self.options.prefer in (path, real):
            return Answer(path)
        prefers_another = self.options.prefer in self.group.paths(self.snapshot)
        return Answer(_GATHERED) if prefers_another else Answer(keep_both=self.options.keep_both)

    def _reconcile(
        self, path: str, ancestor: str | None, saved: str, answer: Answer, *, is_cut: bool = False
    ) -> Reconciled:
        elsewhere = moved_lines(self.snapshot, self.group.folder) if ancestor is None else ()
        copy = Copy(
            path,
            version_of({TEXT: saved}),
            None if ancestor is None else version_of({TEXT: ancestor}),
            history_is_cut=is_cut,
        )
        merged = reconcile(Copy(_GATHERED, version_of({TEXT: self.text})), [copy], answer, elsewhere=elsewhere)
        if conflict := merged.conflicts.get(path):
            untouched_source = self.snapshot.memory.bases.get(self.holder, Base("source")).text == self._found_text()
            names = {_GATHERED: self.givers[-1] if self.givers and untouched_source else self.holder, path: path}
            other, own = names[conflict.other], names[conflict.copy]
            self._conflict(path, Plan(problems=(as_problem(conflict, other, own, self.snapshot.text(own) or ""),)))
        else:
            # What an earlier merge of this run left out is that merge's to account for, and no deletion by a person.
            left_out = set(missing_lines(self._found_text(), self.text))
            for reason, lines, *_ in merged.drops:
                listed = tuple(line for line in lines if line not in left_out)
                self.drops.append(Drop(reason.replace(_GATHERED, self.holder), listed))
            self._accept(path, merged.version.text(TEXT) or "")
        return merged

    def _titled_like(self, ancestor: str, mirror: Mirror, saved: str) -> str:
        """A title that names the mirror is no edit of the source's title."""
        same_title = saved.partition("\n")[0] == ancestor.partition("\n")[0]
        return saved if same_title else retitled(saved, mirror.real, self.group.source)

    def _merge(self, path: str, ancestor: str, saved: str, real: str = "") -> None:
        self._reconcile(path, ancestor, saved, self._answer(path, real or path))

    def _found_text(self) -> str:
        return without_index(self.snapshot.text(self.group.source) or "")

    def _join(self, mirror: Mirror, saved: str) -> None:
        answer, ours = Answer(keep_both=True), self.snapshot.resolve(self.holder) or self.holder
        are_different = are_different_documents(self.text, saved)
        are_tracked = self.snapshot.checkout.tracked >= {ours, mirror.real}
        is_cut = are_tracked and (ours, mirror.real) in self.snapshot.cut_history and not are_different
        if are_different or is_cut:
            answer = self._answer(mirror.path, mirror.real)
        if answer.winner:
            self.drop("you chose the other version", self.text if answer.winner == mirror.path else saved)
        if answer.winner == mirror.path:
            self._become(mirror, saved)
        elif answer.keep_both or (is_cut and not answer.winner):
            asks = not answer.keep_both
            text = retitled(saved, mirror.real, self.group.source if asks else None)
            doubts = self._reconcile(mirror.path, None, text, NO_ANSWER, is_cut=asks).doubts
            self._say_near_duplicates(mirror.path, [doubt[1:] for doubt in doubts])
        elif not answer.winner:
            self._conflict(mirror.path, different_documents(self.holder, self.text, mirror.path, saved))

    def _say_near_duplicates(self, path: str, pairs: list[tuple[str, str]]) -> None:
        if rows := [row for ours, theirs in pairs for row in (f"┌ {excerpt(ours)}", f"└ {excerpt(theirs)}")]:
            message = f"and {path} said nearly the same in places. Both are kept; delete the outdated one:"
            self.plan = self.plan.then(doubt(self.holder, message, *rows))

    def _become(self, mirror: Mirror, saved: str) -> None:
        self._accept(mirror.path, retitled(saved, mirror.real, self.group.source))
        self.holder = mirror.path

    def _accept(self, path: str, text: str) -> None:
        self.givers += [path] if text != self.text else []
        self.text = text

    def _conflict(self, path: str, problem: Plan) -> None:
        self.plan = self.plan.then(problem)
        self.skipped.add(path)
