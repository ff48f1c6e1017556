"""The commands. `otto NAME` is in `NAME.py`, with its result type, `run`, output and flags.

No command imports another, so that each starts quickly.
"""

# Every command, under its heading and in its order in `otto --help`.
GROUPS = {
    "load and inspect": ("init", "validate", "boot", "librarian", "status"),
    "look up": ("search", "read", "recent", "context", "trip", "replay"),
    "write": (
        *("new", "edit", "log", "mv", "rm", "cut", "review", "wrap", "handoff"),
        *("ledger add", "ledger correct", "ledger show", "import", "undo"),
    ),
    "summarise": ("rollup", "dream"),
    "connect": ("install", "hook", "mcp", "view"),
}
COMMAND_NAMES = [name for names in GROUPS.values() for name in names]


def python_name(name: str) -> str:
    """A command's name as an identifier: `ledger_add`, `import_`."""
    return "import_" if name == "import" else name.replace(" ", "_")


def module_of(name: str) -> str:
    """The module that has a command: `ledger add` is in `otto.commands.ledger`."""
    return f"{__name__}.{python_name(name.split()[0])}"
