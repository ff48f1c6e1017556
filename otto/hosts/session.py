"""What Otto does at each moment of an agent's session. Each answer is text for the model."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from otto import files
from otto.catalog.node import Node, stem_of
from otto.commands.boot import payload_of, require_core
from otto.commands.validate import all_findings
from otto.errors import OttoError
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.hosts.recorder import READERS, SessionRecorder, is_idle
from otto.laws import judge
from otto.laws.law import LawContext
from otto.render.boot import Part, join
from otto.render.starter import is_starter_core
from otto.text.display import listed, printable, quoted, shorten
from otto.text.frontmatter import body_of
from otto.tripwires.matcher import TripwireMatcher
from otto.tripwires.shell import LONGEST, commands_in
from otto.tripwires.symptoms import gotcha_for
from otto.usage.log import RECALL, record_use

_HEAD_LINES = 12  # of a file in boot: its frame and its frontmatter
_GOTCHA_ROOM = 2500  # characters
_MOST_GOTCHAS = 3  # that are given whole
_MOST_FINDINGS = 10
_RECALL_TOKENS = 600
# The order in which the parts of a boot get room in a hook.
_COMPILED, _RULES, _OTHER_FILES = range(3)


class Session:
    def __init__(self, graph: Graph, session: str, cwd: str) -> None:
        self._graph, self._id, self._cwd = graph, session, cwd

    @cached_property
    def _trail(self) -> SessionRecorder:
        return SessionRecorder(self._graph, self._id)

    def start(self, fits: Callable[[str], bool]) -> str:
        """The boot payload and any news. What the host has no room for is named instead."""
        require_core(self._graph)
        news = ""
        with suppress(OSError, OttoError):  # an agent wakes even where no trace can be kept
            items = (*self._trail.unwrapped(), *self._trail.recurring())
            news = "".join(f"\n{item}\n" for item in items)
        parts = payload_of(self._graph).parts
        if fits(join(parts) + news):
            return join(parts) + news
        kept: list[Part] = []
        for part in sorted(parts, key=self._rank):
            if fits(self._partial(parts, [*kept, part]) + news):
                kept.append(part)
        text = self._partial(parts, kept)
        cores = [part for part in parts if part not in kept and self._rank(part) == _RULES]
        if cores:  # some of its rules are better than none
            text += _start_of(cores[0].text, lambda start: fits(text + start + news))
        return text + news

    def _rank(self, part: Part) -> int:
        """What is compiled goes first, since there is no file to read for it.

        The user's own rules, as after an import, go before a core that is still Otto's template.
        """
        node = self._graph.by_path.get(part.path)
        if not node:
            return _COMPILED
        return _RULES if node.tier == "core" and not is_starter_core(part.text) else _OTHER_FILES

    def _partial(self, parts: list[Part], kept: list[Part]) -> str:
        root = printable(files.portable(self._graph.root))
        rest = listed([part.path for part in parts if part not in kept], 60)
        lead = f"The memory is larger than a hook may give. These files in {root} are part of it"
        text = join(part for part in parts if part in kept)
        return f"{lead}, and come next, before any work: {rest}\n{text}"

    def recall(self, prompt: str) -> str:
        """The passages that clearly match a prompt. Their nodes count as used."""
        # Imported here, so that the hooks around each tool call do not load search.
        from otto.commands.context import context
        from otto.recall.search import SearchOptions

        found = context(
            self._graph, prompt[:2000], _RECALL_TOKENS, clear=True, means=SearchOptions()
        )
        self._record_use([source.path for source in found.sources], RECALL)
        return found.text if found.sources else ""

    def before(self, actions: list[str]) -> str:
        """The gotchas whose `match` fires, and that this session has not yet been stopped for."""
        trippers = [TripwireMatcher(action[:LONGEST]) for action in actions if action.strip()]
        fired = [
            node
            for node in self._graph.active_gotchas
            if any(one.matches(node) for one in trippers)
        ]
        fresh = [node for node in fired if self._trail.first_time(node.path)]
        if not fresh:
            return ""
        lead = "Otto stopped this call once, to show this. The same call will now pass."
        parts = [lead, *map(self._offer, fresh[:_MOST_GOTCHAS])]
        if rest := [f"[[{node.name}]] ({node.path})" for node in fresh[_MOST_GOTCHAS:]]:
            parts.append(f"These gotchas match too, so read them first: {listed(rest, 60)}")
        return "\n\n".join(parts)

    def _offer(self, node: Node) -> str:
        self._record_use([node.path])
        body = shorten(body_of(self._graph.text(node.path)).strip(), _GOTCHA_ROOM)
        return f"Gotcha [[{node.name}]] ({printable(node.path)}): {node.description}\n{body}"

    def failed(self, command: str, error: str) -> str:
        if is_idle(command):  # grep and its like fail merely by finding nothing
            return ""
        gotcha = gotcha_for(self._graph, error, command)
        with suppress(OSError, OttoError):
            if (mark := self._trail.failed(command, error)) and not gotcha:
                return "".join(self._trail.recurring(mark))
        return f"The memory knows this error.\n\n{self._offer(gotcha)}" if gotcha else ""

    def ran(self, command: str) -> None:
        """A command that worked: it may have read nodes, or mended the last failure."""
        readers = (one for one in commands_in(command) if one.program in READERS)
        self.read([word for one in readers for word in one.arguments if word.endswith(".md")])
        if not is_idle(command):
            self._trail.worked(command)

    def read(self, paths: list[str]) -> None:
        inside = map(self._inside, paths)
        self._record_use([path for path in inside if path in self._graph.by_path])

    def changed(self, paths: list[str]) -> str:
        """The laws that an edit inside the graph has broken. One outside it goes in the trace."""
        findings: list[Finding] = []
        for path in paths:
            if inside := self._inside(path):
                findings += _broken_by(self._graph, inside)
            else:
                is_near = files.is_inside(self._cwd, path)
                self._trail.changed(files.relative(path, self._cwd) if is_near else path)
        lines = [
            f"- {printable(one.path)}:{one.line}: {one.law}: {one.message}; {one.cure}"
            for one in dict.fromkeys(findings)
        ]
        if len(lines) > _MOST_FINDINGS:
            lines[_MOST_FINDINGS:] = ["- and more, which `otto validate` lists"]
        return "\n".join(["That edit leaves the memory's laws broken:", *lines]) if lines else ""

    def _inside(self, path: str) -> str:
        """The graph's own path for a file, or nothing if it is not in the graph."""
        file = os.path.realpath(os.path.join(self._cwd, os.path.expanduser(path)))
        root = self._graph.root
        return files.relative(file, root) if files.is_inside(root, file) else ""

    def _record_use(self, paths: list[str], via: str = "hook") -> None:
        with suppress(OttoError):
            record_use(self._graph, paths, {"via": via, "session": self._id[:100]})


