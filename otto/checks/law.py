"""What a law is."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from otto.checks.code.stale import Stale
from otto.graph.config import line_of_setting
from otto.graph.graph import Graph
from otto.graph.layouts import CONFIG
from otto.graph.ledger import Ledger
from otto.graph.node import NodeInfo
from otto.graph.outside_links import is_surely_dead
from otto.graph.table import WITH_PROBLEMS, key_group, tier_group
from otto.text.fields import DATE_KEYS
from otto.text.problems import Problem


class LawContext:
    """What a law checks: the nodes at `paths` in a graph, or with no `paths` all of them.

    `base` is the graph at the git revision of `--base`. `stale` has what a check against the code
    found, if one was made.
    """

    def __init__(
        self,
        graph: Graph,
        paths: Iterable[str] | None = None,
        base: Graph | None = None,
        stale: Sequence[Stale] = (),
    ) -> None:
        self.graph = graph
        self.config = graph.config
        self.base = base
        self.stale = stale
        self.is_whole_graph = paths is None
        self.paths: Set[str] = graph.by_path.fingerprints.keys()
        if paths is not None:
            self.paths = self.paths & set(paths)

    def among(self, paths: Set[str]) -> list[NodeInfo]:
        """The nodes at these paths that are being checked, by path."""
        return self.graph.by_path.nodes_at(paths & self.paths)

    @property
    def nodes(self) -> list[NodeInfo]:
        """All the nodes that are being checked. In a large graph the methods below are quicker."""
        return self.among(self.paths)

    def tier(self, tier: str) -> list[NodeInfo]:
        """The nodes being checked that are in a tier."""
        return self.among(self.graph.by_path.group(tier_group(tier)))

    def with_key(self, key: str) -> list[NodeInfo]:
        """The nodes being checked whose frontmatter gives a key a value."""
        return self.among(self.graph.by_path.group(key_group(key)))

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
        """The targets among `inexact_links` that are certainly dead, which is quick to tell."""
        targets = {target for _, target, _ in self.inexact_links}
        return {target for target in targets if is_surely_dead(self.graph, target)}

    @cached_property
    def _problems(self) -> list[tuple[str, Problem]]:
        nodes = self.among(self.graph.by_path.group(WITH_PROBLEMS))
        return self.graph.problems + [
            (node.path, problem) for node in nodes for problem in node.problems
        ]

    def parse_problems(self, law: str) -> Iterator[Problem]:
        """The problems under a law that the parser found while it read the files."""
        for path, problem in self._problems:
            if problem.law == law:
                yield problem._replace(path=path)

    def at_key(self, node: NodeInfo, key: str, message: str, cure: str) -> Problem:
        """A problem on the line of a node's frontmatter that has this key."""
        return Problem(node.path, self.graph.line_of(node, key), message, cure)

    def at_setting(self, key: str, message: str, cure: str) -> Problem:
        """A problem on the line of graph.config.json that has this key."""
        line = line_of_setting(self.graph.file_text(CONFIG) or "", key)
        return Problem(CONFIG, line, message, cure)


class Law(NamedTuple):
    """A function that yields problems. Its name is its id, and its docstring its manual entry."""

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


# Every law by its id. `laws.py` fills it. It is here so that the laws on settings can read it.
LAWS: dict[str, Law] = {}
