"""`log`: adding an entry to this branch's episode of the day."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from otto.catalog.node import Node
from otto.edits.document import given_text
from otto.edits.draft import Draft
from otto.edits.naming import free_name
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.text.fields import write_frontmatter
from otto.text.lines import size_of, trim
from otto.text.markdown import prose
from otto.text.wording import describe

# The same words from the same agent this soon are a retry. Later, they are news.
RETRY_WINDOW = timedelta(minutes=30)


def log(draft: Draft, text: str, branch: str, agent: str) -> None:
    graph = draft.graph
    text = closed(trim(given_text(text, "text")))
    if not text:
        raise OttoError("there is nothing to log", "give the text, or - to read it from stdin")
    after_time = f"{f' {agent}' if agent else ''}\n\n{text}\n"
    if _is_retry(graph, branch, after_time):
        draft.notices.append("that entry was logged a moment ago, and is not logged twice")
        return
    entry = f"## {graph.now.strftime(graph.layout.log_time_format)}{after_time}"
    if not graph.layout.is_ours:
        _add_to_hosts_log(draft, entry)
    elif not _add_to_episode(draft, branch, entry):
        _begin_episode(draft, branch, entry, text)


def _add_to_hosts_log(draft: Draft, entry: str) -> None:
    document = draft.open(path := _hosts_log(draft.graph))
    document.append(entry if document.text else f"# {draft.today}\n\n{entry}", gap=2)
    draft.put(path, document.data)


def _add_to_episode(draft: Draft, branch: str, entry: str) -> bool:
    """False if today has no episode that can take the entry."""
    graph = draft.graph
    if size_of(entry) > graph.config.node_byte_cap:
        message = f"the entry has {size_of(entry):,} bytes, more than an episode may hold"
        raise OttoError(message, "log its gist, and keep the rest with `otto new archive NAME`")
    for last in _episodes(graph, graph.now.date(), branch)[-1:]:
        document = draft.open(last.path)
        document.append(entry, gap=2)
        if size_of(document.text) <= graph.config.node_byte_cap and document.can_be_saved():
            draft.put(last.path, document.data)
            return True
    return False


def _begin_episode(draft: Draft, branch: str, entry: str, text: str) -> None:
    graph = draft.graph
    name = f"{draft.today}-{branch}"
    if name in graph.names.exact or f"episodes/{name}.md" in graph.times:
        name = free_name(graph, name, "episodes")
    description = describe(text, graph.config.desc_byte_cap) or f"The log of {draft.today}"
    frontmatter = write_frontmatter({"name": name, "description": description})
    draft.create(f"episodes/{name}.md", f"{frontmatter}\n{entry}".encode())


def _hosts_log(graph: Graph) -> str:
    """The file in which another tool's memory keeps today."""
    logs = [node.path for node in graph.tier("episode")]
    return graph.layout.log_path(graph.now.date(), logs)


def closed(text: str) -> str:
    """The text, with a fence or comment that it left open closed, so that it swallows no more."""
    for closer in ("", "\n-->", *(f"\n{fence}" for fence in re.findall(r"`{3,}|~{3,}", text)[-3:])):
        if prose(f"{text}{closer}\n\nx").endswith("x"):
            return text + closer
    return text


def _episodes(graph: Graph, day: date, branch: str) -> list[Node]:
    """This branch's episodes of that day, in the order that they were begun."""
    if not graph.layout.is_ours:
        node = graph.by_path.get(_hosts_log(graph))
        return [node] if node and day == graph.now.date() else []
    prefix = f"episodes/{day}-{branch}"
    nodes = [node for node in graph.tier("episode") if node.path.startswith(prefix)]
    ours = [node for node in nodes if re.fullmatch(r"(-\d+)?\.md", node.path[len(prefix) :])]
    return sorted(ours, key=lambda node: int(node.path[len(prefix) + 1 : -3] or 0))


def _is_retry(graph: Graph, branch: str, after_time: str) -> bool:
    now = graph.now.replace(tzinfo=None)
    for day in {(now - RETRY_WINDOW).date(), now.date()}:
        midnight = datetime(day.year, day.month, day.day)
        for node in _episodes(graph, day, branch):
            times = _times_of(after_time, graph.unmasked_text(node).replace(f"## {day} ", "## "))
            if any(abs(now - midnight - time) <= RETRY_WINDOW for time in times):
                return True
    return False


def _times_of(after_time: str, episode: str) -> Iterator[timedelta]:
    """The time of each entry in the episode that is otherwise just this."""
    for found in re.finditer(r"(?m)^## (\d\d):(\d\d)", episode):
        end = found.end() + len(after_time)
        ends_there = re.match(r"\s*$|\n## \d", episode[end : end + 9])
        if ends_there and episode.startswith(after_time, found.end()):
            yield timedelta(hours=int(found[1]), minutes=int(found[2]))
