"""`supersedes`: which nodes have been retired, and by what."""

from __future__ import annotations

from otto.catalog.node import Node
from otto.graph.names import Names
from otto.text.fields import Value

SUPERSEDES = "supersedes"


def superseded_names(value: Value) -> list[str]:
    """The names in a `supersedes` value. YAML reads an unquoted `[[name]]` as a nested list."""
    if isinstance(value, list):
        return [name for item in value for name in superseded_names(item)]
    if isinstance(value, str) and value.strip():
        return [value.strip().removeprefix("[[").removesuffix("]]")]
    return []


def find_successors(newer: list[Node], names: Names) -> dict[str, list[Node]]:
    """By the path of each superseded node: the node that supersedes it, the next, and so on.

    `newer` are the nodes that have `supersedes`. Those that supersede each other in a circle all
    stand, so that a slip silences no gotcha.
    """
    direct: dict[str, Node] = {}
    for node in newer:
        for name in superseded_names(node.fields[SUPERSEDES]):
            found = names.find(name, node.path)
            if len(found) == 1:
                direct[found[0].path] = node
    chains = {path: _chain(path, direct) for path in direct}
    return {path: list(chain.values()) for path, chain in chains.items() if path not in chain}


def _chain(path: str, direct: dict[str, Node]) -> dict[str, Node]:
    """The successors of a node, by path and in order. In a circle, the last is the node itself."""
    chain: dict[str, Node] = {}
    while path in direct and direct[path].path not in chain:
        node = direct[path]
        chain[node.path] = node
        path = node.path
    return chain


def superseded_mark(successor: str | None) -> str:
    """What follows a node's name wherever it is shown."""
    return f" (superseded by [[{successor}]])" if successor else ""
