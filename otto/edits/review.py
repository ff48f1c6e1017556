"""`review`: answering the librarian, or the check against the code, about one node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.catalog.node import Node
from otto.drift.stale import KNOWN_GONE
from otto.edits.document import Document
from otto.edits.draft import Draft
from otto.edits.keys import set_key
from otto.edits.moves import move
from otto.errors import OttoError
from otto.layouts.paths import SHELF
from otto.text.display import listed, quoted

ANSWERS = ("keep", "demote", "stand-down")


def review(draft: Draft, node: Node, answer: str, gone: Sequence[str] = ()) -> None:
    """`demote` archives the node. `keep` and `stand-down` mark it as reviewed today.

    `gone` are the stale references that it is to keep. Any node can be reviewed for those.
    """
    if answer not in ANSWERS:
        raise OttoError(f"{quoted(answer)} is not an answer", f"use one of {', '.join(ANSWERS)}")
    if gone:
        _accept(draft, node, gone)
        if node.tier not in SHELF or not draft.graph.layout.is_ours:
            return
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
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)


def _accept(draft: Draft, node: Node, gone: Sequence[str]) -> None:
    """List references as known to be gone. Another tool's file gets a comment in place of a key."""
    document = draft.open(node.path)
    if draft.graph.layout.is_ours:
        set_key(document, KNOWN_GONE, [*node.list_of(KNOWN_GONE), *gone])
    else:
        names = ", ".join(f'"{name}"' for name in gone)
        document.append(f"<!-- {KNOWN_GONE}: {names} -->", gap=2)
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)
    draft.notices.append(f"{node.name} will no longer be reported for naming {listed(gone)}")


def _stand_down(draft: Draft, node: Node, document: Document) -> None:
    """Take a gotcha out of the tripwire table, and keep its trigger as `former_trigger`."""
    if node.tier != "gotcha":
        raise OttoError(f"{node.name} has no tripwire to stand down", "answer keep or demote")
    set_key(document, "trigger", "none")
    if node.trigger:
        set_key(document, "former_trigger", node.trigger)
    if node.list_of("match"):
        draft.notices.append(f"the `match` of {node.name} costs nothing at boot, and still fires")
