"""The files of a new graph."""

from __future__ import annotations

import re
from datetime import date

from otto.graph.layouts import GENERATED
from otto.text.fields import write_frontmatter

ATTRIBUTES = ".gitattributes"
# Git's union merge keeps the lines of both sides. That suits records and files that are made
# again, and would garble prose.
MERGE_RULES = [f"{pattern} merge=union" for pattern in ("*.jsonl", *GENERATED)]
# Two histories of a ledger must conflict, whatever other rules say.
MERGE_RULES += ["ledger/** merge=text"]

# Cores that earlier releases wrote are recognised by the lines in parentheses and by the last line,
# so those must stay as they are.
_CORE = """
# Core

This folder is your memory. Each markdown file in it is a node. The next session will know only
what you write here.

## Before any work, read in this order

1. This file, the state (the work in hand) and the tripwires (warnings), as `otto boot` prints them.
2. (List here the documents of your project. A summary does not replace them: open each.)

## Who you work with, and on what

(A few lines: the project, the people, and the rules that never change.)

## While you work

- When a tripwire matches what you are about to do, `otto read` its node first.
- When something fails, `otto search` for the error text before you try again.
- When a claim here proves wrong, correct it at once. When a decision replaces another, add it with
  `otto new note NAME --supersedes OLD`.
- Record each mistake that could recur with `otto new gotcha NAME`: the problem as `--description`,
  the action that leads to it as `--trigger`, the exact error as `--symptom`, the fix as `--body`.
- To stop a harmful command, add `--match "uv run *" --unless "*--frozen*"`, and `--always` if it
  is never right. Try a glob first with `otto replay --match GLOB`.
- Quote precise claims exactly. Do not record a suggestion as a decision.
- Others may read this memory. Write where a secret is kept, never the secret.

## At wrap

Before a session ends:

1. `otto log "..."`: say what happened, what was decided, and why.
2. `otto edit now --body "..."`: bring the state up to date, and delete what is finished.
3. `otto wrap --credit NODE`, naming each node that helped you. Fix the problems that it reports,
   and `otto review` each node that it lists as due.
4. Shorten an oversized file with `otto cut`. Raising a cap is the operator's decision.
"""

_PERSONAL_CORE = """
# Personal core

This memory is your user's own, and goes with them into every project. Add `--personal` to an `otto`
command to keep something here. Copy none of it into a project's files.

## Who they are, and how they like to work

(A few lines: their tools, their habits, and the rules that hold in every project.)
"""

_LOBE_CORE = """
# Core of a lobe

(A few lines: what this part of the project is, and the rules that hold only here.)
"""

_STATE = """
# Now

Nothing is under way yet. Keep here the task in hand, what is open, and the next step.
"""


def starter_core(name: str) -> str:
    description = (
        "Always loaded. Who you work with, what to read first, and how to keep this memory."
    )
    return write_frontmatter({"name": name, "description": description}) + _CORE


def personal_core(name: str) -> str:
    description = "Always loaded, in every project. Who your user is, and how they like to work."
    return write_frontmatter({"name": name, "description": description}) + _PERSONAL_CORE


def lobe_core(name: str, folder: str) -> str:
    description = f"What holds only for {folder}"
    return write_frontmatter({"name": name, "description": description}) + _LOBE_CORE


def starter_state(name: str, today: date) -> str:
    description = "The work in hand and its next step"
    fields = write_frontmatter({"name": name, "description": description, "updated": str(today)})
    return fields + _STATE


def placeholders_in(text: str) -> list[str]:
    """The starter cores' placeholder lines, such as `(A few lines: ...)`, that a text still has."""
    return [line for line in _placeholders_of(_CORE + _PERSONAL_CORE + _LOBE_CORE) if line in text]


def is_starter_core(text: str) -> bool:
    """Whether the text is a starter core, of any release, with nothing filled in or appended."""
    last_line = _CORE.strip().split("\n")[-1]
    return placeholders_in(text) == _placeholders_of(_CORE) and text.rstrip().endswith(last_line)


def _placeholders_of(template: str) -> list[str]:
    """The lines of a template that are in parentheses, which the user is to replace."""
    return re.findall(r"(?m)^(?:\d\. )?\(.*\)$", template)
