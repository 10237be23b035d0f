"""The vocabulary in which a client is described."""

from typing import Literal, NamedTuple

# When a rule loads: in every request, for matching files, when the model asks for it, or when the user does.
Loading = Literal["always", "paths", "on-request", "manual"]


class RuleFormat(NamedTuple):
    folders: tuple[str, ...]  # new rules go to the first that exists, else the first
    suffix: str
    globs_key: str
    # How globs are written: a YAML list, a list only for more than one, `a,b` bare, or `"a,b"` quoted.
    globs_style: Literal["list", "one-or-list", "bare", "quoted"]
    # The way of loading for a rule whose header says nothing.
    default: Loading
    # A key that names the way of loading, and its value for each way. A value may stand for several ways.
    mode_key: str = ""
    modes: tuple[tuple[Loading, str], ...] = ()
    # The glob that means "always" where there is no such key.
    always_glob: str = ""
    # Whether a description alone lets the model ask for the rule.
    description_requests: bool = False
    # Whether an empty list of globs turns the rule off.
    empty_globs_disable: bool = False
    # Whether globs read as in .gitignore, rather than from the repo's root.
    gitignore_globs: bool = False
    # A prefix for links that count from the repo's root.
    root_link_prefix: str = ""
    # Subfolders that hold something other than rules.
    other_subfolders: tuple[str, ...] = ()


class Client(NamedTuple):
    name: str
    title: str
    # Its own root files. The first is created on request.
    root_files: tuple[str, ...] = ()
    reads_agents_md: bool = False
    # What stands before a sibling's name in an import. None if it has no imports.
    import_prefix: str | None = None
    rules: RuleFormat | None = None
    skill_folders: tuple[str, ...] = ()
    # Its instruction file below the home folder.
    user_file: str = ""
    # The size at which it cuts or skips a root file.
    max_bytes: int | None = None
    # How a heading names it. A bare ordinary word such as "cursor" would misfire.
    heading_pattern: str = ""
