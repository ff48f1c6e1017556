"""`otto handoff`: write a dated brief for the next agent, and print it."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.commands.common.arguments import DRY_RUN, argument
from otto.commands.common.command import Command, Located
from otto.commands.common.workspace import Workspace
from otto.edits.draft import Draft
from otto.edits.naming import free_name
from otto.graph.ignored import left_out_notices, quotable_in, require_stays_ignored
from otto.operations.writing import Writer, writing
from otto.render.handoff import brief_of
from otto.store.local import branch_id
from otto.text.fields import write_frontmatter
from otto.text.frontmatter import body_of


class Handoff(NamedTuple):
    """The brief, the file that keeps it, and the paths of the nodes that it quotes."""

    text: str
    path: str
    sources: list[str]
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def run(workspace: Workspace, node: str | None, dry_run: bool) -> Handoff:
    with writing(workspace.loader, dry_run) as writer:
        return write_handoff(writer, node)


def write_handoff(writer: Writer, subject: str | None) -> Handoff:
    """Write a brief on the node named `subject`, or on the whole graph."""
    draft = writer.draft(f"handoff {subject or ''}")
    graph = draft.graph
    node = None if subject is None else graph.node(subject)
    destination = f"{graph.layout.handoffs}/handoff.md"
    if node:
        require_stays_ignored(graph, node.path, destination)
    quotable = quotable_in(graph, destination)
    draft.notices += left_out_notices(graph, quotable)
    text, sources = brief_of(quotable, node)
    path = _file_brief(draft, text, branch_id(graph.root, writer.dry_run))
    result = writer.commit(draft, guarded=False)
    return Handoff(
        text=text,
        path=path,
        sources=[node.path for node in sources],
        written=result.written,
        dry_run=result.dry_run,
        diff=result.diff,
        notices=result.notices,
    )


def _file_brief(draft: Draft, text: str, branch: str) -> str:
    """Add a file for the brief unless one of today's has the same text. Returns its path."""
    graph = draft.graph
    stem = f"handoff-{draft.today}-{branch}"
    todays = [path for path, name in graph.by_path.names.items() if name.startswith(stem)]
    for node in graph.by_path.nodes_at(todays):
        if body_of(graph.unmasked_text(node)) == text:
            return node.path
    name = free_name(graph, stem, graph.layout.handoffs)
    frontmatter = write_frontmatter(
        {"name": name, "description": f"The handoff brief of {draft.today}", "copy": "true"}
    )
    path = f"{graph.layout.handoffs}/{name}.md"
    draft.create(path, (frontmatter + text).encode())
    return path


def _format_text(result: Handoff, memory: Located) -> Iterator[str]:
    yield result.diff or result.text


COMMAND = Command(
    name="handoff",
    summary="write and print a summary of the current work, for the next agent",
    details="""\
It quotes the work in hand and the latest logs, and is saved in archive/handoffs/.""",
    group="write",
    order=90,
    examples=("otto handoff", "otto handoff tide-tables"),
    arguments=(argument("node", "a node to focus on", nargs="?", metavar="NODE"), DRY_RUN),
    formats={"text": _format_text},
)
