"""What a law is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import chain, filterfalse
from operator import attrgetter
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.config import line_of_setting
from otto.graph.graph import Graph
from otto.graph.ledger import Ledger
from otto.layouts.paths import CONFIG
from otto.text.fields import DATE_KEYS


class Breach(NamedTuple):
    """One place where a law is broken.

    `lenient` makes it a warning under a law of errors. `excess` is how far a cap is overrun.
    """

    path: str
    line: int
    message: str
    cure: str
    lenient: bool = False
    excess: float = 0


class LawContext:
    """What the laws judge: a graph, those of its nodes that are in question, and its `base`."""

    def __init__(
        self, graph: Graph, nodes: list[Node] | None = None, base: Graph | None = None
    ) -> None:
        self.graph, self.config, self.base = graph, graph.config, base
        self.nodes = graph.nodes if nodes is None else nodes
        faulty = filter(attrgetter("faults"), self.nodes)
        self._faults = graph.faults + [(node.path, one) for node in faulty for one in node.faults]

    @cached_property
    def dated(self) -> list[tuple[Node, str]]:
        """Each node that gives a date, with the key that it is under."""
        nodes = list(filter(attrgetter("fields"), self.nodes))
        return [(node, key) for key in DATE_KEYS for node in nodes if node.fields.get(key)]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.graph)

    def tier(self, tier: str) -> list[Node]:
        if self.nodes is self.graph.nodes:
            return self.graph.tier(tier)
        return [node for node in self.nodes if node.tier == tier]

    @cached_property
    def inexact_targets(self) -> dict[str, bool]:
        """Each target that is not simply a node's name, and whether it is sure to be dead."""
        targets = chain.from_iterable(map(attrgetter("links"), self.nodes))
        inexact = dict.fromkeys(filterfalse(self.graph.names.exact.__contains__, targets))
        return {target: self.graph.links.is_unknown(target) for target in inexact}

    def links_to(self, targets: Collection[str]) -> Iterator[tuple[Node, str, int]]:
        """The node, target and line of each link to one of these targets."""
        for node in self.nodes if targets else ():
            for target, line in zip(node.links, node.link_lines, strict=True):
                if target in targets:
                    yield node, target, line

    def met_in_reading(self, law: str) -> Iterator[Breach]:
        """The breaches that were noted while the files were read."""
        return (
            Breach(path, fault.line, fault.message, fault.cure)
            for path, fault in self._faults
            if fault.law == law
        )

    def at_key(self, node: Node, key: str, message: str, cure: str) -> Breach:
        return Breach(node.path, self.graph.line_of(node, key), message, cure)

    def at_setting(self, key: str, message: str, cure: str) -> Breach:
        line = line_of_setting(self.graph.file_text(CONFIG) or "", key)
        return Breach(CONFIG, line, message, cure)


class Law(NamedTuple):
    """A function that yields breaches. Its name is its id, and its docstring its manual entry."""

    test: Callable[[LawContext], Iterator[Breach]]
    level: str

    @property
    def id(self) -> str:
        return self.test.__name__.replace("_", "-")

    @property
    def manual(self) -> list[str]:
        """The docstring's paragraphs: the rule, then its reasons and details."""
        return [" ".join(part.split()) for part in (self.test.__doc__ or self.id).split("\n\n")]
