"""Which files a section is about. Each finder reads one kind of evidence, and the surest is asked first."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rulekeep.migrate.conventions import kind_globs, language_folder, language_globs, main_languages, worthwhile
from rulekeep.migrate.evidence import Evidence
from rulekeep.migrate.mentions import share_within, weigh
from rulekeep.migrate.places import MOST_PLACES, concentration, named_files, named_folders, outermost
from rulekeep.migrate.subjects import DOCS, END_TO_END, FILE_KINDS, LANGUAGES, TESTS, Language
from rulekeep.migrate.tree import Glob, extension, lies_in, name_of
from rulekeep.migrate.vocabulary import CODE_STYLE, STATES_SCOPE

# From this weight on, a text's paths can contradict what its heading seems to say.
TELLING = 3.0
# Below this share of that weight, they do.
CONTRADICTED = 0.1
# Less weight than this, plus 1 for each TOKENS_A_MENTION, is a passing mention.
MORE_THAN_A_MENTION = 1.2
TOKENS_A_MENTION = 1500
# A scope with more of the repo's files says no more than "the code".
NEARLY_ALL = 0.8

# "declared": the heading or the first sentence says so. "inferred": its paths gather there. "code": it is about code.
Basis = Literal["declared", "inferred", "code"]


class Scope(NamedTuple):
    globs: tuple[Glob, ...]
    name: str
    basis: Basis
    reason: str


def find_scope(evidence: Evidence, outer: Scope | None = None) -> Scope | None:
    """`outer` is the declared scope of a section above."""
    within = [glob.place for glob in outer.globs if glob.place and not glob.names] if outer else []
    within = [place for place in within if evidence.tree.is_folder(place)]
    return (
        _paths_in_heading(evidence)
        or _kind_in_heading(evidence, within)
        or _stated_in_opening(evidence)
        or _folder_in_heading(evidence)
        or _language_in_heading(evidence, within)
        or outer
        or _gathered_paths(evidence)
        or code_scope(evidence)
    )


def code_scope(evidence: Evidence) -> Scope | None:
    """All source files, for a section that shows or names code but no one place."""
    tree = evidence.tree
    shown = Counter({each: count for each, count in evidence.code_languages.items() if each.is_code})
    names_code = evidence.identifiers >= 2 + evidence.part.size.tokens / 400
    if not (shown or names_code or CODE_STYLE.found_in(evidence.heading)):
        return None
    for place, weight in evidence.weights.items():
        if language := next((each for each in LANGUAGES if each.is_code and extension(place) in each.extensions), None):
            shown[language] += round(weight)
    ranked = [each for each, count in shown.most_common() if count and language_globs(each, tree)]
    languages = [each for each in ranked if 3 * shown[each] >= shown[ranked[0]]] or main_languages(tree)
    globs = worthwhile((glob for each in languages for glob in language_globs(each, tree)), tree)
    return Scope(tuple(globs), languages[0].name, "code", "it is about source code") if globs else None


def _paths_in_heading(evidence: Evidence) -> Scope | None:
    mentions = [each for each in evidence.in_heading if each.is_path or each.token.startswith("@")]
    globs: list[Glob] = []
    for mention in mentions:
        places = sorted(mention.places, key=lambda place: -evidence.weights.get(place, 0)) or [evidence.tree.base]
        likely = [each for each in places if 2 * evidence.weights.get(each, 0) >= evidence.weights.get(places[0], 0)]
        globs += (Glob(place, mention.names) for place in likely[:MOST_PLACES])
    globs = [glob for glob in globs if evidence.tree.covered([glob])]
    if any(evidence.tree.is_file(glob.place) for glob in globs):
        globs = _widened(globs, evidence)
    return _scope(globs, evidence, "declared", "its heading names")


def _kind_in_heading(evidence: Evidence, within: Sequence[str]) -> Scope | None:
    tree = evidence.tree
    for kind in FILE_KINDS:
        if not kind.terms.found_in(evidence.heading):
            continue
        others = [word for word in evidence.subject_words if word not in kind.terms.words]
        places = [each for each in named_folders(evidence) if not kind.terms.found_in(name_of(each))] if others else []
        globs = kind_globs(kind, tree, places or within) or kind_globs(kind, tree)
        if language := _language_named(evidence):
            in_language = [glob for glob in globs if not glob.names or extension(glob.names) in language.extensions]
            globs = in_language or globs
        # Advice on tests speaks of the code under test, so its paths prove nothing.
        if kind not in (TESTS, END_TO_END):
            if evidence.total_weight >= TELLING and share_within(evidence.weights, globs, tree) < CONTRADICTED:
                continue
            if kind is DOCS and _shows_code(evidence):
                continue  # comments in the source, not the manual
        if globs:
            return Scope(tuple(globs), kind.name, "declared", f"its heading is about {kind.name}")
    return None


def _stated_in_opening(evidence: Evidence) -> Scope | None:
    """The first sentences name a few folders, and the rest of the text stays with them."""
    tree = evidence.tree
    mentions = [each for each in evidence.in_opening if each.is_path and each.weight >= 1]
    globs = [Glob(place, each.names) for each in mentions if each.names for place in each.places or [tree.base]]
    places = weigh([each for each in mentions if not each.names], tree)
    folders = [place for place in places if tree.is_folder(place)]
    globs += map(Glob, outermost(folders) if folders else concentration(places, tree))
    globs = [glob for glob in globs if tree.covered([glob])]
    is_stated = bool(STATES_SCOPE.search(evidence.opening))
    if not globs or len(globs) > MOST_PLACES // 2 + is_stated:
        return None
    if not (is_stated and folders) and share_within(evidence.weights, globs, tree) < 0.7:
        return None
    return _scope(globs, evidence, "declared" if is_stated or folders else "inferred", "it opens with")


def _folder_in_heading(evidence: Evidence) -> Scope | None:
    language = _language_named(evidence)
    if language and all(word in language.terms.words or CODE_STYLE.knows(word) for word in evidence.subject_words):
        return None
    globs = [Glob(place) for place in named_folders(evidence)]
    return _scope(_widened(globs, evidence), evidence, "declared", "its heading points to")


def _language_in_heading(evidence: Evidence, within: Sequence[str]) -> Scope | None:
    tree = evidence.tree
    languages = [each for each in LANGUAGES if _names(each, evidence) and language_globs(each, tree)]
    globs: list[Glob] = []
    for language in languages:
        folder = language_folder(language, tree)
        globs += [Glob(folder)] if folder else language_globs(language, tree, within) or language_globs(language, tree)
    if not globs:
        return None
    return Scope(tuple(dict.fromkeys(globs)), languages[0].name, "declared", f"its heading names {languages[0].name}")


def _gathered_paths(evidence: Evidence) -> Scope | None:
    if evidence.total_weight < MORE_THAN_A_MENTION + evidence.part.size.tokens / TOKENS_A_MENTION:
        return None
    places = concentration(evidence.weights, evidence.tree)
    files = [each for each in named_files(evidence) if not any(lies_in(each, place) for place in places)]
    return _scope([Glob(place) for place in (*places, *files)], evidence, "inferred", "its paths gather in")


def _widened(globs: list[Glob], evidence: Evidence) -> list[Glob]:
    """With the other places in which the text's paths gather."""
    if not globs or evidence.total_weight < TELLING:
        return globs
    known = [glob.place for glob in globs]
    others = [
        place
        for place in concentration(evidence.weights, evidence.tree)
        if not any(lies_in(place, each) or lies_in(each, place) for each in known)
    ]
    return [*globs, *map(Glob, others)]


def _scope(globs: list[Glob], evidence: Evidence, basis: Basis, reason: str) -> Scope | None:
    tree, unique = evidence.tree, tuple(dict.fromkeys(globs))
    if not unique or (basis != "declared" and len(tree.covered(unique)) > max(20, NEARLY_ALL * len(tree.paths))):
        return None
    place = unique[0].place
    name = name_of(place).lstrip(".").partition(".")[0] if tree.is_file(place) else name_of(place)
    return Scope(unique, name, basis, f"{reason} {place or unique[0].names}")


def _names(language: Language, evidence: Evidence) -> bool:
    if language.name in ("go", "c"):  # also an everyday word, and a letter
        words = evidence.heading.replace("-", " ").replace("/", " ").replace("(", " ").replace(")", " ").split()
        return "golang" in evidence.subject_words or (language.name.title() in words and "to" not in words)
    return language.terms.found_in(evidence.heading)


def _language_named(evidence: Evidence) -> Language | None:
    return next((each for each in LANGUAGES if _names(each, evidence) and language_globs(each, evidence.tree)), None)


def _shows_code(evidence: Evidence) -> bool:
    return sum(count for language, count in evidence.code_languages.items() if language.is_code) >= 2
