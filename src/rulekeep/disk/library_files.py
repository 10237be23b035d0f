"""Finding the items that are one file each in a library on this machine."""

import os
from collections.abc import Iterable

from rulekeep.share.places import CURSOR_RULE_FOLDERS, LIBRARY_FOLDERS, cursor_rules_among, items_among


def library_files(library: str, *, links_to_folders: bool = False) -> dict[str, str]:
    """Each item's file by name. Only in the user's own library may a kind's folder be a link, to dotfiles say."""
    found = _files_in(library, LIBRARY_FOLDERS, links_to_folders)
    return {name: found[path] for name, path in items_among(found).items()}


def cursor_rules_in(library: str) -> dict[str, str]:
    return cursor_rules_among(_files_in(library, CURSOR_RULE_FOLDERS, links_to_folders=False))


def _files_in(library: str, folders: Iterable[str], links_to_folders: bool) -> dict[str, str]:
    """Each full path by the path in the library."""
    found: dict[str, str] = {}
    for folder in folders:
        top = os.path.normpath(os.path.join(library, folder))
        real = os.path.realpath(top)
        for above, _, names in os.walk(real) if real == top or links_to_folders else ():
            for path in (os.path.join(above, name) for name in names):
                found[f"{folder}/{os.path.relpath(path, real).replace(os.sep, '/')}"] = path
    return found
