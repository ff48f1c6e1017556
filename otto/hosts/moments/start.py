"""At the start of a session: give the boot, as far as the host has room, and any news."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from otto import files
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.hosts.call import Call
from otto.hosts.loading import whole_graph
from otto.hosts.news import recurring_failure, unwrapped_session
from otto.operations.booting import payload_of
from otto.operations.preconditions import require_core
from otto.render.boot import Part, join
from otto.render.starter import is_starter_core
from otto.text.display import listed, printable
from otto.text.lines import measure
from otto.usage.events import context_key, session_key
from otto.usage.traces import Traces

_HEAD_LINES = 12  # of a file in boot: its frame and its frontmatter
# The order in which the parts of a boot get room.
_COMPILED, _RULES, _OTHER_FILES = range(3)


def answer(call: Call) -> str:
    room = int(call.flags.get("--room", call.host.room))
    graph = whole_graph(call)
    require_core(graph)
    news = _news(graph, call)
    return _fit_boot(graph, lambda text: measure(text + news, call.host.room_unit) <= room) + news


def _news(graph: Graph, call: Call) -> str:
    """What the traces of other sessions hold for this one."""
    try:
        traces = Traces(graph.root, graph.layout)
        if call.payload.get("source") in ("compact", "clear"):
            traces.forget(context_key(call.session, call.agent))
        unwrapped = unwrapped_session(graph, traces, session_key(call.session))
        recurring = recurring_failure(graph, traces)
    except (OSError, OttoError):  # an agent gets its boot even where no trace can be kept
        return ""
    return "".join(f"\n{item}\n" for item in (unwrapped, recurring) if item)


def _fit_boot(graph: Graph, fits: Callable[[str], bool]) -> str:
    """The whole boot if it fits. Otherwise the parts that do, and the paths of the rest."""
    parts = payload_of(graph).parts
    if fits(whole := join(parts)):
        return whole
    kept: list[Part] = []
    for part in sorted(parts, key=lambda part: _priority(graph, part)):
        if fits(_partial_boot(graph, parts, [*kept, part])):
            kept.append(part)
    text = _partial_boot(graph, parts, kept)
    for part in parts:
        if part not in kept and _priority(graph, part) == _RULES:
            # Some of its rules are better than none.
            return text + _first_lines(part.text, lambda start: fits(text + start))
    return text


def _priority(graph: Graph, part: Part) -> int:
    """When a part gets room. What is compiled goes first, since there is no file to read for it.

    The user's own rules, as after an import, go before a core that is still Otto's template.
    """
    node = graph.by_path.get(part.path)
    if not node:
        return _COMPILED
    if node.tier == "core" and not is_starter_core(part.text):
        return _RULES
    return _OTHER_FILES


def _partial_boot(graph: Graph, parts: list[Part], kept: list[Part]) -> str:
    """The parts that are kept, after a line that tells the agent to read the others."""
    root = printable(files.portable(graph.root))
    rest = listed([part.path for part in parts if part not in kept], 60)
    text = join(part for part in parts if part in kept)
    return (
        f"The memory is larger than a hook may give. These files in {root} are part of it, "
        f"and come next, before any work: {rest}\n{text}"
    )


def _first_lines(text: str, fits: Callable[[str], bool]) -> str:
    """As many whole lines as fit with a note that more follow. Nothing if that is only a few."""
    lines = text.splitlines(keepends=True)

    def cut_to(count: int) -> str:
        return "".join(lines[:count]) + "\n(Cut short here. Read the rest in the file.)\n"

    too_many = bisect_left(range(len(lines)), True, key=lambda count: not fits(cut_to(count)))
    most = too_many - 1
    return cut_to(most) if most > _HEAD_LINES else ""
