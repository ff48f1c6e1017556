"""Planning rollups: which periods need a new one, and what each should say."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from otto.errors import Progress
from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.graph.periods import Period, periods_of
from otto.sleep.adviser import Adviser
from otto.sleep.digest import Digester
from otto.sleep.proposals import hash_of
from otto.sleep.statements import Logs, Statement, statements_of
from otto.text.display import counted, listed
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_of
from otto.text.lines import size_of

_FRONTMATTER_BYTES = 400  # of a node's size limit are reserved for its frontmatter
_MODEL_INPUT_RATIO = 1.4  # a model is given this much more than will fit, and makes it shorter


class _LogInfo(NamedTuple):
    """A log's metadata, which is kept in memory in place of its text."""

    day: date
    size: int
    hash: str


class Rollup(NamedTuple):
    """A file to write, and the text that it replaces, if any."""

    path: str
    text: str
    old: str | None


class RollupPlanner:
    """Plans rollups. It reads a year's logs at a time, so memory does not grow with the years."""

    def __init__(self, graph: Graph, adviser: Adviser) -> None:
        self._graph = graph
        self._adviser = adviser
        self._logs = Logs(graph)
        self._logs_by_period: dict[Period, list[_LogInfo]] = {}  # oldest first
        for log in self._logs.between():
            source = _LogInfo(log.day, size_of(log.text), hash_of(str(log.day), log.text.strip()))
            for period in periods_of(log.day):
                self._logs_by_period.setdefault(period, []).append(source)
        self._kept_paths: dict[str, list[str]] = {}  # outdated rollups, by the reason to keep them

    def rollups(self, progress: Progress | None) -> Iterator[Rollup]:
        """A rollup for each week, month and year that lacks one, or whose logs have changed."""
        outdated = sorted(self._periods_to_roll_up(), key=lambda period: period.name)
        done = 0
        for year, periods in groupby(outdated, lambda period: period.year):
            statements = self._statements_by_period(year)
            background = []  # the whole year's statements, which show what is rare or routine
            for period in statements:
                if period.kind == "year":
                    background += statements[period]
            digester = Digester(background)
            for period in periods:
                if statements[period] or self._existing_rollup(period):
                    yield self._rollup(period, statements[period], digester)
                done += 1
                if progress:
                    progress("rolling up periods", done, len(outdated))

    @property
    def notices(self) -> list[str]:
        return self._logs.notices + [
            f"kept {listed(paths, 3)}, {reason}; delete a rollup to have it made again"
            for reason, paths in self._kept_paths.items()
        ]

    def _periods_to_roll_up(self) -> Iterator[Period]:
        """The periods whose rollup is missing, or whose logs have changed since it was made.

        A rollup that must not be overwritten is skipped, and recorded for `notices`.
        """
        for period in self._logs_by_period:
            rollup = self._existing_rollup(period)
            if not rollup:
                yield period
            elif rollup.text_of("sources") != self._fingerprint(period):
                reason = self._reason_to_keep(rollup, period)
                if reason:
                    self._kept_paths.setdefault(reason, []).append(rollup.path)
                else:
                    yield period

    def _existing_rollup(self, period: Period) -> NodeInfo | None:
        return self._graph.by_path.get(period.path(self._graph.layout))

    def _reason_to_keep(self, rollup: NodeInfo, period: Period) -> str:
        """Why regenerating a rollup would lose something, or "" if it would not."""
        hash_when_generated = rollup.text_of("seal")
        if hash_when_generated != _body_hash(body_of(self._graph.unmasked_text(rollup))):
            return "written or edited by hand"
        if _has_lost_logs(rollup, self._logs_by_period[period]):
            return "made from logs that are gone"
        return ""

    def _statements_by_period(self, year: int) -> dict[Period, list[Statement]]:
        """The statements of a year's periods. Its first and last weeks may cross the new year."""
        days: list[date] = []
        for period, sources in self._logs_by_period.items():
            if period.year == year:
                days += [source.day for source in sources]
        by_period: dict[Period, list[Statement]] = defaultdict(list)
        for log in self._logs.between(min(days), max(days)):
            statements = list(statements_of(log))
            for period in periods_of(log.day):
                by_period[period] += statements
        return by_period

    def _max_bytes(self, period: Period) -> int:
        """The size allowed for a rollup's body: a share of its logs' size, within limits."""
        config = self._graph.config
        share = getattr(config, f"rollup_{period.kind}_share")
        log_bytes = sum(source.size for source in self._logs_by_period[period])
        wanted = max(config.rollup_min_bytes, int(share * log_bytes))
        return min(wanted, config.node_byte_cap - _FRONTMATTER_BYTES)

    def _fingerprint(self, period: Period) -> str:
        """A hash of a period's logs and of its rollup's size. Moving a log does not change it."""
        hashes = sorted(source.hash for source in self._logs_by_period[period])
        return hash_of(str(self._max_bytes(period)), *hashes)

    def _rollup(self, period: Period, statements: list[Statement], digester: Digester) -> Rollup:
        """A period's rollup, shortened by the model if there is one, with any keys a user added."""
        max_bytes = self._max_bytes(period)
        condensed = []
        if self._adviser.can_chat:
            model_input = digester.digest(statements, int(max_bytes * _MODEL_INPUT_RATIO))
            condensed = self._adviser.condense(model_input)
        body = digester.text(condensed or statements, max_bytes)
        fields = self._new_frontmatter(period, body, is_by_model=bool(condensed))
        old_text = None
        existing = self._existing_rollup(period)
        if existing:
            fields |= _fields_to_keep(existing, period, fields)
            old_text = self._graph.raw_text(existing)
        return Rollup(period.path(self._graph.layout), write_frontmatter(fields) + body, old_text)

    def _new_frontmatter(self, period: Period, body: str, is_by_model: bool) -> dict[str, Value]:
        path = period.path(self._graph.layout)
        namesakes = self._graph.names.find(period.name)
        is_name_taken = any(node.named and node.path != path for node in namesakes)
        sources = self._logs_by_period[period]
        first, last = sources[0].day, sources[-1].day
        logs = counted(len(sources), "log")
        fields: dict[str, Value] = {
            "name": f"rollup-{period.name}" if is_name_taken else period.name,
            "description": f"The {period.kind} in brief, from {logs}, {first} to {last}",
            "copy": "true",
            "logs": str(len(sources)),
            "from": str(first),
            "to": str(last),
            "sources": self._fingerprint(period),
            "seal": _body_hash(body),
        }
        if is_by_model:
            fields["worded_by"] = self._adviser.name
        if "[[" in body:
            fields["forward_links"] = "true"  # so that a quoted dead link is only a warning
        return fields


def _fields_to_keep(
    rollup: NodeInfo, period: Period, generated: dict[str, Value]
) -> dict[str, Value]:
    """The fields that survive regeneration: the name, added keys and a reworded description."""
    generated_keys = {*generated, "worded_by", "forward_links"}
    kept = {key: value for key, value in rollup.fields.items() if key not in generated_keys}
    kept["name"] = rollup.name
    if not rollup.description.startswith(f"The {period.kind} in brief"):
        kept["description"] = rollup.description
    return kept


def _body_hash(body: str) -> str:
    """A hash of a body's words, so that an edit changes it but a formatter does not."""
    return hash_of(*body.split())


def _has_lost_logs(rollup: NodeInfo, sources: list[_LogInfo]) -> bool:
    """Whether fewer logs are left in a rollup's span of days than it was made from."""
    made_from = rollup.text_of("logs")
    if not made_from.isdecimal():
        return False
    first, last = rollup.text_of("from"), rollup.text_of("to")
    remaining = [source for source in sources if first <= str(source.day) <= last]
    return len(remaining) < int(made_from[:9])  # `int` refuses thousands of digits
