"""`new`: adding one node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.catalog.node import Node
from otto.edits.arming import Arming, missing_match
from otto.edits.document import given_text
from otto.edits.draft import Draft
from otto.edits.naming import FOLDERS, OPEN_TIERS, require_free_name, tier_named
from otto.errors import OttoError
from otto.graph.supersession import SUPERSEDES
from otto.layouts.paths import CORE
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import ended


def new(
    draft: Draft,
    tier: str,
    name: str,
    description: str,
    arming: Arming,
    body: str,
    supersedes: Sequence[str],
) -> str:
    """Add a node in its tier's folder, and return its path."""
    graph = draft.graph
    tier = tier_named(tier, OPEN_TIERS)
    require_free_name(graph, name)
    if tier != "gotcha" and any(arming):
        cause = "only a gotcha has a trigger, a match or a symptom"
        raise OttoError(cause, "use `otto new gotcha`")

    fields: dict[str, Value] = {"name": name, "description": given_text(description, "description")}
    fields |= arming.fields()
    if supersedes:
        fields[SUPERSEDES] = [_supersede(draft, graph.node(old)) for old in supersedes]
    if tier == "state":
        fields["updated"] = draft.today
    text = write_frontmatter(fields)
    if body:
        text += ended("\n" + given_text(body, "body"))
    path = f"{FOLDERS[tier]}/{name}.md"
    draft.create(path, text.encode())

    if tier == "gotcha" and not any(arming.match):
        draft.notices.append(missing_match(name, arming.trigger or ""))
    return path


def _supersede(draft: Draft, node: Node) -> str:
    """Note what superseding the node changes, and return the name to list in `supersedes`."""
    if node.path == CORE:
        raise OttoError("the core cannot be superseded", "change it with `otto edit`")
    if node.tier == "gotcha" and (node.trigger or node.list_of("match") or node.list_of("symptom")):
        draft.notices.append(f"{node.name} no longer fires")
    elif node.tier in ("core", "state"):
        cure = f"`otto mv {node.name} --tier archive` takes it out"
        draft.notices.append(f"{node.name} still loads, marked as superseded; {cure}")
    return draft.graph.names.handle(node)
