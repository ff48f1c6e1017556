"""What the command line needs to know of a command."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from otto.cli.arguments import Argument
from otto.cli.output import json_of

if TYPE_CHECKING:
    from otto.memory import Memory

View = Callable[[Any, "Memory"], Iterable[str]]


class Command(NamedTuple):
    """A command's arguments carry the names of its method's. `views` give its output by format."""

    name: str
    summary: str
    examples: tuple[str, ...]
    views: dict[str, View]
    arguments: tuple[Argument, ...] = ()
    takes_dir: bool = False  # as a positional argument, besides --dir
    fails: Callable[[Any], bool] = lambda result: False
    run: Callable[..., Any] | None = None  # given the memory, if it is not one of its methods

    @property
    def method(self) -> str:
        return "import_" if self.name == "import" else self.name.replace(" ", "_")

    def show(self, result: Any, form: str, memory: Memory) -> Iterable[str]:
        return json_of(result) if form == "json" else self.views[form](result, memory)
