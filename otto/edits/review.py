"""`review`: answering the librarian about one node of the shelf."""

from __future__ import annotations

from otto.catalog.node import Node
from otto.edits.document import Document
from otto.edits.draft import Draft
from otto.edits.keys import set_key
from otto.edits.moves import move
from otto.errors import OttoError
from otto.layouts.paths import SHELF
from otto.text.display import quoted

ANSWERS = ("keep", "demote", "stand-down")


def review(draft: Draft, node: Node, answer: str) -> None:
    """`demote` archives the node. `keep` and `stand-down` mark it as reviewed today."""
    if answer not in ANSWERS:
        raise OttoError(f"{quoted(answer)} is not an answer", f"use one of {', '.join(ANSWERS)}")
    if node.tier not in SHELF:
        message = f"{node.name} is in the tier {node.tier}, and only the shelf is reviewed"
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


def _stand_down(draft: Draft, node: Node, document: Document) -> None:
    """Take a gotcha out of the tripwire table, and keep its trigger as `former_trigger`."""
    if node.tier != "gotcha":
        raise OttoError(f"{node.name} has no tripwire to stand down", "answer keep or demote")
    set_key(document, "trigger", "none")
    if node.trigger:
        set_key(document, "former_trigger", node.trigger)
    if node.list_of("match"):
        draft.notices.append(f"the `match` of {node.name} costs nothing at boot, and still fires")
