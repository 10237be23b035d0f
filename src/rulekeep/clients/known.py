"""Every client that rulekeep knows. docs/clients.md has the same table, and a test compares the two."""

from rulekeep.clients.description import Client, RuleFormat

AGENTS_MD = "AGENTS.md"
CLAUDE_MD = "CLAUDE.md"
CLAUDE_LOCAL_MD = "CLAUDE.local.md"
CLAUDE_RULES = ".claude/rules"
CLAUDE_SKILLS = ".claude/skills"
AGENTS_SKILLS = ".agents/skills"
CLAUDE_COMMANDS = ".claude/commands"

CLAUDE_RULE_FORMAT = RuleFormat((CLAUDE_RULES,), ".md", "paths", "list", default="always", gitignore_globs=True)

CLAUDE = Client(
    "claude",
    "Claude Code",
    root_files=(CLAUDE_MD, ".claude/CLAUDE.md"),
    import_prefix="@",
    rules=CLAUDE_RULE_FORMAT,
    skill_folders=(CLAUDE_SKILLS,),
    user_file=".claude/CLAUDE.md",
    max_bytes=4 * 1024 * 1024,
    heading_pattern=r"claude(?: code)?",
)
CODEX = Client(
    "codex",
    "Codex",
    reads_agents_md=True,
    skill_folders=(AGENTS_SKILLS,),
    user_file=".codex/AGENTS.md",
    max_bytes=32 * 1024,
    heading_pattern=r"codex",
)
GEMINI = Client(
    "gemini",
    "Gemini CLI",
    root_files=("GEMINI.md",),
    import_prefix="@./",
    skill_folders=(AGENTS_SKILLS, ".gemini/skills"),
    user_file=".gemini/GEMINI.md",
    heading_pattern=r"gemini(?: cli)?",
)
CURSOR = Client(
    "cursor",
    "Cursor",
    root_files=(".cursorrules",),
    reads_agents_md=True,
    rules=RuleFormat(
        (".cursor/rules",),
        ".mdc",
        "globs",
        "bare",
        default="manual",
        mode_key="alwaysApply",
        modes=(("always", "true"), ("paths", "false"), ("on-request", "false"), ("manual", "false")),
        description_requests=True,
        root_link_prefix="mdc:",
    ),
    skill_folders=(".cursor/skills",),
)
COPILOT = Client(
    "copilot",
    "Copilot",
    root_files=(".github/copilot-instructions.md",),
    reads_agents_md=True,
    rules=RuleFormat(
        (".github/instructions",),
        ".instructions.md",
        "applyTo",
        "quoted",
        default="manual",
        always_glob="**",
        description_requests=True,
    ),
    skill_folders=(".github/skills",),
)
WINDSURF = Client(
    "windsurf",
    "Windsurf, Devin",
    root_files=(".windsurfrules",),
    rules=RuleFormat(
        (".windsurf/rules", ".devin/rules"),
        ".md",
        "globs",
        "bare",
        default="manual",
        mode_key="trigger",
        modes=(("always", "always_on"), ("paths", "glob"), ("on-request", "model_decision"), ("manual", "manual")),
    ),
)
CLINE = Client(
    "cline",
    "Cline",
    root_files=(".clinerules",),
    reads_agents_md=True,
    rules=RuleFormat(
        (".clinerules", ".cline/rules"),
        ".md",
        "paths",
        "list",
        default="always",
        empty_globs_disable=True,
        other_subfolders=("workflows", "hooks", "skills"),
    ),
)
KIRO = Client(
    "kiro",
    "Kiro",
    reads_agents_md=True,
    rules=RuleFormat(
        (".kiro/steering",),
        ".md",
        "fileMatchPattern",
        "one-or-list",
        default="always",
        mode_key="inclusion",
        modes=(("always", "always"), ("paths", "fileMatch"), ("on-request", "auto"), ("manual", "manual")),
    ),
)
ZED = Client("zed", "Zed", root_files=(".rules",), reads_agents_md=True)
AMP = Client("amp", "Amp", root_files=("AGENT.md",), reads_agents_md=True)

CLIENTS = {client.name: client for client in (CLAUDE, CODEX, GEMINI, CURSOR, COPILOT, WINDSURF, CLINE, KIRO, ZED, AMP)}
ALIASES = {"devin": "windsurf", "claude-code": "claude", "claudecode": "claude", "gemini-cli": "gemini"}

ROOT_FILES = {AGENTS_MD: CODEX} | {path: client for client in CLIENTS.values() for path in client.root_files}
RULE_FOLDERS = {folder: client for client in CLIENTS.values() if client.rules for folder in client.rules.folders}
SKILL_FOLDERS = tuple(dict.fromkeys(folder for client in CLIENTS.values() for folder in client.skill_folders))
NESTED_NAMES = (AGENTS_MD, CLAUDE_MD)

# Folders from which other generators write the root files.
GENERATOR_FOLDERS = {".ruler": "ruler", ".rulesync": "rulesync"}
