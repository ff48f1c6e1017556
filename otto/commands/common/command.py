"""What the command line and the MCP server need to know of a command."""

from collections.abc import Callable, Iterable, Mapping
from keyword import iskeyword
from typing import Any, Literal, NamedTuple, Protocol

from otto.commands.common.arguments import LAYOUT, Argument

# The groups of commands with their headings, in the order of `otto --help`.
GROUPS = {
    "keep": "load and inspect",
    "recall": "look up",
    "write": "write",
    "sleep": "summarise",
    "connect": "connect",
}
_LAST = 1000


class Located(Protocol):
    """All that a formatter may know of the `Memory` that gave a result."""

    @property
    def dir(self) -> str:
        """The real path of the graph. It is looked for when this is read."""


Formatter = Callable[[Any, Located], Iterable[str]]


class McpTool(NamedTuple):
    """How the MCP server offers a command. One that does more than read needs --allow-writes."""

    description: str
    effect: Literal["reads", "adds", "changes"]
    order: int = _LAST  # its place in the list of tools
    hidden: tuple[str, ...] = ()  # the flags that a model is not offered, besides --dry-run
    always_dry_run: bool = False
    when_empty: str = ""  # the answer when the command prints nothing


class Command(NamedTuple):
    """A command. It calls the `Memory` method of its name, with its arguments as keywords."""

    name: str
    summary: str
    group: str  # one of GROUPS
    examples: tuple[str, ...]
    formats: Mapping[str, Formatter]  # "text", and any other choice of --format but JSON
    details: str = ""  # follows the summary in its --help, and explains any of Otto's own words
    arguments: tuple[Argument, ...] = ()
    order: int = _LAST  # its place in its group
    takes_dir: bool = False  # as a positional argument, besides --dir
    layout: Argument | None = LAYOUT  # its --layout flag
    fails: Callable[[Any], bool] = lambda result: False  # whether a result means exit 1
    mcp: McpTool | None = None
    run: Callable[..., Any] | None = None  # called with the memory, if that has no such method
    find_folder: Callable[[str | None], str | None] | None = None  # if --dir is no plain path

    def call(self, memory: Located, options: Mapping[str, Any]) -> Any:
        """Run the command on a `Memory`, and return its result."""
        if self.run:
            return self.run(memory, **options)
        return getattr(memory, python_name(self.name))(**options)


def python_name(name: str) -> str:
    """A command's name as that of a method or module: `ledger_add`, `import_`."""
    name = name.replace(" ", "_").replace("-", "_")
    return f"{name}_" if iskeyword(name) else name