def _broken_by(graph: Graph, path: str) -> Iterator[Finding]:
    """The findings on a file that was edited, and on the links to it if it is gone."""
    prefix, home = graph.home_of(path)
    nodes = [graph.nodes_with_lobes[path]] if path in graph.nodes_with_lobes else []
    for one in judge(LawContext(home, nodes)):
        is_at_boot = one.law == "boot-cap" and nodes and nodes[0] in home.always_loaded
        if prefix + one.path == path or is_at_boot:
            yield one._replace(path=prefix + one.path)
    if not os.path.lexists(files.locate(graph.root, path)):
        # Its name and aliases went with it, so any dead link may be to it. One that is allowed
        # to dangle is blamed on it only by the file's name.
        for one in all_findings(graph, ["dangling-link"]):
            if one.level == ERROR or quoted(stem_of(path)) in one.message:
                yield one


def _start_of(text: str, fits: Callable[[str], bool]) -> str:
    """As many whole lines as fit with a note that more follow. Nothing if that is only a few."""
    lines = text.splitlines(keepends=True)

    def start(count: int) -> str:
        return "".join(lines[:count]) + "\n(Cut short here. Read the rest in the file.)\n"

    count = bisect_left(range(len(lines)), True, key=lambda count: not fits(start(count))) - 1
    return start(count) if count > _HEAD_LINES else ""
