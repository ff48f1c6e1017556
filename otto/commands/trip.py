"""`otto trip`: the gotchas that an action fires."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.commands.common.arguments import long_text
from otto.commands.common.command import Command, Located, McpTool
from otto.commands.common.workspace import Workspace
from otto.graph.graph import Graph
from otto.text.display import listed, printable
from otto.tripwires.matcher import TripwireMatcher


class Fired(NamedTuple):
    """A gotcha that fired. `trigger` is empty if it has only `match` globs.

    `symptom` is that of its symptoms which the action holds, if any.
    """

    name: str
    path: str
    trigger: str
    description: str
    always: bool = False
    symptom: str = ""


class Tripped(NamedTuple):
    """The gotchas to read before an action."""

    fired: list[Fired]
    notices: list[str]


def run(workspace: Workspace, action: str) -> Tripped:
    graph = workspace.loader.graph()
    matcher = TripwireMatcher(action)
    fired = [
        Fired(
            name=node.name,
            path=node.path,
            trigger=node.trigger,
            description=node.description,
            always=node.is_always,
            symptom=matcher.symptom_of(node),
        )
        for node in graph.active_gotchas
        if matcher.fires(node)
    ]
    return Tripped(fired, _unreadable_gotcha_notices(graph))


def _unreadable_gotcha_notices(graph: Graph) -> list[str]:
    paths = [
        node.path
        for node in graph.faulty
        if node.tier == "gotcha"
        and any(fault.law in ("frontmatter", "unreadable") for fault in node.faults)
    ]
    return [f"{listed(paths, 3)} may not fire; `otto validate` says why"] if paths else []


def _format_text(result: Tripped, memory: Located) -> Iterator[str]:
    for gotcha in result.fired:
        yield f"read [[{gotcha.name}]] first ({printable(gotcha.path)}): {gotcha.description}\n"


COMMAND = Command(
    name="trip",
    summary="name the gotchas that a command, a path or an intent arms; exit 1 if any",
    group="recall",
    order=50,
    examples=('otto trip "cd api && alembic upgrade head"', "otto trip migrations/0042_deck.py"),
    arguments=(long_text("action", "what you are about to do, or an error", "ACTION"),),
    formats={"text": _format_text},
    fails=lambda result: bool(result.fired),
    mcp=McpTool(
        "Ask whether your memory has a warning about a command, a file or a plan, before you act."
        " It also takes an error that you met.",
        effect="reads",
        order=40,
        when_empty="no gotcha fires\n",
    ),
)
