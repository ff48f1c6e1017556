"""`otto review`: keep or archive a node that is due for review, or has stale code references."""

from __future__ import annotations

import os

from otto.checks.code.stale import KNOWN_GONE
from otto.checks.code_check import CodeCheck
from otto.commands.common.command import DRY_RUN, NODE, REPO, Command, McpTool, argument
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.document import Document, set_key
from otto.edits.draft import Draft
from otto.edits.moves import move
from otto.edits.writer import Written, writing
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.layouts import SHELF
from otto.graph.node import NodeInfo
from otto.text.display import listed, quoted

_ANSWERS = ("keep", "demote", "stand-down")


def run(
    memory: Memory,
    node: str,
    answer: str,
    *,
    dry_run: bool = False,
    repo: str | os.PathLike[str] | None = None,
) -> Written:
    """Review a node: `keep` it, `demote` it to the archive, or `stand-down` a gotcha's trigger.

    `keep` also accepts the node's stale references, so that they are no longer reported.
    """
    loader = memory.loader
    code = CodeCheck(is_forced=True, repo=repo)
    _, layout = loader.place()
    # In another tool's memory, the only edit that Otto makes is to accept stale references.
    if not layout.is_editable and not _stale_names_to_accept(loader.graph(), node, answer, code):
        cure = "to accept a stale reference of a memory outside its checkout, add --repo"
        could_not_check_code = answer == "keep" and code.notices
        loader.require_editable(cure if could_not_check_code else "")  # raises
    with writing(loader, dry_run) as writer:
        draft = writer.draft(f"review {node} {answer}")
        stale_names = _stale_names_to_accept(draft.graph, node, answer, code)
        target = draft.graph.node(node)
        if answer not in _ANSWERS:
            cure = f"use one of {', '.join(_ANSWERS)}"
            raise OttoError(f"{quoted(answer)} is not an answer", cure)
        if stale_names:
            _accept_stale_names(draft, target, stale_names)
        # Any node can accept stale references, but only notes and gotchas have a review date.
        if not stale_names or (target.tier in SHELF and draft.graph.layout.is_editable):
            _review(draft, target, answer)
        return writer.commit(draft)


def _stale_names_to_accept(graph: Graph, node: str, answer: str, code: CodeCheck) -> list[str]:
    """The node's stale code references, which the answer `keep` accepts. Empty for any other."""
    if answer != "keep":
        return []
    stale = code.stale_in(graph, [graph.node(node).path])
    return list(dict.fromkeys(reference.text for reference in stale))


def _review(draft: Draft, node: NodeInfo, answer: str) -> None:
    """`demote` archives the node. `keep` marks it reviewed; `stand-down` also drops its trigger."""
    if node.tier not in SHELF:
        message = f"{node.name} is in the tier {node.tier}, and only notes and gotchas are reviewed"
        raise OttoError(message, "use `otto edit` or `otto mv`")
    if answer == "demote":
        move(draft, node, name=None, tier="archive")
        return
    document = draft.open(node.path)
    if answer == "stand-down":
        _stand_down(draft, node, document)
    set_key(document, "reviewed", draft.today)
    draft.is_bookkeeping = True  # allowed even if the node is over its cap
    draft.put(node.path, document.data)


def _accept_stale_names(draft: Draft, node: NodeInfo, gone: list[str]) -> None:
    """Record in the node that these names are gone: in its frontmatter, or else in a comment."""
    document = draft.open(node.path)
    if draft.graph.layout.is_editable:  # Otto's own layout
        set_key(document, KNOWN_GONE, [*node.list_of(KNOWN_GONE), *gone])
    else:
        names = ", ".join(f'"{name}"' for name in gone)
        document.append(f"<!-- {KNOWN_GONE}: {names} -->", gap=2)
    draft.is_bookkeeping = True  # allowed even if the node is over its cap
    draft.put(node.path, document.data)
    draft.notices.append(f"{node.name} will no longer be reported for naming {listed(gone)}")


def _stand_down(draft: Draft, node: NodeInfo, document: Document) -> None:
    """Take a gotcha out of the tripwire table, and keep its trigger as `former_trigger`."""
    if node.tier != "gotcha":
        raise OttoError(f"{node.name} has no tripwire to stand down", "answer keep or demote")
    set_key(document, "trigger", "none")
    if node.trigger:
        set_key(document, "former_trigger", node.trigger)
    if node.list_of("match"):
        draft.notices.append(f"the `match` of {node.name} costs nothing at boot, and still fires")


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
            choices=_ANSWERS,
        ),
        DRY_RUN,
        REPO,
    ),
    formats={"text": format_written},
    mcp=McpTool("changes", hidden=("--repo",)),
)
