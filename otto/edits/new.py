"""`new`: adding one node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.catalog.node import Node
from otto.edits.arming import Arming, missing_match
from otto.edits.document import given_text
from otto.edits.draft import Draft
from otto.edits.naming import FOLDERS, OPEN_TIERS, require_free_name, tier_named
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.supersession import SUPERSEDES
from otto.layouts.paths import CORE, RECORD, TIERS
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import ended
from otto.text.terms import content_terms, jaccard

_TWIN_SIMILARITY = 0.6


def new(
    draft: Draft,
    tier: str,
    name: str,
    description: str,
    arming: Arming,
    body: str,
    supersedes: Sequence[str],
) -> None:
    """Add a node in its tier's folder, with a notice if another seems to say the same."""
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
    draft.create(f"{FOLDERS[tier]}/{name}.md", text.encode())

    if tier == "gotcha" and not any(arming.match):
        draft.notices.append(missing_match(name, arming.trigger or ""))

    if tier in RECORD or supersedes:
        return
    if twin := _find_twin(graph, name, description):
        draft.notices.append(
            f"{twin.path} looks like a duplicate; if so, `otto undo` and edit that"
        )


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


def _find_twin(graph: Graph, name: str, description: str) -> Node | None:
    """The living node with the most similar name or description, if it is similar enough."""
    name_terms = set(content_terms(name))
    description_terms = set(content_terms(description))

    def similarity(node: Node) -> float:
        by_name = _similarity(name_terms, node.name)
        return max(by_name, _similarity(description_terms, node.description))

    living = [node for tier in TIERS if tier not in RECORD for node in graph.tier(tier)]
    closest = max(sorted(living, key=lambda node: node.path), key=similarity, default=None)
    if closest and similarity(closest) >= _TWIN_SIMILARITY:
        return closest
    return None


def _similarity(terms: set[str], text: str) -> float:
    """How far the text has the same terms, from 0 to 1. One shared term counts for nothing."""
    text_terms = set(content_terms(text))
    if len(terms & text_terms) < 2:
        return 0
    return jaccard(terms, text_terms)
