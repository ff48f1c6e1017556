"""At a user's prompt: notice a request to remember, and with `--recall` give what matches."""

from __future__ import annotations

import re
from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call
from otto.hosts.known import PROMPT
from otto.hosts.pending import PENDING_DUTIES, PENDING_REMINDER, reminder, with_pending
from otto.hosts.turn_hook import settle_turn
from otto.tripwires.events import ASKED
from otto.tripwires.work import REMINDER

_CHARS_BEFORE_REQUEST = 300  # these are kept too, since a request may be only "remember that"
_MAX_PROMPT_LENGTH = 100_000  # characters that are looked at
_LEFT_OUT = "(a request that was not kept, since it may give a credential)"
_QUOTED = r"(?ms)^[ \t]*(?:```|~~~).*?(?:^[ \t]*(?:```|~~~)|\Z)|^[ \t]*>[^\n]*|`[^`\n]*`"
# A request starts a clause, after any filler words such as `please` or `can you`.
_CLAUSE_START = r"""
    (?: ^ | [.!?:;,(—][ ]* | [ ]-[ ] | [ ](?:and|but|so)[ ] | (?=\bplease[ ]) )
    [ \t*-]{0,8}
    (?: (?: please | pls | also | and | but | so | ok | okay | just | now | always
          | btw | do(?![ ]you) | (?:can|could|will|would)[ ]you
          | i(?:'d[ ]like|[ ]want|[ ]need)[ ]you[ ]to
          | you[ ](?:should|must|need[ ]to) | (?:make|be)[ ]sure[ ](?:to|you) ) ,?[ ] ){0,4}
"""
_REQUEST = r"""(?:
    # `Remember when ...?` asks what the agent knows, and `remember me` is a box on a login form.
    remember \b (?! -\w | [ ](?:me|when|how|what|where|why|who|whether|if)\b )
  | memori[sz]e\b | (?:never|don'?t|do[ ]not)[ ]forget(?:[ ]th(?:at|is)\b|[ ]?[:,])
  | (?<=so[ ])(?:that[ ])?you(?:'ll|[ ]will)?[ ]remember[ ](?:it|this|that)\b
  | from[ ]now[ ]on\b | going[ ]forward, | for[ ]future[ ]reference\b
  | make[ ]a[ ]note[ ](?:that|of)\b
  | (?:note|keep[ ]in[ ]mind)[ ](?:\w+[ ]){0,2}for[ ](?:the[ ])?(?:future|next[ ]time|later)\b
  | (?:add|save|put|write|commit|keep|store)[ ](?:(?:this|that|it)[ ])?(?:to|in|into)[ ]
    (?: your[ ](?:memory|notes)\b | memory[ ]?(?:[:.!]|that\b|$) )
)"""

_MAX_QUERY_LENGTH = 2000
_BUDGET_TOKENS = 600


def at_prompt(call: Call) -> str:
    """Record a request to remember, and remind the agent to save it. `--recall` adds matches.

    If the host takes no context at a prompt, the reminder is left pending for a later event.
    """
    prompt = str(call.payload.get("prompt") or "").strip()
    if prompt.startswith(REMINDER):
        return ""  # Otto's own reminder, which continues the turn
    if settle_turn(call):
        with suppress(OSError, OttoError):
            call.markers.first_time(call.context_key, PENDING_DUTIES)
    if call.payload.get("source") == "system" or prompt.startswith(("/", "<", "===== ")):
        prompt = ""  # a slash command, a notice from the host, or the boot before a subagent's task
    cannot_add_context = PROMPT in call.host.events_without_context
    text = ""
    if (request := request_in(prompt)) and not call.is_duplicate:
        with suppress(OSError, OttoError):
            call.markers.add(call.trace_key, ASKED, request)
            if cannot_add_context:
                call.markers.first_time(call.context_key, PENDING_REMINDER)
        text = reminder(call)
    if cannot_add_context:
        return ""
    if "--recall" in call.flags and prompt and not call.is_duplicate:
        text += _recall(call, prompt)
    return with_pending(call, text)


def request_in(prompt: str) -> str:
    """The part of a prompt that asks to remember something, with secrets masked. Empty if none."""
    prompt = prompt[:_MAX_PROMPT_LENGTH].replace("’", "'")
    if _start_of_request(prompt) is None:
        return ""
    from otto.tripwires.redaction import safe_request  # slow to import, and seldom needed

    # Mask before cutting, since half a secret would not be recognised.
    safe = safe_request(prompt)
    start = _start_of_request(safe)
    if start is None:  # the request itself was masked
        return _LEFT_OUT
    return safe[max(0, start - _CHARS_BEFORE_REQUEST) :]


def _start_of_request(prompt: str) -> int | None:
    """The offset of the first request such as "remember that", outside code and quotes, or None."""
    own_words = re.sub(_QUOTED, lambda quoted: "~" * len(quoted[0]), prompt)  # keeps the offsets
    found = re.search(f"(?imx){_CLAUSE_START}{_REQUEST}", own_words)
    return found.start() if found else None


def _recall(call: Call, prompt: str) -> str:
    """The passages that clearly match the prompt. Their nodes count as used."""
    # These are slow to import, and only `--recall` needs them.
    from otto.checks.code_check import CALL_TIMEOUT, TimedCheck
    from otto.graph.graph_set import GraphSet
    from otto.graph.loader import GraphLoader
    from otto.hosts.touched_files import record_as_seen
    from otto.recall.context import context
    from otto.recall.search import SearchOptions
    from otto.usage.recording import RECALL, record_use

    loader = GraphLoader(call.main.folder, call.flags.get("--layout"), with_personal=True)
    graphs = GraphSet.of_personal(call.main.graph) if call.main.is_personal else loader.for_recall()
    code = TimedCheck(CALL_TIMEOUT)
    query = prompt[:_MAX_QUERY_LENGTH]
    found = context(graphs, query, _BUDGET_TOKENS, clear=True, options=SearchOptions(), code=code)
    paths = [source.path for source in found.sources]
    if paths:
        record_as_seen(call, paths)
    with suppress(OttoError):
        record_use(graphs, paths, {"via": RECALL, "session": call.session[:100]})
    return found.text + code.timeout_notice if paths else ""
