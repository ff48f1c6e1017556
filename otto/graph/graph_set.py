"""A graph, its lobes and the personal graph as one set of nodes, for reading and searching."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.layouts import PERSONAL
from otto.graph.node import NodeInfo
from otto.graph.table import NodeView
from otto.text.display import quoted
from otto.text.names import did_you_mean


class GraphSet:
    """Several graphs, in which each path starts with the prefix of the graph that owns it.

    The prefix is empty for the `main` graph, the folder for a lobe (`api/notes/a.md`), and
    `personal:` for the personal graph. Laws and writes work on one `Graph` at a time instead.
    """

    def __init__(self, main: Graph, personal: Graph | None = None) -> None:
        self.main = main
        self.by_prefix = dict(main.with_lobes())
        if personal:
            self.by_prefix.update(personal.with_lobes(PERSONAL))

    @classmethod
    def of_personal(cls, personal: Graph) -> "GraphSet":
        """A set of the personal graph alone, for a project with no graph. `main` is empty."""
        return cls(Graph(personal.root, personal.now, only=()), personal)

    @cached_property
    def nodes(self) -> Mapping[str, NodeInfo]:
        """Every node by its path. A node's own `path` has no prefix."""
        if len(self.by_prefix) == 1:
            return self.main.by_path
        paths = {
            prefix + path: None
            for prefix, graph in self.by_prefix.items()
            for path in graph.by_path
        }
        return NodeView(paths, self._node_at)

    def _node_at(self, path: str) -> NodeInfo:
        graph, own_path = self.locate(path)
        return graph.by_path[own_path]

    @cached_property
    def fingerprints(self) -> dict[str, int]:
        """The fingerprint of each node's file, by path. 0 means that it is not known."""
        if len(self.by_prefix) == 1:
            return self.main.by_path.fingerprints
        return {
            prefix + path: fingerprint
            for prefix, graph in self.by_prefix.items()
            for path, fingerprint in graph.by_path.fingerprints.items()
        }

    def owner_of(self, path: str) -> tuple[str, Graph]:
        """The prefix of the innermost graph that contains a path, and that graph."""
        prefix = max(filter(path.startswith, self.by_prefix), key=len)
        return prefix, self.by_prefix[prefix]

    def locate(self, path: str) -> tuple[Graph, str]:
        """The graph that holds a path, and the path without that graph's prefix."""
        prefix, graph = self.owner_of(path)
        return graph, path.removeprefix(prefix)

    def by_owner(self, paths: Iterable[str]) -> dict[tuple[str, Graph], list[str]]:
        """The paths grouped by `owner_of`, deduplicated, and without their prefixes."""
        groups: dict[tuple[str, Graph], list[str]] = {}
        for path in dict.fromkeys(paths):
            prefix, graph = self.owner_of(path)
            groups.setdefault((prefix, graph), []).append(path.removeprefix(prefix))
        return groups

    def path_of(self, name: str) -> str:
        """The path of the node with this name or path, main graph first. Raises if none has it."""
        name = name.strip().removeprefix("[[").removesuffix("]]")
        if name not in self.main.names.paths and name in self.nodes:  # a path, and no node's name
            return name
        for prefix, graph in self.by_prefix.items():
            own_name = name.removeprefix(prefix)
            if graph.names.find(own_name, whole=True):
                return prefix + graph.node(own_name).path
        if name.startswith(PERSONAL) and PERSONAL in self.by_prefix:
            cure = did_you_mean(name, self.main.node_names(), "look for it with `otto search`")
            raise OttoError(f"no node is named {quoted(name)}", cure)
        return self.main.node(name).path  # it accepts a file's own path too, or else raises

    def text(self, path: str) -> str:
        graph, own_path = self.locate(path)
        return graph.text(own_path)

    def day_of(self, path: str) -> date:
        graph, own_path = self.locate(path)
        return graph.day_of(own_path)

    def superseded_by(self, path: str) -> str | None:
        graph, own_path = self.locate(path)
        return graph.superseded_by(own_path)
