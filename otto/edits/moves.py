"""`mv`, `rm` and `cut`: writes that take text away from where it was."""

from __future__ import annotations

import posixpath
import re

from otto.catalog.node import Node, stem_of
from otto.edits.document import Document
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
from otto.graph.ignored import is_committable
from otto.graph.reach import links_from_outside
from otto.graph.record import is_episode
from otto.layouts.paths import CORE, RECORD
from otto.text.display import listed
from otto.text.fields import Value, write_frontmatter
from otto.text.secrets import mask
from otto.text.sections import Section, find_section, slug
from otto.text.wording import plain, within

_ARCHIVE_CURE = "to archive all of it, use `otto mv NAME --tier archive`"
_STUB_BODY = "\nThis node was deleted. The stub keeps the links to it in the record sound.\n"


def move(draft: Draft, node: Node, name: str | None, tier: str | None) -> None:
    """Give a node a new name, a new tier or both, and update the links to it in living nodes.

    The record is never rewritten. Its links still resolve, as the old name and path become aliases.
    """
    graph = draft.graph
    moved = _destination(graph, node, name, tier)
    if moved == node:
        draft.notices.append(f"{node.name} is there already")
        return
    for source in graph.links.backlinks(node):
        # A shared node is not told a private one's new name. The alias serves its link.
        is_private = node.path in graph.ignored and source.path not in graph.ignored
        if source.tier not in RECORD and not is_private:
            document = draft.open(source.path)
            relink(graph, document, source, old=node, new=moved)
            draft.put(source.path, document.data)
    document = draft.open(node.path)
    if node.tier not in RECORD:
        relink(graph, document, node, old=node, new=moved)
    _update_frontmatter(draft, document, node, moved)
    if graph.is_guard(node) and moved.tier == "archive":  # elsewhere, `dead-rule` says so
        draft.notices.append(f"the `match` of {node.name} fires only while it is a gotcha")
    enters_boot_tier = moved.tier != node.tier and moved.tier in ("core", "state")
    draft.is_bookkeeping = not enters_boot_tier
    _relocate(draft, node.path, moved.path, document.data)


def _destination(graph: Graph, node: Node, name: str | None, tier: str | None) -> Node:
    """The node with the path, name and tier that it will have. Raises if it may not have them."""
    if name is None and tier is None:
        raise OttoError("no new name or tier was given", "give a new name, --tier or both")
    _refuse_ledger(node)
    if name is not None:
        require_free_name(graph, name, owner=node)
    new_tier = node.tier
    if tier is not None and tier != node.tier:
        new_tier = tier_named(tier, (*OPEN_TIERS, "core"))
    folder = posixpath.dirname(node.path)
    if new_tier != node.tier:
        _require_tier_can_change(node, new_tier)
        if not _must_stay(graph, node, FOLDERS[new_tier]):
            folder = FOLDERS[new_tier]
    path = posixpath.join(folder, f"{name or stem_of(node.path)}.md")
    if node.path == CORE or same_file(path, node.path):
        path = node.path  # where case is ignored, deleting the old file would delete the new
    return node._replace(path=path, name=name or node.name, tier=new_tier)


def _must_stay(graph: Graph, node: Node, folder: str) -> bool:
    """Whether git ignores a node, but would not in this folder. A `tier:` key then moves it."""
    path = f"{folder}/{posixpath.basename(node.path)}"
    return node.path in graph.ignored and is_committable(graph.root, path)


def _require_tier_can_change(node: Node, new_tier: str) -> None:
    message = f"{node.path} has to stay in the tier {node.tier}"
    if node.path == CORE:
        raise OttoError(message, "`otto cut` moves a section out")
    if node.tier == "episode" and new_tier != "archive":
        raise OttoError(message, _ARCHIVE_CURE)


def _update_frontmatter(draft: Draft, document: Document, node: Node, moved: Node) -> None:
    """Set the keys that a move changes. `tier` is added only if the folder does not imply it."""
    set_key(document, "name", moved.name)
    if aliases := _aliases_after_move(draft.graph, node, moved):
        set_key(document, "aliases", aliases)
    declares_other_tier = node.text_of("tier").lower() not in ("", moved.tier)
    if declares_other_tier or draft.graph.layout.tier_of(moved.path) != moved.tier:
        set_key(document, "tier", moved.tier)
    if moved.tier == "state" and node.tier != "state":
        set_key(document, "updated", draft.today)


