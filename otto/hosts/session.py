"""The work around a tool call that needs the graph. Each answer is text for the model."""

from __future__ import annotations

from contextlib import suppress

from otto.catalog.node import Node
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.hosts.call import Call
from otto.hosts.news import recurring_failure
from otto.text.display import listed, printable, shorten
from otto.text.frontmatter import body_of
from otto.text.secrets import mask
from otto.tripwires.action import actions_of
from otto.tripwires.symptoms import gotcha_for, key_line, signature
from otto.usage.events import FAILED, session_key
from otto.usage.log import record_use
from otto.usage.traces import Traces

_GOTCHA_ROOM = 2500  # characters
_MOST_GIVEN_WHOLE = 3


class Session:
    """An agent's session at one tool call."""

    def __init__(self, call: Call, graph: Graph) -> None:
        self._id = call.session
        self._key = session_key(call.session)
        self._graph = graph

    def reason_to_stop(self, action_texts: list[str]) -> str:
        """The gotchas whose `match` fits an action, and that have not yet stopped this session."""
        actions = actions_of(action_texts)
        gotchas = []
        for gotcha in self._graph.active_gotchas:
            globs = gotcha.list_of("match")
            fits = any(action.matches(glob) for action in actions for glob in globs)
            if fits and self._traces().first_time(self._key, gotcha.path):
                gotchas.append(gotcha)
        if not gotchas:
            return ""
        paragraphs = ["Otto stopped this call once, to show this. The same call will now pass."]
        paragraphs += [self._offer(gotcha) for gotcha in gotchas[:_MOST_GIVEN_WHOLE]]
        if rest := [f"[[{node.name}]] ({node.path})" for node in gotchas[_MOST_GIVEN_WHOLE:]]:
            paragraphs.append(f"These gotchas match too, so read them first: {listed(rest, 60)}")
        return "\n\n".join(paragraphs)

    def explain_failure(self, command: str, error: str) -> str:
        """Trace a failure. Offer the gotcha that describes it, or propose one if it recurs."""
        gotcha = gotcha_for(self._graph, error, command)
        with suppress(OSError, OttoError):  # a gotcha is offered even where no trace can be kept
            traces = self._traces()
            event = traces.add(self._key, FAILED, command, key_line(mask(error)))
            if not gotcha and (failure := signature(event.detail)):
                return recurring_failure(self._graph, traces, only=failure)
        return f"The memory knows this error.\n\n{self._offer(gotcha)}" if gotcha else ""

    def record_use(self, paths: list[str]) -> None:
        """Log a read of the node at each of these paths that has one."""
        node_paths = [path for path in paths if path in self._graph.by_path]
        with suppress(OttoError):
            record_use(self._graph, node_paths, {"via": "hook", "session": self._id[:100]})

    def _offer(self, gotcha: Node) -> str:
        """A gotcha as the model is shown it. That counts as a read."""
        self.record_use([gotcha.path])
        body = shorten(body_of(self._graph.text(gotcha.path)).strip(), _GOTCHA_ROOM)
        return f"Gotcha [[{gotcha.name}]] ({printable(gotcha.path)}): {gotcha.description}\n{body}"

    def _traces(self) -> Traces:
        return Traces(self._graph.root, self._graph.layout)
