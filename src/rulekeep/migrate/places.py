"""From the places that a section names to the folders that a person would write a glob for."""

from collections.abc import Iterable

from rulekeep.migrate.evidence import Evidence
from rulekeep.migrate.tree import FileTree, folder_of, lies_in, name_of
from rulekeep.migrate.vocabulary import FILLER, FOLDER_SYNONYMS, PLAIN_FOLDERS
from rulekeep.migrate.words import name_words, words_of

# A branch with this share of a folder's weight stands for the folder.
DOMINANT = 0.72
# A branch with less is only mentioned.
SIGNIFICANT = 0.14
# Going below a package takes this much weight, since a rule that fails to load is the worse mistake.
ENOUGH_TO_NARROW = 2.5
MOST_PLACES = 6
# The least score at which a folder counts as named by a heading.
NAMED = 0.55
_MOST_CANDIDATES = 400
_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml", "go.mod", "pubspec.yaml", "pom.xml", "build.gradle.kts")


def concentration(weights: dict[str, float], tree: FileTree) -> list[str]:
    """The few folders that hold most of the weight. Nothing if it is spread over the repo."""
    return outermost(_narrowed(tree.base, weights, tree)) if weights else []


def outermost(places: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(places))
    return [place for place in unique if not any(other != place and lies_in(place, other) for other in unique)]


def _narrowed(folder: str, weights: dict[str, float], tree: FileTree) -> list[str]:
    total = sum(weights.values())
    branches: dict[str, dict[str, float]] = {}
    for place, weight in weights.items():
        if place != folder:
            end = place.find("/", len(folder) + 1)
            branches.setdefault(place if end < 0 else place[:end], {})[place] = weight
    shares = {branch: sum(inside.values()) / total for branch, inside in branches.items()}
    chosen = sorted((each for each in shares if shares[each] >= SIGNIFICANT), key=lambda each: -shares[each])
    if chosen and shares[chosen[0]] >= DOMINANT:
        chosen = chosen[:1]
    held = sum(shares[each] for each in chosen)
    if folder == tree.base:
        if held < DOMINANT - SIGNIFICANT:
            return []
    elif held < DOMINANT or any(map(tree.is_file, chosen)) or not _worth_narrowing(folder, chosen, weights, tree):
        return [folder]
    found = [
        place
        for branch in chosen
        for place in ([branch] if tree.is_file(branch) else _narrowed(branch, branches[branch], tree))
    ]
    return found if len(found) <= MOST_PLACES else chosen if folder == tree.base else [folder]


def _worth_narrowing(folder: str, chosen: list[str], weights: dict[str, float], tree: FileTree) -> bool:
    if len(chosen) > 1 and 2 * sum(tree.sizes[each] for each in chosen) > tree.sizes[folder]:
        return False
    return sum(weights.values()) >= ENOUGH_TO_NARROW or not is_package(folder, tree)


def is_package(folder: str, tree: FileTree) -> bool:
    return any(tree.is_file(f"{folder}/{name}") for name in _MANIFESTS)


def named_folders(evidence: Evidence) -> list[str]:
    """The folders that the heading names in words, as "Operator rules" does `cmd/shop-operator`."""
    tree, said = evidence.tree, set(words_of(evidence.heading))
    subject = {word for word in evidence.subject_words if not PLAIN_FOLDERS.knows(word)}
    meanings = {word: word for word in subject}
    meanings |= {other: word for word in sorted(subject) for other in FOLDER_SYNONYMS.get(word, ())}
    candidates = {folder for word in meanings for folder in tree.folders_by_word.get(word, ())}
    scores: dict[str, float] = {}
    for folder in sorted(candidates, key=lambda each: (each.count("/"), each))[:_MOST_CANDIDATES]:
        if tree.is_bystander(folder) or any(step.startswith(".") for step in folder.split("/")):
            continue
        own = [word for word in name_words(name_of(folder)) if word in meanings or not _is_prefix(word, folder, tree)]
        of_name = sum(word in meanings or word in said for word in own) / len(own)
        of_heading = len({meanings[word] for word in name_words(folder) if word in meanings}) / len(subject)
        support = sum(weight for place, weight in evidence.weights.items() if lies_in(place, folder))
        scores[folder] = _score(folder, of_name, of_heading, support, evidence)
    best = max(scores.values(), default=0)
    if best < NAMED:
        return []
    leader = next(folder for folder in scores if scores[folder] == best)
    namesakes = (each for each in scores if name_of(each) == name_of(leader) and scores[each] >= 0.5 * best)
    return outermost([leader, *namesakes])[:MOST_PLACES]


def _score(folder: str, of_name: float, of_heading: float, support: float, evidence: Evidence) -> float:
    """The words' fit, times how likely the folder is as a subject: by the text's paths, else by its standing."""
    tree = evidence.tree
    is_unit = is_package(folder, tree) or tree.depth(folder) <= 2
    standing = 1.0 if is_unit else 0.7 if tree.sizes[folder] >= 8 else 0.4
    doubt = 2.0  # the weight of mentions at which they count as much as standing
    likelihood = (doubt * standing + 3 * support) / (doubt + evidence.total_weight)
    return of_name * (0.4 + 0.6 * of_heading) * likelihood


def _is_prefix(word: str, folder: str, tree: FileTree) -> bool:
    """Whether the word is the project's name, or another that the folder shares with its siblings."""
    parent = folder_of(folder)
    siblings = (each for each in tree.folders_by_word.get(word, ())[:_MOST_CANDIDATES] if folder_of(each) == parent)
    return FILLER.knows(word) or sum(1 for _ in siblings) >= 2


def named_files(evidence: Evidence) -> list[str]:
    """The files that the heading names, where they also draw much of the text's attention."""
    subject = set(evidence.subject_words)
    return [
        place
        for place, weight in evidence.weights.items()
        if evidence.tree.is_file(place)
        and weight >= max(1.5, SIGNIFICANT * evidence.total_weight)
        and subject.intersection(name_words(name_of(place).partition(".")[0])[:1])
    ]
