"""The dated logs of a memory."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.graph.graph import Graph
from otto.graph.record import is_episode
from otto.text.dates import day_in, first_day_in
from otto.text.display import listed
from otto.text.frontmatter import body_offset
from otto.text.lines import LineCounter, line_at
from otto.text.sections import sections_of


class Log(NamedTuple):
    """One day's text from one file. `line` is the number of its first line there."""

    day: date
    path: str
    line: int
    text: str


class _Entry(NamedTuple):
    """Where a log is: a whole file that has not been read yet, or a section that has."""

    day: date
    node: Node
    section: Log | None = None


def body_as_log(day: date, path: str, text: str) -> Log:
    """A file's text after its frontmatter, as the log of that day."""
    start = body_offset(text)
    return Log(day, path, line=line_at(text, start), text=text[start:])


class Logs:
    """A graph's episodes, those in the archive too. No text is kept: each pass reads the files."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        nodes = [*graph.tier("episode"), *graph.tier("archive")]
        self._nodes = [node for node in nodes if is_episode(graph, node) and not node.is_copy]
        self._skipped_paths: dict[str, None] = {}  # an ordered set

    def between(self, first: date = date.min, last: date = date.max) -> Iterator[Log]:
        """The logs of these days, oldest first."""
        return (self._read(entry) for entry in self._entries() if first <= entry.day <= last)

    @property
    def notices(self) -> list[str]:
        """A notice if there are no logs, or if the passes so far had to skip some files."""
        if not self._nodes:
            logs = "episodes" if self._graph.layout.is_ours else "logs named YYYY-MM-DD.md"
            return [f"there are no {logs} here yet; `otto log` starts one"]
        if not self._skipped_paths:
            return []
        paths = listed(list(self._skipped_paths), 3)
        cure = "put YYYY-MM-DD in its name or its headings"
        return [f"no date or no text in {paths}, so it is skipped; {cure}"]

    def _entries(self) -> list[_Entry]:
        """An entry for each log, oldest first."""
        entries = []
        for node in self._nodes:
            day = _day_of(node)
            if day:
                entries.append(_Entry(day, node))
                continue
            sections = _dated_sections(node.path, self._graph.text(node.path))
            entries += [_Entry(section.day, node, section) for section in sections]
            if not sections:
                self._skipped_paths[node.path] = None
        return sorted(entries, key=lambda entry: (entry.day, entry.node.path))

    def _read(self, entry: _Entry) -> Log:
        if entry.section:
            return entry.section
        path = entry.node.path
        if entry.node.is_unreadable:
            self._skipped_paths[path] = None
        return body_as_log(entry.day, path, self._graph.text(path))


def _day_of(node: Node) -> date | None:
    """The one day that a whole file is about. A timeline has none: its headings give its days.

    A date in the file's name comes first, since an episode that was `updated:` is still of its day.
    """
    stem = stem_of(node.path)
    if stem == "timeline":
        return None
    if day := day_in(stem):
        return day
    created = node.time_of("date") or node.time_of("created")
    return created.date() if created else node.day


def _dated_sections(path: str, text: str) -> list[Log]:
    """A log for each section that has a date in its heading, and is not inside another such."""
    logs = []
    lines = LineCounter(text)
    last_end = 0
    for section in sections_of(text):
        if section.start >= last_end and (day := first_day_in(section.title)):
            line = lines.line_at(section.start)
            logs.append(Log(day, path, line, text[section.start : section.end]))
            last_end = section.end
    return logs
