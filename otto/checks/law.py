"""What a law is."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from otto.checks.code.stale import Stale
from otto.graph.config import line_of_setting
from otto.graph.graph import Graph
from otto.graph.layouts import CONFIG
from otto.graph.ledger import Ledger
from otto.graph.node import NodeInfo
from otto.graph.outside_links import is_surely_dead
from otto.graph.table import Outline, key_group, tier_group
from otto.text.fields import DATE_KEYS
from otto.text.problems import Problem


class LawContext:
    """What the laws judge: a graph, the nodes of it that are in question, and its `base`.

    Without `nodes`, all are in question. `base` is the graph at the revision of `--base`.
    `stale` is what a check against the code has found, if one was made.
    """

    def __init__(
        self,
        graph: Graph,
        nodes: list[NodeInfo] | None = None,
        base: Graph | None = None,
        stale: Sequence[Stale] = (),
    ) -> None:
        self.stale = stale
        self.graph = graph
        self.config = graph.config
        self.base = base
        self.is_whole_graph = nodes is None
        self._given_nodes = nodes

    @cached_property
    def paths(self) -> Collection[str]:
        """The paths of the nodes in question."""
        if self._given_nodes is None:
            return self.graph.by_path
        return {node.path for node in self._given_nodes}

    @property
    def nodes(self) -> list[NodeInfo]:
        """The nodes in question. Building them all is slow, so a law tries the methods below."""
        return self.graph.nodes if self._given_nodes is None else self._given_nodes

    def outlines(self) -> list[Outline]:
        """The name, description and size of each node in question."""
        table = self.graph.by_path
        return table.outlines if self.is_whole_graph else list(map(table.outline, self.paths))

    def tier(self, tier: str) -> list[NodeInfo]:
        """The nodes in question that are in a tier."""
        if self.is_whole_graph:
            return self.graph.tier(tier)
        return [node for node in self.nodes if node.tier == tier]

    def with_key(self, key: str) -> list[NodeInfo]:
        """The nodes in question whose frontmatter gives a key a value."""
        if self.is_whole_graph:
            return self.graph.with_key(key)
        return [node for node in self.nodes if node.fields.get(key)]

    def without_key(self, tier: str, key: str) -> list[NodeInfo]:
        """The nodes in question that are in a tier, and whose frontmatter gives a key no value."""
        table = self.graph.by_path
        if self.is_whole_graph:
            return table.nodes_at(table.group(tier_group(tier)) - table.group(key_group(key)))
        return [node for node in self.tier(tier) if not node.fields.get(key)]

    @cached_property
    def dated(self) -> list[tuple[NodeInfo, str]]:
        """Each node that gives a date, with the key that it is under."""
        return [(node, key) for key in DATE_KEYS for node in self.with_key(key)]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.graph)

    @cached_property
    def inexact_links(self) -> list[tuple[NodeInfo, str, int]]:
        """The node, target and line of each wikilink that is not simply a node's name."""
        table, names = self.graph.by_path, self.graph.names.paths.keys()
        nodes = table.nodes_at(table.linking_beyond(names)) if self.is_whole_graph else self.nodes
        return [
            (node, target, line)
            for node in nodes
            for target, line in zip(node.links, node.link_lines, strict=True)
            if target not in names
        ]

    @cached_property
    def dead_targets(self) -> set[str]:
        """Those targets of `inexact_links` that can be told to be dead without following them."""
        targets = {target for _, target, _ in self.inexact_links}
        return {target for target in targets if is_surely_dead(self.graph, target)}

    @cached_property
    def _problems(self) -> list[tuple[str, Problem]]:
        nodes = self.graph.with_problems if self.is_whole_graph else self.nodes
        return self.graph.problems + [
            (node.path, problem) for node in nodes for problem in node.problems
        ]

    def parse_problems(self, law: str) -> Iterator[Problem]:
        """The breaches of a law that were noted as faults while the files were read."""
        for path, problem in self._problems:
            if problem.law == law:
                yield problem._replace(path=path)

    def at_key(self, node: NodeInfo, key: str, message: str, cure: str) -> Problem:
        """A breach on the line of a node's frontmatter that has this key."""
        return Problem(node.path, self.graph.line_of(node, key), message, cure)

    def at_setting(self, key: str, message: str, cure: str) -> Problem:
        """A breach on the line of graph.config.json that has this key."""
        line = line_of_setting(self.graph.file_text(CONFIG) or "", key)
        return Problem(CONFIG, line, message, cure)


class Law(NamedTuple):
    """A function that yields breaches. Its name is its id, and its docstring its manual entry."""

    test: Callable[[LawContext], Iterator[Problem]]
    level: str

    @property
    def id(self) -> str:
        return self.test.__name__.replace("_", "-")

    @property
    def manual(self) -> list[str]:
        """The docstring's paragraphs: the rule, then its reasons and details."""
        paragraphs = (self.test.__doc__ or self.id).split("\n\n")
        return [" ".join(paragraph.split()) for paragraph in paragraphs]


# Every law by its id. `laws/__init__.py` fills it; it is here for the laws that judge settings.
LAWS: dict[str, Law] = {}
