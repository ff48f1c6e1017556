"""Otto: a tiered graph of markdown files that a language model keeps as its memory.

    >>> import otto
    >>> otto.Memory("example").validate(check=True).ok
    True

Only the names in `__all__` are public.
"""

__version__ = "0.2.0"

# Each name is imported on first use, since every hook imports this file.
_NAMES_BY_MODULE = {
    "otto.commands.boot": ["Boot"],
    "otto.commands.common.overview": ["BootFile"],
    "otto.commands.dream": ["Dream"],
    "otto.commands.handoff": ["Handoff"],
    "otto.commands.import_": ["Imported"],
    "otto.commands.init": ["Started"],
    "otto.commands.ledger": ["Claim", "Claims"],
    "otto.commands.librarian": ["Rank", "Shelf"],
    "otto.commands.nodes": ["Node", "parse"],
    "otto.commands.read": ["Neighbour", "Reading"],
    "otto.commands.recent": ["Change", "Recent"],
    "otto.commands.replay": ["GotchaScore", "Replay"],
    "otto.commands.search": ["Hit", "Hits"],
    "otto.commands.servers.memory_tool": ["MemoryTool"],
    "otto.commands.status": ["Status"],
    "otto.commands.trip": ["Fired", "Tripped"],
    "otto.commands.undo": ["History", "PastWrite"],
    "otto.commands.validate": ["Validation"],
    "otto.commands.view": ["Page"],
    "otto.commands.wrap": ["Wrapped"],
    "otto.edits.importing.bans": ["Offer"],
    "otto.edits.importing.booting": ["KeptFile"],
    "otto.edits.importing.pieces": ["LeftBehind"],
    "otto.edits.importing.plan": ["ImportedSection", "Placed", "Unloaded"],
    "otto.edits.writer": ["Written"],
    "otto.errors": ["OttoError"],
    "otto.graph.host_loads": ["HostLoad"],
    "otto.hosts.installed": ["WiredHost"],
    "otto.commands.common.memory": ["Memory"],
    "otto.text.lines": ["Cost"],
    "otto.recall.context": ["Context", "Source"],
    "otto.sleep.proposals": ["Proposal", "Quote"],
    "otto.text.problems": ["Finding"],
    "otto.tripwires.proposals": ["Recurring"],
    "otto.tripwires.replay": ["Break"],
    "otto.usage.librarian": ["Stops"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'otto' has no attribute {name!r}")
    module = __import__(_MODULE_OF[name], fromlist=[name])
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
