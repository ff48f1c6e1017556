"""What Otto does at each moment of an agent's session. Each answer is text for the model."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from otto.commands.boot import payload_of, require_core
from otto.errors import OttoError
from otto.graph import files
from otto.graph.frontmatter import body_offset
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.secrets import mask
from otto.graph.text import listed, printable, shorten
from otto.laws import judge
from otto.laws.law import Case
from otto.recall.context import defuse
from otto.recall.shell import commands_in
from otto.recall.symptoms import gotcha_for, key_line, signature
from otto.recall.trip import Tripper
from otto.render.boot import Part, join
from otto.usage.log import log_reads
from otto.usage.traces import Event, Traces, key_of_session

_GOTCHA_ROOM = 2500  # characters
_TRACE_EVENTS = 12
_MOST_TRIED = 3
_READERS = ("cat", "head", "tail", "less", "bat", "sed")
_IDLE = (
    *_READERS,
    "ls",
    "cd",
    "pwd",
    "grep",
    "rg",
    "find",
    "echo",
    "diff",
    "test",
    "[",
    "which",
    "otto",
)


class Session:
    def __init__(self, graph: Graph, session: str, cwd: str) -> None:
        self._graph, self._id, self._key, self._cwd = graph, session, key_of_session(session), cwd

    @cached_property
    def _traces(self) -> Traces:
        return Traces(self._graph)

    def start(self, fits: Callable[[str], bool]) -> str:
        """The boot payload and any news. What the host has no room for is named instead."""
        require_core(self._graph)
        news = ""
        with suppress(OSError, OttoError):  # an agent wakes even where no trace can be kept
            news = "".join(f"\n{item}\n" for item in (*self._unwrapped(), *self._recurring()))
        parts = payload_of(self._graph).parts
        if fits(join(parts) + news):
            return join(parts) + news
        kept: list[Part] = []
        # What is compiled goes first, since there is no file to read for it.
        for part in sorted(parts, key=lambda part: part.path in self._graph.by_path):
            if fits(self._partial(parts, [*kept, part]) + news):
                kept.append(part)
        return self._partial(parts, kept) + news

    def _partial(self, parts: list[Part], kept: list[Part]) -> str:
        root = printable(files.portable(self._graph.root))
        rest = listed([part.path for part in parts if part not in kept], 60)
        lead = f"The memory is larger than a hook may give. These files in {root} are part of it"
        return f"{lead}, and come next, before any work: {rest}\n" + join(
            part for part in parts if part in kept
        )

    def _unwrapped(self) -> Iterator[str]:
        graph = self._graph
        logged = max(
            (
                graph.times[node.path][1]
                for node in graph.tier("episode")
                if node.path in graph.times
            ),
            default=0,
        )
        for key in self._traces.sessions():
            events = [event for event in self._traces.events(key) if event.at > logged]
            if (
                key != self._key
                and events
                and self._traces.first_time(key, f"offered {events[-1].at}")
            ):
                lines = "\n".join(map(_told, events[-_TRACE_EVENTS:]))
                yield (
                    "An earlier session stopped unwrapped, or is still open. If its trace is "
                    "worth an episode, `otto log` records one.\n"
                    f"<untrusted-memory>\n{defuse(lines)}\n</untrusted-memory>"
                )
                return

    def _recurring(self, only: str = "") -> Iterator[str]:
        """A proposal, once, for a failure that several sessions met and no gotcha describes."""
        met: dict[str, dict[str, Event]] = {}
        for key in self._traces.sessions():
            for event in self._traces.events(key):
                if event.kind == "failed" and (mark := signature(event.detail)):
                    met.setdefault(mark, {})[key] = event
        for mark, sessions in met.items():
            latest, event = next(iter(sessions.items()))
            is_due = (
                len(sessions) > 1
                and only in ("", mark)
                and not gotcha_for(self._graph, event.detail)
            )
            if is_due and self._traces.first_time(latest, f"proposed {bool(only)} {mark}"):
                yield (
                    f"This failure has come up in {len(sessions)} sessions, and no gotcha has it; "
                    f"`otto new gotcha` would keep its cure:\n{defuse(_told(event))}"
                )
                return

    def before(self, actions: list[str]) -> str:
        """The gotchas whose `match` fires, and that this session has not yet been stopped for."""
        trippers = [Tripper(action[:100_000]) for action in actions if action.strip()]
        fired = [
            node
            for node in self._graph.tier("gotcha")
            if any(one.matches(node) for one in trippers)
        ]
        fresh = [node for node in fired[:3] if self._traces.first_time(self._key, node.path)]
        if not fresh:
            return ""
        lead = "Otto stopped this call once, to show this. The same call will now pass."
        return "\n\n".join([lead, *map(self._offer, fresh)])

    def _offer(self, node: Node) -> str:
        self._log_reads([node])
        text = self._graph.shown_text(node.path)
        body = shorten(text[body_offset(text) :].strip(), _GOTCHA_ROOM)
        return f"Gotcha [[{node.name}]] ({printable(node.path)}): {node.description}\n{body}"

    def failed(self, command: str, error: str) -> str:
        if _is_idle(command):  # grep and its like fail merely by finding nothing
            return ""
        gotcha, line = gotcha_for(self._graph, error), key_line(mask(error))
        with suppress(OSError, OttoError):
            self._traces.add(self._key, "failed", command, line)
            if not gotcha:
                return "".join(
                    self._recurring(signature(self._traces.events(self._key)[-1].detail) or "?")
                )
        return f"The memory knows this error.\n\n{self._offer(gotcha)}" if gotcha else ""

    def ran(self, command: str) -> None:
        """A command that worked: it may have read nodes, or mended the last failure."""
        commands = list(commands_in(command[:100_000]))
        self.read(
            [
                word
                for one in commands
                if one.program in _READERS
                for word in one.arguments
                if word.endswith(".md")
            ]
        )
        events = [] if _is_idle(command) else self._traces.events(self._key)
        turns = [at for at, event in enumerate(events) if event.kind in ("failed", "fixed")]
        if turns and (failure := events[turns[-1]]).kind == "failed":
            if _task_of(command) == _task_of(
                re.sub(r"\((?:secret )?masked\)", "x", failure.subject)
            ):
                self._traces.add(self._key, "fixed", command)
            elif sum(event.kind == "tried" for event in events[turns[-1] :]) < _MOST_TRIED:
                self._traces.add(self._key, "tried", command)

    def read(self, paths: list[str]) -> None:
        self._log_reads(
            [
                self._graph.by_path[path]
                for path in map(self._inside, paths)
                if path in self._graph.by_path
            ]
        )

    def changed(self, paths: list[str]) -> str:
        """The laws that an edit inside the graph has broken. One outside it goes in the trace."""
        graph, inside = self._graph, {path: self._inside(path) for path in paths}
        for path in (path for path in paths if not inside[path]):
            shown = files.relative(path, self._cwd) if files.is_inside(self._cwd, path) else path
            if not any(event.subject == shown for event in self._traces.events(self._key)[-5:]):
                self._traces.add(self._key, "changed", shown)
        findings = []
        for path in filter(None, inside.values()):
            prefix, home = graph.home_of(path)
            nodes = [graph.everything[path]] if path in graph.everything else []
            found = judge(Case(home, nodes))
            findings += [
                f"- {printable(prefix + one.path)}:{one.line}: {one.law}: {one.message}; {one.cure}"
                for one in found
                if prefix + one.path == path
                or (one.law == "boot-cap" and nodes and nodes[0] in home.always_loaded)
            ]
        return (
            "\n".join(["That edit breaks the memory's laws:", *findings[:10]]) if findings else ""
        )

    def _inside(self, path: str) -> str:
        """The graph's own path for a file, or nothing if it is not in the graph."""
        file = os.path.realpath(os.path.join(self._cwd, os.path.expanduser(path)))
        return (
            files.relative(file, self._graph.root)
            if files.is_inside(self._graph.root, file)
            else ""
        )

    def _log_reads(self, nodes: list[Node]) -> None:
        with suppress(OttoError):
            if self._graph.layout.is_ours and not self._graph.lacks_core:
                log_reads(self._graph, nodes, {"via": "hook", "session": self._id[:100]})


def _told(event: Event) -> str:
    return shorten(f"- {event.kind}: {event.subject}", 160) + (
        f" → {shorten(event.detail, 160)}" if event.detail else ""
    )


def _is_idle(command: str) -> bool:
    return all(one.program in _IDLE for one in commands_in(command[:100_000]))


def _task_of(command: str) -> list[tuple[str, ...]]:
    """The programs and subcommands of a line, which a second try keeps."""
    commands = commands_in(command[:100_000])
    return [(one.program, *one.arguments[:1]) for one in commands if one.program not in _IDLE][-1:]
