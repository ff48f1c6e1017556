"""`mv`, `rm` and `cut`: writes that take text away from where it was."""

from __future__ import annotations

import posixpath
import re

from otto.catalog.node import Node, stem_of
from otto.edits.draft import Draft
from otto.edits.keys import set_key
from otto.edits.naming import (
    FOLDERS,
    OPEN_TIERS,
    free_name,
    require_free_name,
    same_file,
    tier_named,
)
from otto.edits.relink import relink
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.reach import links_from_outside
from otto.graph.record import is_episode
from otto.layouts.paths import CORE, RECORD
from otto.text.display import listed
from otto.text.fields import Value, write_frontmatter
from otto.text.secrets import mask
from otto.text.sections import find_section, slug
from otto.text.wording import plain, within

_RETIRE = "`otto mv NAME --tier archive` retires it whole"


def move(draft: Draft, node: Node, name: str | None, tier: str | None) -> None:
    graph = draft.graph
    moved = _destination(graph, node, name, tier)
    if moved == node:
        draft.notices.append(f"{node.name} is there already")
        return
    for source in graph.links.backlinks(node):
        if source.tier not in RECORD:
            document = draft.open(source.path)
            relink(graph, document, source, node, moved)
            draft.put(source.path, document.data)
    document = draft.open(node.path)
    if node.tier not in RECORD:
        relink(graph, document, node, node, moved)
    set_key(document, "name", moved.name)
    if aliases := _aliases(graph, node, moved):
        set_key(document, "aliases", aliases)
    if (
        node.text_of("tier").lower() not in ("", moved.tier)
        or graph.layout.tier_of(moved.path) != moved.tier
    ):
        set_key(document, "tier", moved.tier)
    becomes_state = moved.tier == "state" and node.tier != "state"
    if becomes_state:
        set_key(document, "updated", draft.today)
    if graph.is_guard(node) and moved.tier != "gotcha":
        draft.notices.append(f"the `match` of {node.name} fires only while it is a gotcha")
    draft.is_bookkeeping = moved.tier == node.tier or moved.tier not in ("core", "state")
    _relocate(draft, node.path, moved.path, document.data)


def _destination(graph: Graph, node: Node, name: str | None, tier: str | None) -> Node:
    if name is None and tier is None:
        raise OttoError("there is nowhere to move it", "give a new name, --tier or both")
    _refuse_ledger(node)
    if name is not None:
        require_free_name(graph, name, node)
    folder = posixpath.dirname(node.path)
    if tier is not None and tier != node.tier:
        tier = tier_named(tier, (*OPEN_TIERS, "core"))
    if tier is not None and tier != node.tier:
        if node.path == CORE or (node.tier == "episode" and tier != "archive"):
            cure = "`otto cut` moves a section out" if node.path == CORE else _RETIRE
            raise OttoError(f"{node.path} has to stay in the tier {node.tier}", cure)
        folder = FOLDERS[tier]
    path = posixpath.join(folder, f"{name or stem_of(node.path)}.md")
    if node.path == CORE or same_file(path, node.path):
        path = node.path  # where case is ignored, deleting the old file would delete the new
    return node._replace(path=path, name=name or node.name, tier=tier or node.tier)


def _aliases(graph: Graph, node: Node, moved: Node) -> list[Value]:
    """What the node has been called, less what it is called now and what another node is."""
    others = [other for other in graph.names.sharing_key(node.name) if other is not node]
    taken = {name for other in others for name in (other.name, *other.list_of("aliases"))}
    former = dict.fromkeys([*node.list_of("aliases"), node.name, node.path])
    return [name for name in former if name not in (moved.name, moved.path, *taken)]


def _relocate(draft: Draft, old: str, new: str, data: bytes) -> None:
    if old == new:
        draft.put(old, data)
    else:
        draft.create(new, data, like=old)
        draft.put(old, None)


def remove(draft: Draft, node: Node) -> None:
    graph = draft.graph
    _refuse_ledger(node)
    if node.path == CORE:
        raise OttoError(f"{CORE} is the core, and is not deleted", "`otto edit` changes it")
    if is_episode(graph, node):
        cure = "an old one belongs in the archive"
        raise OttoError(f"{node.path} is the record, and is not deleted", cure)
    linkers = [(one.path, one.tier) for one in graph.links.backlinks(node)]
    linkers += links_from_outside(graph, node)
    if living := [path for path, tier in linkers if tier not in RECORD]:
        draft.notices.append(f"these link to {node.name} and need mending: {listed(living)}")
    if len(living) == len(linkers):
        draft.put(node.path, None)
    else:
        _leave_stub(draft, node)


def _leave_stub(draft: Draft, node: Node) -> None:
    graph, path = draft.graph, node.path
    if graph.layout.tier_of(path) != "archive":
        path = f"archive/{free_name(graph, f'{slug(node.name)}-deleted', 'archive')}.md"
    aliases: list[Value] = [*dict.fromkeys([*node.list_of("aliases"), node.path])]
    fields: dict[str, Value] = {
        "name": node.name,
        "description": f"Deleted on {draft.today}",
        "aliases": aliases,
    }
    body = "\nThis node was deleted. The stub keeps the links to it in the record sound.\n"
    _relocate(draft, node.path, path, (write_frontmatter(fields) + body).encode())


def cut(draft: Draft, node: Node, heading: str) -> None:
    _refuse_ledger(node)
    if is_episode(draft.graph, node):
        raise OttoError("an episode is only added to", _RETIRE)
    document = draft.open(node.path)
    section = find_section(document.text, heading, document.path)
    content = document.text[section.content : section.end]
    if re.fullmatch(r"\s*(?:Moved to \[\[.*\]\]\.\s*)?", content):
        draft.notices.append("that section is empty, or was cut already")
        return
    title = plain(mask(section.title))
    name = free_name(draft.graph, f"{slug(node.name, 50)}-{slug(title, 50)}".strip("-"), "archive")
    about = f"{title}, cut from {node.name} on {draft.today}"
    description = within(about, draft.graph.config.desc_byte_cap)
    frontmatter = write_frontmatter({"name": name, "description": description}) + "\n"
    data = document.excerpt(frontmatter, section.start, section.end)
    draft.create(f"archive/{name}.md", data, like=node.path)
    # The heading stays, so that links to it still arrive at the pointer.
    gap = "\n" if section.end < len(document.text) else ""
    document.splice(section.content, section.end, f"\n\nMoved to [[{name}]].\n{gap}")
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)


def _refuse_ledger(node: Node) -> None:
    if node.tier == "ledger":
        raise OttoError("a ledger is never moved, cut or deleted", "use `otto ledger correct`")
