"""`Law`, and `LawContext`, which is the input of every law."""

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
from otto.graph.results import cached_suspects
from otto.graph.table import WITH_PROBLEMS, key_group, tier_group
from otto.text.fields import DATE_KEYS
from otto.text.problems import Problem


class LawContext:
    """The input of a law: a graph, and the `paths` of the nodes to check (by default, all).

    `base` is the graph at the git revision of `--base`. `stale` has the stale references that the
    check against the code found.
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

    def nodes_at(self, paths: Set[str]) -> list[NodeInfo]:
        """The nodes being checked that have one of these paths, sorted by path."""
        return self.graph.by_path.nodes_at(paths & self.paths)

    @property
    def nodes(self) -> list[NodeInfo]:
        """All the nodes being checked. In a large graph, `tier` and `with_key` are faster."""
        return self.nodes_at(self.paths)

    def tier(self, tier: str) -> list[NodeInfo]:
        """The nodes being checked that are in a tier."""
        return self.nodes_at(self.graph.by_path.group(tier_group(tier)))

    def with_key(self, key: str) -> list[NodeInfo]:
        """The nodes being checked whose frontmatter gives a key a value."""
        return self.nodes_at(self.graph.by_path.group(key_group(key)))

    @cached_property
    def date_keys(self) -> list[tuple[NodeInfo, str]]:
        """A (node, key) pair for each date in frontmatter, such as `updated:`."""
        return [(node, key) for key in DATE_KEYS for node in self.with_key(key)]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.graph)

    @cached_property
    def inexact_links(self) -> list[tuple[NodeInfo, str, int]]:
        """The node, target and line of each wikilink whose target is not exactly a node's name."""
        table, names = self.graph.by_path, self.graph.names.paths.keys()
        if self.is_whole_graph:
            paths = cached_suspects(self.graph, "links", lambda: table.linking_beyond(names))
            nodes = table.nodes_at(paths)
        else:
            nodes = self.nodes
        return [
            (node, target, line)
            for node in nodes
            for target, line in zip(node.links, node.link_lines, strict=True)
            if target not in names
        ]

    @cached_property
    def dead_targets(self) -> set[str]:
        """The targets of `inexact_links` that a fast test shows to match no node or file."""
        targets = {target for _, target, _ in self.inexact_links}
        return {target for target in targets if is_surely_dead(self.graph, target)}

    @cached_property
    def _all_parse_problems(self) -> list[tuple[str, Problem]]:
        """The path and problem of everything that loading the graph and parsing its nodes found."""
        nodes = self.nodes_at(self.graph.by_path.group(WITH_PROBLEMS))
        return self.graph.problems + [
            (node.path, problem) for node in nodes for problem in node.problems
        ]

    def parse_problems(self, law: str) -> Iterator[Problem]:
        """This law's problems that were found at parse time, and cached with their nodes."""
        for path, problem in self._all_parse_problems:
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

    check: Callable[[LawContext], Iterator[Problem]]
    level: str

    @property
    def id(self) -> str:
        return self.check.__name__.replace("_", "-")

    @property
    def manual(self) -> list[str]:
        """The docstring's paragraphs: the rule, then its reasons and details."""
        paragraphs = (self.check.__doc__ or self.id).split("\n\n")
        return [" ".join(paragraph.split()) for paragraph in paragraphs]


# Every law by its id. `laws.py` fills it. It is defined here so that laws can import it too.
LAWS: dict[str, Law] = {}
