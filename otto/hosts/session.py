"""The work around a tool call that needs the graph. Each answer is text for the model."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from otto.catalog.node import Node
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.hosts.call import Call
from otto.text.display import listed, printable, shorten
from otto.text.frontmatter import body_of
from otto.tripwires.rules import fired, nearby, rules_of
from otto.usage.events import FAILED, context_key, session_key
from otto.usage.log import record_use
from otto.usage.traces import Traces

if TYPE_CHECKING:
    from otto.failures.call import ShellCall

_GOTCHA_ROOM = 2500  # characters
_MOST_GIVEN_WHOLE = 3


class Session:
    """An agent's session at one tool call."""

    def __init__(self, call: Call, graph: Graph) -> None:
        self._call = call
        self._context = context_key(call.session, call.agent)
        self._graph = graph

    def reason_to_stop(self, action_texts: list[str], candidates: list[Node]) -> str:
        """The candidates that fit an action: those with `always`, and those new to this context."""
        rules = nearby(rules_of(candidates), action_texts)
        paths = fired(rules, action_texts, self._call.is_powershell)
        gotchas = [
            gotcha
            for gotcha in (self._graph.by_path[path] for path in paths)
            if gotcha.is_always or self._traces().first_time(self._context, gotcha.path)
        ]
        if not gotchas:
            return ""
        gotchas.sort(key=lambda gotcha: not gotcha.is_always)
        return self._offer_all(_reason(gotchas[0]), gotchas)

    def explain(self, call: ShellCall, has_mended: bool) -> str:
        """The gotchas that a call's output points to. Or a proposal of one, if the call met or
        mended a failure that recurs.
        """
        # These are slow to import, and a stop or a read needs neither.
        from otto.failures.symptoms import SymptomFinder
        from otto.hosts.news import failure_met_again

        gotchas = SymptomFinder.of(self._graph).gotchas_for(call)
        if gotchas:
            unseen = [gotcha for gotcha in gotchas if self._is_first_offer(gotcha)]
            return self._offer_all("The memory knows this error.", unseen) if unseen else ""
        if not (call.has_failed or has_mended):
            return ""
        key = session_key(self._call.session)
        with suppress(OSError, OttoError):
            traces = self._traces()
            for event in reversed(traces.events(key)):
                if event.kind == FAILED:
                    return failure_met_again(self._graph, traces, key, event.detail)
        return ""

    def record_use(self, paths: list[str]) -> None:
        """Log a read of the node at each of these paths that has one."""
        node_paths = [path for path in paths if path in self._graph.by_path]
        with suppress(OttoError):
            record_use(
                self._graph, node_paths, {"via": "hook", "session": self._call.session[:100]}
            )

    def _is_first_offer(self, gotcha: Node) -> bool:
        try:
            return self._traces().first_time(self._context, f"offered {gotcha.path}")
        except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
            return True

    def _offer_all(self, opening: str, gotchas: list[Node]) -> str:
        paragraphs = [opening, *map(self._offer, gotchas[:_MOST_GIVEN_WHOLE])]
        if rest := [f"[[{node.name}]] ({node.path})" for node in gotchas[_MOST_GIVEN_WHOLE:]]:
            paragraphs.append(f"These gotchas match too, so read them first: {listed(rest, 60)}")
        return "\n\n".join(paragraphs)

    def _offer(self, gotcha: Node) -> str:
        """A gotcha as the model is shown it. That counts as a read."""
        self.record_use([gotcha.path])
        body = shorten(body_of(self._graph.text(gotcha.path)).strip(), _GOTCHA_ROOM)
        return f"Gotcha [[{gotcha.name}]] ({printable(gotcha.path)}): {gotcha.description}\n{body}"

    def _traces(self) -> Traces:
        return Traces(self._graph.root, self._graph.layout)


def _reason(gotcha: Node) -> str:
    """What a stop tells the model first: whether to try again, and what would pass."""
    if not gotcha.is_always:
        return "Otto stopped this call once, to show this. The same call will now pass."
    reason = f"Otto stops this call every time, because of [[{gotcha.name}]]."
    if unless := gotcha.list_of("unless"):
        reason += f" It lets through a command that fits {listed(unless)}"
    return reason
