"""The list of notes in boot. An agent does not look for a note that it has never heard of."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from otto.catalog.table import TRIGGERED
from otto.graph.graph import Graph
from otto.graph.recency import most_recent_first
from otto.text.display import counted, printable
from otto.text.lines import weight_of
from otto.text.links import opens_with_link

_HEADING = "Before you work on the subject of one of these notes, read it with `otto read NAME`."
_SEPARATOR = ", "

Entry = tuple[str, str]  # a note's name and its description


def note_list(graph: Graph, cap: int) -> str:
    """The graph's notes in at most `cap` tokens: described, or by name, or only the most recent."""
    paths = notes_to_list(graph) if cap and graph.layout.is_ours else set()
    if not paths:
        return ""
    names = _SEPARATOR.join(map(graph.by_path.names.__getitem__, paths))
    if weight_of(names) <= 4 * cap:  # else no description need be loaded
        outlines = map(graph.by_path.outline, paths)
        if text := whole_list([(note.name, note.description) for note in outlines], cap):
            return text
    return _partial_list(_by_priority(graph, paths), len(paths), cap)


def notes_to_list(graph: Graph) -> set[str]:
    """The paths of the living notes and gotchas that have no line of their own in boot yet."""
    in_boot = {*graph.by_path.group(TRIGGERED), *_indexed_in_boot(graph)}
    return set(graph.shelf_paths).difference(in_boot, graph.successors, graph.marked("copy"))


def whole_list(entries: Collection[Entry], cap: int) -> str:
    """All the notes, with their descriptions if those fit. Empty if not even their names do."""
    entries = sorted(entries)
    described = list(map(_line, entries))
    for lines in (described, [_SEPARATOR.join(name for name, _ in entries)]):
        text = _text(lines)
        if weight_of(text) <= 4 * cap:
            return text
    return ""


def _line(entry: Entry) -> str:
    name, description = entry
    return f"- {name}" if description in ("", name) else f"- {name}: {description}"


def _partial_list(names: Iterable[str], total: int, cap: int) -> str:
    """As many of the first names as fit, and a count of the rest."""
    room = 4 * cap - weight_of(_text(["", _count_line(total)]))
    if room < 0:
        return ""
    shown = []
    for name in names:
        room -= weight_of(name + _SEPARATOR)
        if room < 0:
            break
        shown.append(name)
    return _text([_SEPARATOR.join(sorted(shown)), _count_line(total - len(shown))])


def _count_line(count: int) -> str:
    return f"And {counted(count, 'more note')}, which `otto search` finds."


def _text(lines: list[str]) -> str:
    return "\n".join([_HEADING, *map(printable, lines), ""])


def _by_priority(graph: Graph, paths: set[str]) -> list[str]:
    """The names of these notes by date, after those that ask to be listed with `listed: true`."""
    ordered = most_recent_first(graph, paths)
    ordered.sort(key=graph.marked("listed").__contains__, reverse=True)
    return [graph.by_path.names[path] for path in ordered]


def _indexed_in_boot(graph: Graph) -> set[str]:
    """The paths of the notes that the core or the state lists, as in `- [[deploy]]: the steps`."""
    paths = set()
    for node in graph.always_loaded:
        if not node.links and not node.file_links:
            continue
        lines = graph.unmasked_text(node).split("\n")
        entries = {number for number, line in enumerate(lines, 1) if opens_with_link(line)}
        links = zip(node.links, node.link_lines, strict=True)
        listing = node._replace(
            links=tuple(link for link, line in links if line in entries),
            file_links=tuple(link for link in node.file_links if link[1] in entries),
        )
        paths.update(graph.links.linked_paths(listing))
    return paths
