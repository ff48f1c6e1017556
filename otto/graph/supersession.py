"""`supersedes`: which nodes have been retired, and by what."""

from typing import NamedTuple

from otto.graph.names import Names
from otto.graph.node import NodeInfo
from otto.text.fields import Value

SUPERSEDES = "supersedes"


class Successor(NamedTuple):
    """If B supersedes A and C supersedes B, then for A, `direct` is B and `latest` is C."""

    direct: NodeInfo
    latest: NodeInfo


def find_successors(newer: list[NodeInfo], names: Names) -> dict[str, Successor]:
    """The successor of each superseded node, by path. `newer` are the nodes with `supersedes`.

    Nodes that supersede each other in a cycle are left out, so that a mistake disables no gotcha.
    """
    direct = _direct_successors(newer, names)
    successors: dict[str, Successor] = {}
    visited: set[str] = set()
    for path in direct:
        chain = []  # this path, its successor, and so on, up to the end or to one already visited
        while path in direct and path not in visited:
            visited.add(path)
            chain.append(path)
            path = direct[path].path
        if path in chain:  # from there on, the chain is a cycle
            del chain[chain.index(path) :]
        for superseded in reversed(chain):
            node = direct[superseded]
            latest = successors[node.path].latest if node.path in successors else node
            successors[superseded] = Successor(node, latest)
    return successors


def superseded_names(value: Value) -> list[str]:
    """The names in a `supersedes` value. YAML reads an unquoted `[[name]]` as a nested list."""
    if isinstance(value, list):
        return [name for item in value for name in superseded_names(item)]
    if isinstance(value, str) and value.strip():
        return [value.strip().removeprefix("[[").removesuffix("]]")]
    return []


def chain_after(path: str, successors: dict[str, Successor]) -> list[NodeInfo]:
    """The node that supersedes the one at `path`, the next, and so on."""
    chain = []
    while path in successors:
        chain.append(successors[path].direct)
        path = chain[-1].path
    return chain


def superseded_mark(successor: str | None) -> str:
    """The suffix for a superseded node's name. Empty if there is no successor."""
    return f" (superseded by [[{successor}]])" if successor else ""


def _direct_successors(newer: list[NodeInfo], names: Names) -> dict[str, NodeInfo]:
    """By path, the node whose `supersedes` names that path. Ambiguous names are ignored."""
    direct = {}
    for node in newer:
        for name in superseded_names(node.fields[SUPERSEDES]):
            found = names.find(name, node.path)
            if len(found) == 1:
                direct[found[0].path] = node
    return direct
