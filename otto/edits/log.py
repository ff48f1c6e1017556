"""`log`: adding an entry to this branch's episode of the day."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from otto.edits.document import checked_text
from otto.edits.draft import Draft
from otto.edits.naming import unique_name
from otto.edits.writer import Writer, Written
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.local import branch_id
from otto.text.fields import write_frontmatter
from otto.text.lines import size_of, trim
from otto.text.markdown import prose
from otto.text.sentences import describe
from otto.usage.recording import agent_name

# The same text from the same agent within this time is a retry, and is not logged again.
RETRY_WINDOW = timedelta(minutes=30)
# Once another entry has followed, the same text is more likely to be a second event.
_INTERLEAVED_WINDOW = timedelta(minutes=5)


def log_entry(writer: Writer, text: str) -> Written:
    """Add the text to today's episode and commit it, for `log` and `wrap --gist`."""
    draft = writer.draft(f"log {text}")
    _add_entry(draft, text, branch_id(writer.graph.root, writer.dry_run))
    return writer.commit(draft)


def _add_entry(draft: Draft, text: str, branch: str) -> None:
    """Add the text under a heading with the time and the agent, such as `## 14:05 claude`.

    It goes into today's episode, or a new one if that is full, or into another tool's own log.
    """
    graph = draft.graph
    text = _close_open_block(trim(checked_text(text, "text")))
    if not text:
        raise OttoError("there is nothing to log", "give the text, or - to read it from stdin")
    agent = agent_name()
    signature = f" {agent}" if agent else ""
    untimed_entry = f"{signature}\n\n{text}\n"
    if _is_retry(graph, branch, untimed_entry):
        draft.notices.append("that entry was logged a moment ago, and is not logged twice")
        return
    entry = f"## {graph.now.strftime(graph.layout.log_time_format)}{untimed_entry}"
    if not graph.layout.is_editable:
        _append_to_foreign_log(draft, entry)
        return
    if size_of(entry) > graph.config.node_byte_cap:
        message = f"the entry has {size_of(entry):,} bytes, more than an episode may hold"
        raise OttoError(message, "log a summary, and keep the rest with `otto new archive NAME`")
    if not _append_to_episode(draft, branch, entry):
        _begin_episode(draft, branch, entry, text)


def _close_open_block(text: str) -> str:
    """Close a comment or code fence that the text leaves open, or it would hide later entries.

    Each possible ending is tried, until a sample entry after it is read as prose.
    """
    last_fences = re.findall(r"`{3,}|~{3,}", text)[-3:]
    for ending in ["", "\n-->", *(f"\n{fence}" for fence in last_fences)]:
        if prose(f"{text}{ending}\n\nnext entry").endswith("next entry"):
            return text + ending
    return text


def _append_to_foreign_log(draft: Draft, entry: str) -> None:
    path = _foreign_log_path(draft.graph)
    document = draft.open(path)
    if not document.text:
        entry = f"# {draft.today}\n\n{entry}"
    document.append(entry, gap=2)
    draft.put(path, document.data)


def _append_to_episode(draft: Draft, branch: str, entry: str) -> bool:
    """Append to today's last episode. False if there is none, or it is full or not valid text."""
    graph = draft.graph
    paths = _episode_paths(graph, graph.now.date(), branch)
    if not paths or graph.by_path[paths[-1]].has_invalid_byte:
        return False
    document = draft.open(paths[-1])
    document.append(entry, gap=2)
    if size_of(document.text) > graph.config.node_byte_cap:
        return False
    draft.put(paths[-1], document.data)
    return True


def _begin_episode(draft: Draft, branch: str, entry: str, text: str) -> None:
    """Create an episode that holds the entry. Its description is drawn from `text`."""
    graph = draft.graph
    name = f"{draft.today}-{branch}"
    if name in graph.names.exact or f"episodes/{name}.md" in graph.by_path:
        name = unique_name(graph, name, "episodes")
    description = describe(text, graph.config.desc_byte_cap) or f"The log of {draft.today}"
    frontmatter = write_frontmatter({"name": name, "description": description})
    draft.create(f"episodes/{name}.md", f"{frontmatter}\n{entry}".encode())


def _foreign_log_path(graph: Graph) -> str:
    return graph.layout.log_path(graph.now.date(), graph.paths_in("episode"))


def _episode_paths(graph: Graph, day: date, branch: str) -> list[str]:
    """This branch's episodes of a day, in order: `DAY-BRANCH.md`, `DAY-BRANCH-2.md` and so on.

    In another tool's layout, only today's log is given.
    """
    if not graph.layout.is_editable:
        path = _foreign_log_path(graph)
        return [path] if path in graph.by_path and day == graph.now.date() else []
    prefix = f"episodes/{day}-{branch}"
    numbers = {}
    for path in graph.paths_in("episode"):
        if not path.startswith(prefix):
            continue
        if ending := re.fullmatch(r"(?:-(\d+))?\.md", path.removeprefix(prefix)):  # `.md`, `-2.md`
            numbers[path] = int(ending[1] or 0)
    return sorted(numbers, key=lambda path: numbers[path])


def _is_retry(graph: Graph, branch: str, untimed_entry: str) -> bool:
    """Whether the same entry was just logged, today or late yesterday.

    `untimed_entry` is all that follows its `## HH:MM`. The window is shorter if another entry has
    been logged since.
    """
    now = graph.now.replace(tzinfo=None)
    for day in {(now - RETRY_WINDOW).date(), now.date()}:
        midnight = datetime(day.year, day.month, day.day)
        for path in _episode_paths(graph, day, branch):
            episode = graph.unmasked_text(graph.by_path[path])
            episode = episode.replace(f"## {day} ", "## ")  # some layouts date each heading
            for time_of_day, is_last in _copies_of(untimed_entry, episode):
                window = RETRY_WINDOW if is_last else _INTERLEAVED_WINDOW
                if abs(now - (midnight + time_of_day)) <= window:
                    return True
    return False


def _copies_of(untimed_entry: str, episode: str) -> Iterator[tuple[timedelta, bool]]:
    """For each copy of an entry in the episode's text: its time of day, and whether it is last.

    `untimed_entry` is all of the entry that follows its `## HH:MM`.
    """
    for heading in re.finditer(r"(?m)^## (\d\d):(\d\d)", episode):
        if not episode.startswith(untimed_entry, heading.end()):
            continue
        time_of_day = timedelta(hours=int(heading[1]), minutes=int(heading[2]))
        end = heading.end() + len(untimed_entry)
        following = episode[end : end + 9]  # enough to tell whether the logged entry ends here
        if not following.strip():
            yield time_of_day, True
        elif re.match(r"\n## \d", following):  # another entry's heading follows it
            yield time_of_day, False
