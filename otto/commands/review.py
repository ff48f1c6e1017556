"""`otto review`: answer for a node that is due, or that names what the code no longer has."""

from __future__ import annotations

import os

from otto.checks.code_check import CodeCheck
from otto.commands.common.command import DRY_RUN, NODE, REPO, Command, McpTool, argument
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.moves import review
from otto.edits.writer import Written, writing
from otto.graph.graph import Graph


def run(
    memory: Memory,
    node: str,
    answer: str,
    *,
    dry_run: bool = False,
    repo: str | os.PathLike[str] | None = None,
) -> Written:
    """Answer the librarian: keep, demote or stand-down. `keep` accepts stale references too."""
    loader = memory.loader
    code = CodeCheck(is_forced=True, repo=repo)
    _, layout = loader.place()
    if not layout.is_editable and not _stale_names(loader.graph(), node, answer, code):
        cure = "to accept a stale reference of a memory outside its checkout, add --repo"
        loader.require_editable(cure if answer == "keep" and code.notices else "")
    with writing(loader, dry_run) as writer:
        draft = writer.draft(f"review {node} {answer}")
        gone = _stale_names(draft.graph, node, answer, code)
        review(draft, draft.graph.node(node), answer, gone)
        return writer.commit(draft)


def _stale_names(graph: Graph, node: str, answer: str, code: CodeCheck) -> list[str]:
    """The references that an answer accepts: with `keep`, those of the node that are stale now."""
    if answer != "keep":
        return []
    stale = code.stale_in(graph, [graph.node(node).path])
    return list(dict.fromkeys(reference.text for reference in stale))


COMMAND = Command(
    name="review",
    run=run,
    summary="keep or archive a note that is unused, or that names code which is gone",
    details="""\
`otto librarian` lists the unused notes, and `otto validate --code` the outdated names.

  keep        mark it as reviewed, and accept any names in it that are gone from the code
  demote      move it to the archive, where search still finds it
  stand-down  keep a gotcha, but stop loading its warning (tripwire) in every session""",
    examples=("otto review tide-tables keep", "otto review pool-exhausted stand-down"),
    arguments=(
        NODE,
        argument(
            "answer",
            "demote archives it; stand-down stops loading its warning in every session",
            choices=("keep", "demote", "stand-down"),
        ),
        DRY_RUN,
        REPO,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Keep or archive a node that is due for review. "
        "`keep` also accepts any names in it that are gone from the code.",
        effect="changes",
        order=120,
        hidden=("--repo",),
    ),
)
