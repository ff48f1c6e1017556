"""What a project's instruction files cost on each host."""

import os
from typing import NamedTuple

from otto.files import locate
from otto.graph.graph import Graph


class HostLoad(NamedTuple):
    """The files that a host loads in every session, and those that wait until they are needed.

    `bytes` and `tokens` are the cost of the first kind.
    """

    host: str
    always: list[str]
    bytes: int
    tokens: int
    on_demand: list[str]
    on_demand_tokens: int


def host_loads(graph: Graph) -> list[HostLoad]:
    """The load of each host that reads anything here. A memory in another layout has none."""
    if not graph.layout.is_project:
        return []
    from otto.graph.loads import READERS, Loading  # slow to import, and only this layout needs it

    loads = []
    for reader in READERS:
        loading = Loading(graph, reader)
        if loading.always or loading.on_demand:
            size, tokens = _cost(graph, loading.always)
            _, later = _cost(graph, loading.on_demand)
            loads.append(
                HostLoad(reader.host, loading.always, size, tokens, loading.on_demand, later)
            )
    return loads


def _cost(graph: Graph, paths: list[str]) -> tuple[int, int]:
    """The bytes and tokens of some files. One that is no node is only measured."""
    nodes = [graph.by_path[path] for path in paths if path in graph.by_path]
    others = [locate(graph.root, path) for path in paths if path not in graph.by_path]
    other_bytes = sum(map(os.path.getsize, others))
    size = sum(node.size for node in nodes) + other_bytes
    return size, sum(node.tokens for node in nodes) + other_bytes // 4
