"""At a user's prompt, with `--recall`: give the passages that clearly match it."""

from __future__ import annotations

from contextlib import suppress

from otto.commands.context import context
from otto.errors import OttoError
from otto.graph.loader import GraphLoader
from otto.hosts.call import Call
from otto.recall.search import SearchOptions
from otto.usage.log import RECALL, record_use

_LONGEST_QUERY = 2000
_BUDGET_TOKENS = 600


def answer(call: Call) -> str:
    """The passages for the prompt. Their nodes count as used."""
    prompt = str(call.payload.get("prompt") or "").strip()
    is_from_user = call.payload.get("source") != "system" and not prompt.startswith("/")
    if not (call.recall and prompt and is_from_user):
        return ""
    graph = GraphLoader(call.folder, call.layout_name).any_folder()
    found = context(
        graph, prompt[:_LONGEST_QUERY], _BUDGET_TOKENS, clear=True, options=SearchOptions()
    )
    paths = [source.path for source in found.sources]
    with suppress(OttoError):
        record_use(graph, paths, {"via": RECALL, "session": call.session[:100]})
    return found.text if paths else ""
