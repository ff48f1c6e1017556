"""`supersedes`: which nodes have been retired, and by what."""

from typing import NamedTuple

from otto.graph.names import Names
from otto.graph.node import NodeInfo
from otto.text.fields import Value

SUPERSEDES = "supersedes"


def superseded_names(value: Value) -> list[str]:
    """The names in a `supersedes` value. YAML reads an unquoted `[[name]]` as a nested list."""
    if isinstance(value, list):
        return [name for item in value for name in superseded_names(item)]
    if isinstance(value, str) and value.strip():
        return [value.strip().removeprefix("[[").removesuffix("]]")]
    return []


class Successor(NamedTuple):
    """The node that supersedes another, and the one that the chain of such nodes ends in."""

    direct: NodeInfo
    latest: NodeInfo


def find_successors(newer: list[NodeInfo], names: Names) -> dict[str, Successor]:
    """By the path of each superseded node, what replaced it.

    `newer` are the nodes that have `supersedes`. Those that supersede each other in a circle all
    stand, so that a slip silences no gotcha.
    """
    direct: dict[str, NodeInfo] = {}
    for node in newer:
        for name in superseded_names(node.fields[SUPERSEDES]):
            found = names.find(name, node.path)
            if len(found) == 1:
                direct[found[0].path] = node
    successors: dict[str, Successor] = {}
    visited: set[str] = set()
    for path in direct:
        walk = []
        while path in direct and path not in visited:
            visited.add(path)
            walk.append(path)
            path = direct[path].path
        if path in walk:  # from there on, the walk is a circle
            del walk[walk.index(path) :]
        for retired in reversed(walk):
            node = direct[retired]
            latest = successors[node.path].latest if node.path in successors else node
            successors[retired] = Successor(node, latest)
    return successors


def chain_after(path: str, successors: dict[str, Successor]) -> list[NodeInfo]:
    """The node that supersedes the one at `path`, the next, and so on."""
    chain = []
    while path in successors:
        chain.append(successors[path].direct)
        path = chain[-1].path
    return chain


def superseded_mark(successor: str | None) -> str:
    """What follows a node's name wherever it is shown."""
    return f" (superseded by [[{successor}]])" if successor else ""