def _aliases_after_move(graph: Graph, node: Node, moved: Node) -> list[Value]:
    """The node's former names and paths, except those that it or another node now goes by."""
    in_use = {moved.name, moved.path}
    for rival in graph.names.sharing_key(node.name):
        if rival != node:
            in_use.update([rival.name, *rival.list_of("aliases")])
    former = dict.fromkeys([*node.list_of("aliases"), node.name, node.path])
    return [name for name in former if name not in in_use]


def _relocate(draft: Draft, old_path: str, new_path: str, data: bytes) -> None:
    """Replace a file by one with these bytes at `new_path`, which may be the same path."""
    if old_path == new_path:
        draft.put(old_path, data)
    else:
        draft.create(new_path, data, like=old_path)
        draft.put(old_path, None)


def remove(draft: Draft, node: Node) -> None:
    """Delete a node. If the record links to it, a stub in the archive takes its place."""
    graph = draft.graph
    _refuse_ledger(node)
    if node.path == CORE:
        raise OttoError(f"{CORE} is the core, and cannot be deleted", "change it with `otto edit`")
    if is_episode(graph, node):
        cure = "archive it with `otto mv NAME --tier archive`"
        raise OttoError(f"{node.path} is an episode, and cannot be deleted", cure)
    sources = [(source.path, source.tier) for source in graph.links.backlinks(node)]
    sources += links_from_outside(graph, node)
    if living := [path for path, tier in sources if tier not in RECORD]:
        draft.notices.append(f"these link to {node.name} and need updating: {listed(living)}")
    if any(tier in RECORD for _, tier in sources):
        _replace_with_stub(draft, node)
    else:
        draft.put(node.path, None)


def _replace_with_stub(draft: Draft, node: Node) -> None:
    """Leave an archived node with only the name and aliases, so that links still resolve."""
    stub_path = node.path
    must_stay = _must_stay(draft.graph, node, "archive")
    if draft.graph.layout.tier_of(node.path) != "archive" and not must_stay:
        stem = free_name(draft.graph, f"{slug(node.name)}-deleted", "archive")
        stub_path = f"archive/{stem}.md"
    fields: dict[str, Value] = {
        "name": node.name,
        "description": f"Deleted on {draft.today}",
        "aliases": list(dict.fromkeys([*node.list_of("aliases"), node.path])),
    }
    if must_stay:
        fields["tier"] = "archive"
    _relocate(draft, node.path, stub_path, (write_frontmatter(fields) + _STUB_BODY).encode())


def cut(draft: Draft, node: Node, heading: str) -> None:
    """Move a section to a new node in the archive, byte for byte, and leave a link to that."""
    _refuse_ledger(node)
    if is_episode(draft.graph, node):
        raise OttoError("an episode is append-only", _ARCHIVE_CURE)
    document = draft.open(node.path)
    section = find_section(document.text, heading, document.path)
    content = document.text[section.content : section.end]
    if re.fullmatch(r"\s*(?:Moved to \[\[.*\]\]\.\s*)?", content):
        draft.notices.append("that section is empty, or was cut already")
        return
    name = _archive_section(draft, node, document, section)
    # The heading stays, so that links to it still resolve.
    gap = "\n" if section.end < len(document.text) else ""
    document.splice(section.content, section.end, f"\n\nMoved to [[{name}]].\n{gap}")
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)


def _archive_section(draft: Draft, node: Node, document: Document, section: Section) -> str:
    """Copy a section of the node's document into a new archived node, and return its name."""
    title = plain(mask(section.title))
    wanted_name = f"{slug(node.name, 50)}-{slug(title, 50)}".strip("-")
    name = free_name(draft.graph, wanted_name, "archive")
    origin = f"{title}, cut from {node.name} on {draft.today}"
    description = within(origin, draft.graph.config.desc_byte_cap)
    frontmatter = write_frontmatter({"name": name, "description": description})
    data = document.excerpt(f"{frontmatter}\n", section.start, section.end)
    draft.create(f"archive/{name}.md", data, like=node.path)
    return name


def _refuse_ledger(node: Node) -> None:
    if node.tier == "ledger":
        raise OttoError("a ledger cannot be moved, cut or deleted", "use `otto ledger correct`")
