"""`validate --fix`: the repairs to frontmatter that cannot change what a node means."""

from __future__ import annotations

from contextlib import suppress

from otto.catalog.node import Node
from otto.edits.document import Document
from otto.edits.draft import Draft
from otto.edits.keys import ensure_frontmatter, entries_of, set_key
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.text.fields import Value
from otto.text.frontmatter import body_of, read_frontmatter
from otto.text.wording import describe

_FIXABLE_LAWS = ("frontmatter", "loose-yaml")


def fix(draft: Draft) -> None:
    """Add missing names and descriptions, and quote values that other YAML tools would misread."""
    graph = draft.graph
    laws = {law for law in _FIXABLE_LAWS if graph.config.laws.get(law) != "off"}
    for node in graph.faulty:
        if broken_laws := laws.intersection(fault.law for fault in node.faults):
            with suppress(OttoError):  # a node that cannot be fixed keeps its finding
                _fix_node(draft, node, broken_laws)


def _fix_node(draft: Draft, node: Node, broken_laws: set[str]) -> None:
    document = draft.open(node.path)
    if "frontmatter" in broken_laws:
        _add_missing_keys(draft.graph, node, document)
    if "loose-yaml" in broken_laws:
        _quote_loose_values(document)
    draft.put(node.path, document.data)


def _add_missing_keys(graph: Graph, node: Node, document: Document) -> None:
    defaults: dict[str, Value] = {}
    if name := _safe_name(graph, node):
        defaults["name"] = name
    description = describe(body_of(document.text), graph.config.desc_byte_cap)
    defaults["description"] = description or node.name
    ensure_frontmatter(document, defaults)
    fields, _, faults = read_frontmatter(document.text)
    # A line that cannot be read may be the very key that seems to be missing.
    if fields is None or any(fault.law == "frontmatter" for fault in faults):
        return
    for key, value in defaults.items():
        if not fields.get(key):
            set_key(document, key, value)


def _safe_name(graph: Graph, node: Node) -> str | None:
    """A name that takes no link from another node: the file's stem, or its path without `.md`."""
    rivals = [rival for rival in graph.names.sharing_key(node.name) if rival != node]
    for name in (node.name, node.path[: -len(".md")]):
        if not any(graph.names.fits(name, rival) for rival in rivals):
            return name
    return None


def _quote_loose_values(document: Document) -> None:
    for key, entry in entries_of(document).items():
        if entry.loose and entry.value is not None:
            set_key(document, key, entry.value)
