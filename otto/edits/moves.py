"""`mv`, `rm`, `cut` and `review`: moving or retiring a node, and keeping the links to it true."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from otto.checks.code.stale import KNOWN_GONE
from otto.edits.document import Document, Splice, set_key
from otto.edits.draft import Draft
from otto.edits.naming import (
    FOLDERS,
    OPEN_TIERS,
    free_name,
    require_free_name,
    same_file,
    tier_named,
)
from otto.errors import OttoError
from otto.graph.episodes import is_episode
from otto.graph.files import locate
from otto.graph.graph import Graph, is_committable
from otto.graph.layouts import CORE, RECORD, SHELF
from otto.graph.node import NodeInfo, stem_of
from otto.graph.outside_links import links_from_outside
from otto.graph.parsing import prose_of
from otto.text.display import listed, quoted
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_offset, read_frontmatter
from otto.text.links import beside, split_target, unquote, wikilink_spans
from otto.text.secrets import mask
from otto.text.sections import Section, find_section, slug
from otto.text.sentences import plain, within

# Keeping links true when a node is renamed or moved.

# The path in a markdown link, a picture or a link definition.
LOCAL_PATH = r"""(?mx)
    (?: \]\( | ^[ ]{0,3} \[ [^\]\n]{1,500} \]: ) [ ]{0,9} <?
    ( (?: [^\n<>\[\]():\#?\0] | \( [^\n()]{0,100} \) ){1,500}? ) (?= [\#)>] | [ ]+["'] | [ ]*$ )
"""


def relink(
    graph: Graph, document: Document, source: NodeInfo, old: NodeInfo, new: NodeInfo
) -> None:
    """Point the links in `document`, which is the file of `source`, at `new` in place of `old`.

    If `source` is `old` itself, its other links are also respelled to work from its new folder.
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
    trial = Document(document.path, document.text.encode())
    trial.splice_all(splices)
    _, _, old_problems = read_frontmatter(document.text)
    _, _, new_problems = read_frontmatter(trial.text)
    return new_problems != old_problems


def _wikilink_splices(
    graph: Graph, prose: str, source: NodeInfo, old: NodeInfo, new: NodeInfo
) -> Iterator[Splice]:
    """Respell each `[[link]]` in `source` that would no longer reach its node after the move."""
    source_moves = source == old and new.path != old.path
    for start, link in wikilink_spans(prose):
        name = link
        if link not in graph.names.exact:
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
    """Respell each `[link](path)` in `source` that would no longer reach its file."""
    old_folder = posixpath.dirname(source.path)
    new_folder = posixpath.dirname(new.path) if source == old else old_folder
    for link in re.finditer(LOCAL_PATH, prose):
        path = unquote(link[1])
        start, end = link.span(1)
        if graph.links.linked_file(path, source) == old and old.path != new.path:
            yield start, end, as_url(_relative_path(new.path, new_folder))
        elif new_folder != old_folder and not path.startswith("/"):
            target = beside(source.path, path)
            if os.path.lexists(locate(graph.root, target)):
                yield start, end, as_url(_relative_path(target, new_folder))


def _relative_path(target: str, folder: str) -> str:
    """The way to `target` from a folder of the graph: `../a.png` from `x` is `../../a.png`."""
    # `relpath` works on absolute paths, so invent a root that is too deep for `..` to leave.
    root = "/" + "graph/" * (target.count("../") + 1)
    return posixpath.relpath(root + target, root + folder)


def as_url(path: str) -> str:
    """The path with the characters escaped that would break a markdown link."""
    return re.sub(r"[ %()]", lambda char: f"%{ord(char[0]):02X}", path)


# `mv`, `rm` and `cut`: writes that take text away from where it was.

_ARCHIVE_CURE = "to archive all of it, use `otto mv NAME --tier archive`"
_STUB_BODY = "\nThis node was deleted. The stub keeps the links to it in the record sound.\n"


def move(draft: Draft, node: NodeInfo, name: str | None, tier: str | None) -> None:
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
    if graph.stops_calls(node) and moved.tier == "archive":  # elsewhere, `dead-rule` says so
        draft.notices.append(f"the `match` of {node.name} fires only while it is a gotcha")
    enters_boot_tier = moved.tier != node.tier and moved.tier in ("core", "state")
    draft.is_bookkeeping = not enters_boot_tier
    _relocate(draft, node.path, moved.path, document.data)


def _destination(graph: Graph, node: NodeInfo, name: str | None, tier: str | None) -> NodeInfo:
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


def _must_stay(graph: Graph, node: NodeInfo, folder: str) -> bool:
    """Whether git ignores a node, but would not in this folder. A `tier:` key then moves it."""
    path = f"{folder}/{posixpath.basename(node.path)}"
    return node.path in graph.ignored and is_committable(graph.root, path)


def _require_tier_can_change(node: NodeInfo, new_tier: str) -> None:
    message = f"{node.path} has to stay in the tier {node.tier}"
    if node.path == CORE:
        raise OttoError(message, "`otto cut` moves a section out")
    if node.tier == "episode" and new_tier != "archive":
        raise OttoError(message, _ARCHIVE_CURE)


def _update_frontmatter(draft: Draft, document: Document, node: NodeInfo, moved: NodeInfo) -> None:
    """Set the keys that a move changes. `tier` is added only if the folder does not imply it."""
    set_key(document, "name", moved.name)
    if aliases := _aliases_after_move(draft.graph, node, moved):
        set_key(document, "aliases", aliases)
    declares_other_tier = node.text_of("tier").lower() not in ("", moved.tier)
    if declares_other_tier or draft.graph.layout.tier_of(moved.path) != moved.tier:
        set_key(document, "tier", moved.tier)
    if moved.tier == "state" and node.tier != "state":
        set_key(document, "updated", draft.today)


def _aliases_after_move(graph: Graph, node: NodeInfo, moved: NodeInfo) -> list[Value]:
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
    if living := [path for path, tier in sources if tier not in RECORD]:
        draft.notices.append(f"these link to {node.name} and need updating: {listed(living)}")
    if any(tier in RECORD for _, tier in sources):
        _replace_with_stub(draft, node)
    else:
        draft.put(node.path, None)


def _replace_with_stub(draft: Draft, node: NodeInfo) -> None:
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


def cut(draft: Draft, node: NodeInfo, heading: str) -> None:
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


def _archive_section(draft: Draft, node: NodeInfo, document: Document, section: Section) -> str:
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


def _refuse_ledger(node: NodeInfo) -> None:
    if node.tier == "ledger":
        raise OttoError("a ledger cannot be moved, cut or deleted", "use `otto ledger correct`")


# `review`: answering the librarian, or the check against the code, about one node.

ANSWERS = ("keep", "demote", "stand-down")


def review(draft: Draft, node: NodeInfo, answer: str, gone: Sequence[str] = ()) -> None:
    """`demote` archives the node. `keep` and `stand-down` mark it as reviewed today.

    `gone` are the stale references that it is to keep. Any node can be reviewed for those.
    """
    if answer not in ANSWERS:
        raise OttoError(f"{quoted(answer)} is not an answer", f"use one of {', '.join(ANSWERS)}")
    if gone:
        _accept(draft, node, gone)
        if node.tier not in SHELF or not draft.graph.layout.is_editable:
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


def _accept(draft: Draft, node: NodeInfo, gone: Sequence[str]) -> None:
    """List references as known to be gone. Another tool's file gets a comment in place of a key."""
    document = draft.open(node.path)
    if draft.graph.layout.is_editable:
        set_key(document, KNOWN_GONE, [*node.list_of(KNOWN_GONE), *gone])
    else:
        names = ", ".join(f'"{name}"' for name in gone)
        document.append(f"<!-- {KNOWN_GONE}: {names} -->", gap=2)
    draft.is_bookkeeping = True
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
