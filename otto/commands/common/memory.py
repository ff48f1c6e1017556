"""`Memory`, the library's entry point."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from otto.commands import COMMAND_NAMES, module_of, python_name
from otto.errors import Progress
from otto.graph.loader import GraphLoader

if TYPE_CHECKING:
    from otto.commands import (
        boot,
        context,
        cut,
        dream,
        edit,
        handoff,
        import_,
        init,
        ledger,
        librarian,
        log,
        mv,
        new,
        nodes,
        read,
        recent,
        replay,
        review,
        rm,
        rollup,
        search,
        status,
        trip,
        undo,
        validate,
        view,
        wrap,
    )

_NOT_METHODS = ("install", "hook", "mcp")


class Memory:
    """The graph at `dir`, else at OTTO_DIR, else the nearest one from the working folder up.

    Every call sees the files as they are then. Nothing is printed. A method that cannot run, or
    refuses to, raises `OttoError`. Every write can be undone, and takes `dry_run`.
    `layout` overrides the one that the folder is recognised as.
    `progress` is called during a long job with its name, the steps done and their total.
    `with_personal` adds the user's own graph to `boot`, `search`, `read`, `context`, `trip`,
    `nodes` and `node`.
    The other arguments name an optional model; each stands in for its OTTO_ variable.
    """

    def __init__(
        self,
        dir: str | os.PathLike[str] | None = None,
        *,
        layout: str | None = None,
        progress: Progress | None = None,
        model: str | None = None,
        model_url: str | None = None,
        embedding_model: str | None = None,
        embedding_url: str | None = None,
        with_personal: bool = False,
    ) -> None:
        self.loader = GraphLoader(None if dir is None else os.fspath(dir), layout, with_personal)
        self.progress = progress
        self.models = {
            "model": model,
            "model_url": model_url,
            "embedding_model": embedding_model,
            "embedding_url": embedding_url,
        }

    @property
    def dir(self) -> str:
        """The real path of the folder that paths in results start from."""
        root, _ = self.loader.place()
        return root

    @property
    def has_only_personal(self) -> bool:
        """Whether `with_personal` is set, and there is a personal graph but no project graph."""
        return self.loader.has_only_personal

    # Each of these is a function in `otto/commands/`. At run time, `_LazyMethod` stands in for it.
    if TYPE_CHECKING:
        node = nodes.run_node
        nodes = nodes.run
        init = init.run
        validate = validate.run
        boot = boot.run
        librarian = librarian.run
        status = status.run
        search = search.run
        read = read.run
        recent = recent.run
        context = context.run
        trip = trip.run
        replay = replay.run
        new = new.run
        edit = edit.run
        log = log.run
        mv = mv.run
        rm = rm.run
        cut = cut.run
        review = review.run
        wrap = wrap.run
        handoff = handoff.run
        ledger_add = ledger.run_add
        ledger_correct = ledger.run_correct
        ledger_show = ledger.run_show
        import_ = import_.run
        undo = undo.run
        rollup = rollup.run
        dream = dream.run
        view = view.run


class _LazyMethod:
    """A method of `Memory` that is imported on first use. Importing every command takes 50 ms."""

    def __init__(self, name: str, module: str, function: str) -> None:
        self._name = name
        self._module = module
        self._function = function

    def __get__(self, memory: Memory | None, owner: type) -> object:
        """Import the function, put it on `Memory` in place of this descriptor, and bind it."""
        method = getattr(import_module(self._module), self._function)
        method.__name__, method.__qualname__ = self._name, f"Memory.{self._name}"
        setattr(Memory, self._name, method)
        return method.__get__(memory, owner)


def _add_methods() -> None:
    """Give `Memory` a lazily imported method for each command.

    `Memory.boot` is `run` in boot.py, and `Memory.ledger_add` is `run_add` in ledger.py.
    """
    for command in COMMAND_NAMES:
        if command not in _NOT_METHODS:
            name = python_name(command)
            _, *subcommand = command.split()
            function = "_".join(["run", *subcommand])
            setattr(Memory, name, _LazyMethod(name, module_of(command), function))
    for name, function in (("nodes", "run"), ("node", "run_node")):
        setattr(Memory, name, _LazyMethod(name, "otto.commands.nodes", function))


_add_methods()
