"""A user's request that something be remembered."""

from __future__ import annotations

import re

from otto import files
from otto.hosts.call import Call
from otto.layouts.finder import find_memory

_LEAD_IN = 300  # characters that are kept from before a request, which may be only "remember that"
_LONGEST_PROMPT = 100_000  # characters that are looked at
_LEFT_OUT = "(a request that was not kept, since it may give a credential)"
_QUOTED = r"(?ms)^[ \t]*(?:```|~~~).*?(?:^[ \t]*(?:```|~~~)|\Z)|^[ \t]*>[^\n]*|`[^`\n]*`"
# An order opens a clause, after any words that only soften it.
_CLAUSE_START = r"""
    (?: ^ | [.!?:;,(—][ ]* | [ ]-[ ] | [ ](?:and|but|so)[ ] | (?=\bplease[ ]) )
    [ \t*-]{0,8}
    (?: (?: please | pls | also | and | but | so | ok | okay | just | now | always
          | btw | do(?![ ]you) | (?:can|could|will|would)[ ]you
          | i(?:'d[ ]like|[ ]want|[ ]need)[ ]you[ ]to
          | you[ ](?:should|must|need[ ]to) | (?:make|be)[ ]sure[ ](?:to|you) ) ,?[ ] ){0,4}
"""
_ORDER = r"""(?:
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


def request_in(prompt: str) -> str:
    """The part of a prompt that asks for something to be remembered, or nothing."""
    prompt = prompt[:_LONGEST_PROMPT].replace("’", "'")
    if _start_of_request(prompt) is None:
        return ""
    from otto.usage.redaction import safe_request  # slow to import, and seldom needed

    # Masking comes first, since a secret that the cut has split would not be known.
    safe = safe_request(prompt)
    start = _start_of_request(safe)
    return _LEFT_OUT if start is None else safe[max(0, start - _LEAD_IN) :]


def _start_of_request(prompt: str) -> int | None:
    own_words = re.sub(_QUOTED, lambda quoted: "~" * len(quoted[0]), prompt)
    found = re.search(f"(?imx){_CLAUSE_START}{_ORDER}", own_words)
    return found.start() if found else None


def reminder(call: Call) -> str:
    """What the agent is told after such a request."""
    home = call.home
    text = "The user has asked you to remember something. If it applies beyond this task, save it"
    if not home.layout.is_ours:
        return f"{text} in {files.portable(home.root)}\n"
    text += (
        ": a standing rule with `otto edit _CORE.md --append`, a mistake with `otto new gotcha`,"
        " anything else with `otto new note`."
    )
    if home.is_personal:
        return f"{text} This project has no memory, so add `--personal`.\n"
    if find_memory(call.cwd, None) != home.folder:
        text += f" Run the command with --dir {files.portable(home.root)}."
    if len(call.scopes) > 1:
        text += " Add `--personal` if it is about the user, and holds in every project."
    return text + "\n"
