"""`mv`, `rm` and `cut`: moving or deleting a node or a section, without breaking links to it."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from otto.edits.document import Document, Splice, set_key
from otto.edits.draft import Draft
from otto.edits.naming import (
    FOLDERS,
    OPEN_TIERS,
    require_free_name,
    same_file,
    tier_named,
    unique_name,
)
from otto.errors import OttoError
from otto.graph.episodes import is_episode
from otto.graph.files import locate
from otto.graph.graph import Graph, is_committable
from otto.graph.layouts import CORE, HISTORY_TIERS
from otto.graph.node import NodeInfo, stem_of
from otto.graph.outside_links import links_from_outside
from otto.graph.parsing import prose_of
from otto.text.display import listed
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_offset, read_frontmatter
from otto.text.links import beside, split_target, unquote, wikilink_spans
from otto.text.secrets import mask
from otto.text.sections import Section, find_section, slug
from otto.text.sentences import strip_markup, truncate_bytes

# Group 1 is the local path in `[text](path)`, `![alt](path)` or `[label]: path`.
LOCAL_PATH = r"""(?mx)
    (?: \]\( | ^[ ]{0,3} \[ [^\]\n]{1,500} \]: ) [ ]{0,9} <?
    ( (?: [^\n<>\[\]():\#?\0] | \( [^\n()]{0,100} \) ){1,500}? ) (?= [\#)>] | [ ]+["'] | [ ]*$ )
"""
# The content of a section that is blank, or has only the link that `cut` leaves.
_EMPTY_OR_CUT = r"\s*(?:Moved to \[\[.*\]\]\.\s*)?"
_ARCHIVE_CURE = "to archive all of it, use `otto mv NAME --tier archive`"
_STUB_BODY = "\nThis node was deleted. The stub keeps the links to it in the record sound.\n"


def move(draft: Draft, node: NodeInfo, name: str | None, tier: str | None) -> None:
    """Give a node a new name, a new tier or both, and update the links to it.

    Nodes in the record (episodes, archive, rollups, ledger) are never rewritten. Their links still
    resolve, as the old name and path become aliases.
    """
    graph = draft.graph
    moved = _destination(graph, node, name, tier)
    if moved == node:
        draft.notices.append(f"{node.name} is there already")
        return
    for source in graph.links.backlinks(node):
        # Do not leak a git-ignored node's new name into a shared node. The alias keeps the link.
        would_leak = node.path in graph.ignored and source.path not in graph.ignored
        if source.tier not in HISTORY_TIERS and not would_leak:
            document = draft.open(source.path)
            _relink(graph, document, source, old=node, new=moved)
            draft.put(source.path, document.data)
    document = draft.open(node.path)
    if node.tier not in HISTORY_TIERS:
        _relink(graph, document, node, old=node, new=moved)
    _update_frontmatter(draft, document, node, moved)
    # A gotcha's `match` stops working when it moves. Outside the archive, a law reports that.
    if graph.stops_calls(node) and moved.tier == "archive":
        draft.notices.append(f"the `match` of {node.name} fires only while it is a gotcha")
    enters_boot_tier = moved.tier != node.tier and moved.tier in ("core", "state")
    draft.is_bookkeeping = not enters_boot_tier  # only a move into boot must meet the size caps
    _relocate(draft, node.path, moved.path, document.data)


def _destination(graph: Graph, node: NodeInfo, name: str | None, tier: str | None) -> NodeInfo:
    """The node with its new path, name and tier. Raises if the move is not allowed."""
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
        if not _must_stay_ignored(graph, node, FOLDERS[new_tier]):
            folder = FOLDERS[new_tier]
    path = posixpath.join(folder, f"{name or stem_of(node.path)}.md")
    # The core's file name is fixed. So is one that would change only in case, since on some
    # systems deleting the old file would delete the new.
    if node.path == CORE or same_file(path, node.path):
        path = node.path
    return node._replace(path=path, name=name or node.name, tier=new_tier)


def _must_stay_ignored(graph: Graph, node: NodeInfo, folder: str) -> bool:
    """Whether git ignores the node's file, but would commit it if it were moved to `folder`.

    Such a file stays where it is, and changes tier by a `tier:` key.
    """
    path = f"{folder}/{posixpath.basename(node.path)}"
    return node.path in graph.ignored and is_committable(graph.root, path)


def _require_tier_can_change(node: NodeInfo, new_tier: str) -> None:
    message = f"{node.path} has to stay in the tier {node.tier}"
    if node.path == CORE:
        raise OttoError(message, "`otto cut` moves a section out")
    if node.tier == "episode" and new_tier != "archive":
        raise OttoError(message, _ARCHIVE_CURE)


def _update_frontmatter(draft: Draft, document: Document, node: NodeInfo, moved: NodeInfo) -> None:
    """Set the keys that a move changes. `tier` is set if the old key or new folder disagrees."""
    set_key(document, "name", moved.name)
    if aliases := _aliases_after_move(draft.graph, node, moved):
        set_key(document, "aliases", aliases)
    declares_other_tier = node.text_of("tier").lower() not in ("", moved.tier)
    if declares_other_tier or draft.graph.layout.tier_of(moved.path) != moved.tier:
        set_key(document, "tier", moved.tier)
    if moved.tier == "state" and node.tier != "state":
        set_key(document, "updated", draft.today)


def _aliases_after_move(graph: Graph, node: NodeInfo, moved: NodeInfo) -> list[Value]:
    """The node's former names and paths, except its new ones and those that another node uses."""
    in_use = {moved.name, moved.path}
    for other in graph.names.sharing_key(node.name):
        if other != node:
            in_use.update([other.name, *other.list_of("aliases")])
    former = dict.fromkeys([*node.list_of("aliases"), node.name, node.path])
    return [name for name in former if name not in in_use]


def _relocate(draft: Draft, old_path: str, new_path: str, data: bytes) -> None:
    if old_path == new_path:
        draft.put(old_path, data)
    else:
        draft.create(new_path, data, copied_from=old_path)
        draft.put(old_path, None)


def remove(draft: Draft, node: NodeInfo) -> None:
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
    if living := [path for path, tier in sources if tier not in HISTORY_TIERS]:
        draft.notices.append(f"these link to {node.name} and need updating: {listed(living)}")
    if any(tier in HISTORY_TIERS for _, tier in sources):
        _replace_with_stub(draft, node)
    else:
        draft.put(node.path, None)


def _replace_with_stub(draft: Draft, node: NodeInfo) -> None:
    """Leave an archived node with only the name and aliases, so that links still resolve."""
    stub_path = node.path
    must_stay = _must_stay_ignored(draft.graph, node, "archive")
    if draft.graph.layout.tier_of(node.path) != "archive" and not must_stay:
        stem = unique_name(draft.graph, f"{slug(node.name)}-deleted", "archive")
        stub_path = f"archive/{stem}.md"
    fields: dict[str, Value] = {
        "name": node.name,
        "description": f"Deleted on {draft.today}",
        "aliases": list(dict.fromkeys([*node.list_of("aliases"), node.path])),
    }
    if must_stay:
        fields["tier"] = "archive"
    _relocate(draft, node.path, stub_path, (write_frontmatter(fields) + _STUB_BODY).encode())


def cut(draft: Draft, node: NodeInfo, heading: str) -> None:
    """Move a section, byte for byte, to a new archived node, and leave a link in its place."""
    _refuse_ledger(node)
    if is_episode(draft.graph, node):
        raise OttoError("an episode is append-only", _ARCHIVE_CURE)
    document = draft.open(node.path)
    section = find_section(document.text, heading, document.path)
    content = document.text[section.content : section.end]
    if re.fullmatch(_EMPTY_OR_CUT, content):
        draft.notices.append("that section is empty, or was cut already")
        return
    name = _archive_section(draft, node, document, section)
    # The heading stays, so that links to it still resolve.
    gap = "\n" if section.end < len(document.text) else ""
    document.splice(section.content, section.end, f"\n\nMoved to [[{name}]].\n{gap}")
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)


def _archive_section(draft: Draft, node: NodeInfo, document: Document, section: Section) -> str:
    """Copy a section of the node's document into a new archived node, and return its name."""
    title = strip_markup(mask(section.title))
    wanted_name = f"{slug(node.name, max_bytes=50)}-{slug(title, max_bytes=50)}".strip("-")
    name = unique_name(draft.graph, wanted_name, "archive")
    origin = f"{title}, cut from {node.name} on {draft.today}"
    description = truncate_bytes(origin, draft.graph.config.desc_byte_cap)
    frontmatter = write_frontmatter({"name": name, "description": description})
    data = document.excerpt(f"{frontmatter}\n", section.start, section.end)
    draft.create(f"archive/{name}.md", data, copied_from=node.path)
    return name


def _refuse_ledger(node: NodeInfo) -> None:
    if node.tier == "ledger":
        raise OttoError("a ledger cannot be moved, cut or deleted", "use `otto ledger correct`")


# Updating links after a move.


def _relink(
    graph: Graph, document: Document, source: NodeInfo, old: NodeInfo, new: NodeInfo
) -> None:
    """Point the links in `document`, the file of `source`, at `new` instead of `old`.

    If `source` is `old` itself, its other links are also rewritten to work from its new folder.
    """
    text = document.text
    body_start = body_offset(text)
    prose = prose_of(text, body_start)
    splices = [
        *_wikilink_splices(graph, prose, source, old, new),
        *_path_splices(graph, prose, source, old, new),
    ]
    # In frontmatter a new name could break the quoting. The links there then rely on the alias.
    if _changes_frontmatter_problems(document, splices):
        splices = [(start, end, link) for start, end, link in splices if start >= body_start]
    document.splice_all(splices)


def _changes_frontmatter_problems(document: Document, splices: list[Splice]) -> bool:
    """Whether these splices would add or remove a parsing problem in the frontmatter."""
    trial = Document(document.path, document.text.encode())
    trial.splice_all(splices)
    _, _, old_problems = read_frontmatter(document.text)
    _, _, new_problems = read_frontmatter(trial.text)
    return new_problems != old_problems


def _wikilink_splices(
    graph: Graph, prose: str, source: NodeInfo, old: NodeInfo, new: NodeInfo
) -> Iterator[Splice]:
    """A splice for each `[[link]]` in `source` that the move would break.

    A link to the moved node gets its new name, if it used the old name or a path. A link from the
    moved node is spelled out, if from the new folder it would lead to a different node.
    """
    source_moves = source == old and new.path != old.path
    for start, link in wikilink_spans(prose):
        name = link
        if link not in graph.names.exact:  # unless it is all a node's name, drop any `#heading`
            name, _ = split_target(link)
        matches = graph.names.find(name, source.path) if name else []
        if not matches:
            continue
        target = matches[0]
        end = start + len(name)
        if target == old:
            is_by_path = "/" in name
            if name != new.name and (old.name != new.name or is_by_path):
                yield start, end, new.name
        elif source_moves and graph.names.find(name, new.path) != [target]:
            yield start, end, target.name if target.named else target.path


def _path_splices(
    graph: Graph, prose: str, source: NodeInfo, old: NodeInfo, new: NodeInfo
) -> Iterator[Splice]:
    """A splice for each `[link](path)` in `source` that the move would break."""
    old_folder = posixpath.dirname(source.path)
    new_folder = posixpath.dirname(new.path) if source == old else old_folder
    for link in re.finditer(LOCAL_PATH, prose):
        path = unquote(link[1])
        start, end = link.span(1)
        if graph.links.linked_file(path, source) == old and old.path != new.path:
            yield start, end, as_url(_relative_path(new.path, new_folder))
        elif new_folder != old_folder and not path.startswith("/"):
            # `source` itself moves, so its relative links must start from its new folder.
            target = beside(source.path, path)
            if os.path.lexists(locate(graph.root, target)):
                yield start, end, as_url(_relative_path(target, new_folder))


def _relative_path(target: str, folder: str) -> str:
    """The path of `target` from a folder of the graph: `../a.png` from `x` is `../../a.png`."""
    # `relpath` works on absolute paths, so invent a root that is too deep for `..` to leave.
    root = "/" + "graph/" * (target.count("../") + 1)
    return posixpath.relpath(root + target, root + folder)


def as_url(path: str) -> str:
    """The path with the characters escaped that would break a markdown link."""
    return re.sub(r"[ %()]", lambda char: f"%{ord(char[0]):02X}", path)
