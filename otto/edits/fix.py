"""`validate --fix`: the repairs to frontmatter that cannot change what a node means."""

from __future__ import annotations

from otto.catalog.node import Node
from otto.edits.document import Document
from otto.edits.draft import Draft
from otto.edits.keys import ensure_frontmatter, entries_of, set_key
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.text.fields import Value
from otto.text.frontmatter import body_of, read_frontmatter
from otto.text.wording import describe


def fix(draft: Draft) -> None:
    graph = draft.graph
    laws = {law for law in ("frontmatter", "loose-yaml") if graph.config.laws.get(law) != "off"}
    for node in graph.nodes:
        if broken := laws.intersection(fault.law for fault in node.faults):
            try:
                document = draft.open(node.path)
                if "frontmatter" in broken:
                    _complete(graph, node, document)
                if "loose-yaml" in broken:
                    _quote(document)
                draft.put(node.path, document.data)
            except OttoError:
                continue  # its finding stands, with its cure


def _complete(graph: Graph, node: Node, document: Document) -> None:
    description = describe(body_of(document.text), graph.config.desc_byte_cap) or node.name
    wanted: dict[str, Value] = {"description": description}
    if name := _safe_name(graph, node):
        wanted = {"name": name, **wanted}
    ensure_frontmatter(document, wanted)
    fields, _, faults = read_frontmatter(document.text)
    # A line that cannot be read may be the very key that seems to be missing.
    if fields is not None and all(fault.law != "frontmatter" for fault in faults):
        for key, value in wanted.items():
            if not fields.get(key):
                set_key(document, key, value)


def _safe_name(graph: Graph, node: Node) -> str:
    """The file's stem or else its path: the first that would capture no link to another node."""
    others = [other for other in graph.names.sharing_key(node.name) if other is not node]
    names = (node.name, node.path[:-3])
    return next(
        (name for name in names if not any(graph.names.fits(name, one) for one in others)), ""
    )


def _quote(document: Document) -> None:
    for key, entry in entries_of(document).items():
        if entry.loose and entry.value is not None:
            set_key(document, key, entry.value)
