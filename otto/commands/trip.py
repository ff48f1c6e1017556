"""`otto trip`: the gotchas that an action fires."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.commands.common.arguments import long_text
from otto.commands.common.command import Command, Located, McpTool
from otto.commands.common.workspace import Workspace
from otto.files import is_inside
from otto.graph.graph import Graph
from otto.layouts.native import OTTO
from otto.layouts.paths import PERSONAL
from otto.layouts.project import checkout_root
from otto.text.display import listed, printable
from otto.tripwires.action import is_path
from otto.tripwires.area import Area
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
    graph = workspace.loader.for_recall(OTTO)
    everywhere = TripwireMatcher(action)
    folder = workspace.loader.folder or graph.root
    fired = []
    notices = []
    for prefix, home in graph.with_lobes():
        if prefix in ("", PERSONAL):
            matcher: TripwireMatcher | None = everywhere
        else:
            matcher = _matcher_in(home.covers, action, folder)
        if matcher:
            gotchas = filter(matcher.fires, home.active_gotchas)
            fired += [_fired(prefix, gotcha, matcher) for gotcha in gotchas]
            notices += _unreadable_gotcha_notices(prefix, home)
    return Tripped(fired, notices)


def _matcher_in(covers: list[str], action: str, folder: str) -> TripwireMatcher | None:
    """A matcher of what the action does in the folders that a lobe covers, if it does anything.

    Its paths are from the working folder, or from the project's root if that is outside it.
    """
    memory = os.path.abspath(folder)
    area = Area(memory, covers)
    project = os.path.realpath(checkout_root(memory) or os.path.dirname(memory))
    cwd = os.getcwd() if is_inside(project, ".") else project
    if is_path(action.strip()):
        return TripwireMatcher(action) if area.holds(os.path.join(cwd, action.strip())) else None
    commands = area.commands_in(action, False, cwd)
    return TripwireMatcher(action, commands) if commands else None


def _fired(prefix: str, gotcha: Node, matcher: TripwireMatcher) -> Fired:
    return Fired(
        name=gotcha.name,
        path=prefix + gotcha.path,
        trigger=gotcha.trigger,
        description=gotcha.description,
        always=gotcha.is_always,
        symptom=matcher.symptom_of(gotcha),
    )


def _unreadable_gotcha_notices(prefix: str, graph: Graph) -> list[str]:
    paths = [
        prefix + node.path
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
    summary="check a command, a path, a plan or an error against the recorded mistakes",
    details="""\
A gotcha is a note on a mistake and its fix. This lists the gotchas that match, and exits 1
if there are any. The hooks that `otto install` adds check each command and edit for you.""",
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
