"""`otto handoff`: write a dated brief, and give its text."""

from __future__ import annotations

from typing import NamedTuple

from otto.commands.write import Load, write
from otto.edits.draft import Draft
from otto.edits.naming import free_name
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


def handoff(root: str, load: Load, subject: str | None, dry_run: bool) -> Handoff:
    briefs = []

    def plan(draft: Draft) -> None:
        graph = draft.graph
        text, sources = brief_of(graph, None if subject is None else graph.node(subject))
        branch = branch_id(root, dry_run)
        briefs.append((text, _keep(draft, text, branch), [node.path for node in sources]))

    done = write(root, load, f"handoff {subject or ''}", plan, dry_run, guarded=False)
    return Handoff(*briefs[0], done.written, dry_run, done.diff, done.notices)


def _keep(draft: Draft, text: str, branch: str) -> str:
    """The path of a new file for the brief, or of today's that holds just this already."""
    graph, wanted = draft.graph, f"handoff-{draft.today}-{branch}"
    for node in graph.nodes:
        if node.name.startswith(wanted) and body_of(graph.unmasked_text(node)) == text:
            return node.path
    name = free_name(graph, wanted, graph.layout.handoffs)
    fields = write_frontmatter(
        {"name": name, "description": f"The handoff brief of {draft.today}", "copy": "true"}
    )
    path = f"{graph.layout.handoffs}/{name}.md"
    draft.create(path, (fields + text).encode())
    return path
