"""At a user's prompt: notice a request to remember, and with `--recall` give what matches."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call
from otto.hosts.owed import OWED_REMINDER, with_owed
from otto.hosts.requests import reminder, request_in
from otto.usage.events import ASKED
from otto.wiring.host import PROMPT

_LONGEST_QUERY = 2000
_BUDGET_TOKENS = 600


def answer(call: Call) -> str:
    prompt = str(call.payload.get("prompt") or "").strip()
    if call.payload.get("source") == "system" or prompt.startswith(("/", "<")):
        prompt = ""  # a slash command, or a notice from the host
    is_mute = PROMPT in call.host.mute_moments
    text = ""
    if (request := request_in(prompt)) and not call.is_echo:
        with suppress(OSError, OttoError):
            call.markers.add(call.trace_key, ASKED, request)
            if is_mute:
                call.markers.first_time(call.context_key, OWED_REMINDER)
        text = reminder(call)
    if is_mute:
        return ""
    if "--recall" in call.flags and prompt and not call.is_echo:
        text += _recall(call, prompt)
    return with_owed(call, text)


def _recall(call: Call, prompt: str) -> str:
    """The passages that clearly match the prompt. Their nodes count as used."""
    # These are slow to import, and only `--recall` needs them.
    from otto.commands.context import context
    from otto.graph.loader import GraphLoader
    from otto.hosts.code_check import AT_A_CALL, TimedCheck
    from otto.recall.search import SearchOptions
    from otto.usage.log import RECALL, record_use

    loader = GraphLoader(call.home.folder, call.flags.get("--layout"), with_personal=True)
    graph = call.home.graph.as_personal() if call.home.is_personal else loader.for_recall()
    code = TimedCheck(AT_A_CALL)
    found = context(
        graph,
        prompt[:_LONGEST_QUERY],
        _BUDGET_TOKENS,
        clear=True,
        options=SearchOptions(),
        code=code,
    )
    paths = [source.path for source in found.sources]
    with suppress(OttoError):
        record_use(graph, paths, {"via": RECALL, "session": call.session[:100]}, held=True)
    return found.text + code.timeout_notice if paths else ""
