"""Otto: a tiered graph of markdown files that a language model keeps as its memory.

    >>> import otto
    >>> otto.Memory("example").validate(check=True).ok
    True

Only the names in `__all__` are public. Each is imported when it is first used.
"""

from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing `typing` would slow every command's start
if TYPE_CHECKING:
    from otto.commands.boot import Boot
    from otto.commands.context import Context
    from otto.commands.dream import Dream
    from otto.commands.handoff import Handoff
    from otto.commands.importing import Imported
    from otto.commands.init import Started
    from otto.commands.ledger import Claim, Claims
    from otto.commands.librarian import Rank, Shelf
    from otto.commands.read import Change, Neighbour, Reading, Recent
    from otto.commands.search import Hit, Hits
    from otto.commands.status import BootFile, Status
    from otto.commands.trip import Fired, Tripped
    from otto.commands.undo import History, PastWrite
    from otto.commands.validate import Cost, Validation
    from otto.commands.wrap import Wrapped
    from otto.commands.write import Written
    from otto.edits.importing.files import LeftBehind
    from otto.edits.importing.guards import Offer
    from otto.edits.importing.plan import Placed, Unloaded
    from otto.errors import OttoError
    from otto.graph.findings import Finding
    from otto.hosts.memory_tool import MemoryTool
    from otto.memory import Memory
    from otto.recall.context import Source
    from otto.sleep.proposals import Proposal, Quote
    from otto.viewer.view import Page

__all__ = [
    "Boot",
    "BootFile",
    "Change",
    "Claim",
    "Claims",
    "Context",
    "Cost",
    "Dream",
    "Finding",
    "Fired",
    "Handoff",
    "History",
    "Hit",
    "Hits",
    "Imported",
    "LeftBehind",
    "Memory",
    "MemoryTool",
    "Neighbour",
    "Offer",
    "OttoError",
    "Page",
    "PastWrite",
    "Placed",
    "Proposal",
    "Quote",
    "Rank",
    "Reading",
    "Recent",
    "Shelf",
    "Source",
    "Started",
    "Status",
    "Tripped",
    "Unloaded",
    "Validation",
    "Wrapped",
    "Written",
]

_HOMES = (
    "errors",
    "memory",
    "graph.findings",
    "commands.boot",
    "commands.validate",
    "commands.librarian",
    "commands.status",
    "commands.init",
    "commands.search",
    "commands.read",
    "commands.context",
    "commands.trip",
    "commands.write",
    "commands.undo",
    "commands.wrap",
    "commands.ledger",
    "commands.handoff",
    "commands.importing",
    "sleep.proposals",
    "commands.dream",
    "viewer.view",
    "hosts.memory_tool",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home in _HOMES if name in __all__ else ():
            if value := getattr(import_module(f"otto.{home}"), name, None):
                globals()[name] = value
                return value
        raise AttributeError(f"module 'otto' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
