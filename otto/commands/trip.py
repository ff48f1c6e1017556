"""`otto trip`: the gotchas that an action fires."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from otto.commands.common.command import Command, McpTool, long_text
from otto.commands.common.memory import Memory
from otto.graph.checkout import checkout_root
from otto.graph.files import is_inside
from otto.graph.graph import Graph
from otto.graph.layouts import OTTO, PERSONAL
from otto.graph.node import NodeInfo
from otto.text.display import listed, printable
from otto.tripwires.action import Area, is_path
from otto.tripwires.checkouts import DiskCheckouts
from otto.tripwires.matcher import TripwireMatcher


class Fired(NamedTuple):
    """A gotcha that fired. `trigger` is empty if it has only `match` globs.

    `symptom` is the gotcha's symptom that appears in the action's text, or "". `evidence` says how
    the action meets its `branch`, `adds`, `needs` and `then`.
    """

    name: str
    path: str
    trigger: str
    description: str
    always: bool
    symptom: str
    evidence: list[str]


class Tripped(NamedTuple):
    """The gotchas to read before an action."""

    fired: list[Fired]
    notices: list[str]

    def __bool__(self) -> bool:
        return bool(self.fired)


def run(memory: Memory, action: str) -> Tripped:
    """The gotchas that fire on a command, a path, a plan or an error message."""
    graphs = memory.loader.for_recall(otherwise=OTTO)
    folder = os.path.abspath(memory.loader.folder or graphs.main.root)
    cwd = _working_folder(folder) if graphs.main.by_path else os.getcwd()  # else only the personal
    checkouts = DiskCheckouts(cwd, graphs.main.root)
    whole_action_matcher = TripwireMatcher(action, None, cwd, checkouts)
    fired = []
    notices = []
    for prefix, owner in graphs.by_prefix.items():
        matcher = whole_action_matcher
        # A lobe's gotchas apply only in the folders that it covers.
        if prefix not in ("", PERSONAL):
            area = Area(folder, owner.covers)
            if is_path(action.strip()):
                if not area.contains(os.path.join(cwd, action.strip())):
                    continue
            elif commands := area.commands_in(action, is_powershell=False, cwd=cwd):
                matcher = TripwireMatcher(action, commands, cwd, checkouts)
            else:
                continue
        gotchas = filter(matcher.fires, owner.active_gotchas)
        fired += [_fired(prefix, gotcha, matcher) for gotcha in gotchas]
        notices += _unreadable_gotcha_notices(prefix, owner)
    return Tripped(fired, notices)


def _working_folder(graph_folder: str) -> str:
    """Where an action starts: the working folder if that is in the project, and else its root."""
    project = os.path.realpath(checkout_root(graph_folder) or os.path.dirname(graph_folder))
    return os.getcwd() if is_inside(project, ".") else project


def _fired(prefix: str, gotcha: NodeInfo, matcher: TripwireMatcher) -> Fired:
    return Fired(
        name=gotcha.name,
        path=prefix + gotcha.path,
        trigger=gotcha.trigger,
        description=gotcha.description,
        always=gotcha.is_always,
        symptom=matcher.symptom_of(gotcha),
        evidence=matcher.evidence_for(gotcha) or [],
    )


def _unreadable_gotcha_notices(prefix: str, graph: Graph) -> list[str]:
    """A notice if any gotcha is unreadable or has broken frontmatter, and so may not fire."""
    paths = [
        prefix + node.path
        for node in graph.with_problems
        if node.tier == "gotcha"
        and any(problem.law in ("frontmatter", "unreadable") for problem in node.problems)
    ]
    return [f"{listed(paths, 3)} may not fire; `otto validate` says why"] if paths else []


def _format_text(result: Tripped, memory: Memory) -> Iterator[str]:
    for gotcha in result.fired:
        yield f"read [[{gotcha.name}]] first ({printable(gotcha.path)}): {gotcha.description}\n"
        yield from (f"  {printable(sentence)}\n" for sentence in gotcha.evidence)


COMMAND = Command(
    name="trip",
    run=run,
    summary="check a command, a path, a plan or an error against the recorded mistakes",
    details="""\
A gotcha is a note on a mistake and its fix. This lists the gotchas that match, and exits 1
if there are any. The hooks that `otto install` adds check each command and edit for you.""",
    examples=('otto trip "cd api && alembic upgrade head"', "otto trip migrations/0042_deck.py"),
    arguments=(long_text("action", "what you are about to do, or an error", "ACTION"),),
    formats={"text": _format_text},
    fails=lambda result: bool(result.fired),
    mcp=McpTool("reads", when_empty="no gotcha fires\n"),
)
