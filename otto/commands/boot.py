"""`otto boot`: print the system-prompt text."""

import os
from typing import NamedTuple

from otto.checks.code_check import CodeCheck
from otto.commands.common.command import Command, argument, switch
from otto.commands.common.formatting import format_text_field
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.graph import require_core
from otto.graph.layouts import PERSONAL, SESSION_VARIABLES
from otto.graph.lock import unfinished_notices
from otto.graph.results import Inputs, all_inputs, cached_result
from otto.text.lines import size_of, tokens_of


class Boot(NamedTuple):
    """The payload, its cost, and the files that did not fit."""

    text: str
    bytes: int
    tokens: int
    omitted: list[str]
    notices: list[str]


def run(memory: Memory, *, budget: int | None = None, top: int = 0, rollups: bool = False) -> Boot:
    """The payload for a system prompt, within `budget` tokens.

    `top` also lists that many of the most used nodes. `rollups` adds today's log, and the
    summaries of this week and month.
    """
    loader = memory.loader
    if graph := loader.only_personal():
        personal, prefix = None, PERSONAL
    else:
        graph = loader.with_logs() if rollups else loader.graph()
        personal, prefix = loader.personal(graph), ""
    require_core(graph)
    if top < 0:
        raise OttoError("--top cannot be negative", "give the number of nodes to point to")
    code = CodeCheck()

    def compile_boot() -> tuple[str, list[str]]:
        from otto.recall.boot import payload_of  # slow to import, and the result is often cached

        payload = payload_of(graph, budget, top, rollups, personal, prefix, code)
        return payload.text, payload.omitted

    # An input of None turns the cache off. `top` needs that: the hottest nodes change on each read.
    inputs: Inputs = [None if top else (budget, rollups, prefix)]
    for source in filter(None, (graph, personal)):
        inputs += [source.root, *all_inputs(source), code.stale_at_boot(source)]
    text, omitted = cached_result(graph, "boot", inputs, compile_boot)
    if any(map(os.environ.get, SESSION_VARIABLES)):
        from otto.tripwires.session import record_shown  # slow to import

        record_shown(
            graph, [node.path for node in graph.state if prefix + node.path not in omitted]
        )
    notices = unfinished_notices(graph.root) + code.notices
    if not text:
        notices.append("nothing in this folder is always loaded")
    return Boot(text, size_of(text), tokens_of(text), omitted, notices)


COMMAND = Command(
    name="boot",
    run=run,
    summary="print the system-prompt text: what an agent gets at the start of a session",
    details="""\
That is the core (standing instructions), the state (work in hand), the tripwires (one-line
warnings of known mistakes) and a list of the notes. The hooks that `otto install` adds do
this for you.""",
    examples=("otto boot memory > prompt.md", "otto boot memory --budget 2000 --top 5"),
    arguments=(
        argument(
            "--budget",
            "leave out whole files to fit in this many tokens",
            type=int,
            metavar="TOKENS",
        ),
        argument("--top", "also list the N most used nodes", type=int, metavar="N"),
        switch("--rollups", "add today's log, and the summaries of this week and month"),
    ),
    takes_dir=True,
    formats={"text": format_text_field},
)
