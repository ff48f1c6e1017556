"""The files of a new graph."""

from __future__ import annotations

from datetime import date

from otto.graph.layouts import INDEX, REVIEW, TRIPWIRES
from otto.text.fields import write_frontmatter

IGNORE_FILE = ".gitignore"
# The lines of the files that tell git how to treat a graph, by path.
GIT_FILES = {
    # Every write changes the index, so two branches would conflict in it. The review queue follows
    # from one clone's reads. The tripwires are committed, for an agent that has no Otto.
    IGNORE_FILE: [f"/{INDEX}", f"/{REVIEW}"],
    # Git's union merge keeps the lines of both sides, which spares a local merge a conflict. It
    # would garble prose. Two histories of a ledger must conflict, whatever other rules say.
    ".gitattributes": ["*.jsonl merge=union", f"{TRIPWIRES} merge=union", "ledger/** merge=text"],
}

# Every session loads these, so each word costs. The skill has the rest.
_CORE = """
This is your memory across sessions. Use the `otto` MCP tools, or else the commands.
The otto skill says how.

- When something fails, `search` for the error.
- Save a lasting fact or a mistake with `new`, and never a secret.
- If you leave work unfinished, `wrap` with its `state`.
"""

_PERSONAL_CORE = """
This memory is your user's own, and goes with them into every project. Add `--personal` to an `otto`
command to keep their tools, habits and rules here. Copy none of it into a project's files.
"""

_LOBE_CORE = """
The rules below hold only in the folders that this lobe covers.
"""

SHARED_STATE, SHARED_STATE_DESCRIPTION = "now", "The work in hand"
NO_WORK = "Nothing is under way."

# The lines that the cores of 0.1.0 left for the user to replace.
_PLACEHOLDERS = (
    "2. (List here the documents of your project. A summary does not replace them: open each.)",
    "(A few lines: the project, the people, and the rules that never change.)",
    "(A few lines: their tools, their habits, and the rules that hold in every project.)",
    "(A few lines: what this part of the project is, and the rules that hold only here.)",
)


def starter_core(name: str) -> str:
    return write_frontmatter({"name": name, "description": "Rules for every session"}) + _CORE


def personal_core(name: str) -> str:
    description = "Always loaded, in every project. Who your user is, and how they like to work."
    return write_frontmatter({"name": name, "description": description}) + _PERSONAL_CORE


def lobe_core(name: str, folder: str) -> str:
    description = f"What holds only for {folder}"
    return write_frontmatter({"name": name, "description": description}) + _LOBE_CORE


def starter_state(name: str, today: date) -> str:
    frontmatter = write_frontmatter(
        {"name": name, "description": SHARED_STATE_DESCRIPTION, "updated": str(today)}
    )
    return f"{frontmatter}\n{NO_WORK}\n"


def placeholders_in(text: str) -> list[str]:
    """The placeholder lines, such as `(A few lines: ...)`, that a stored core still has."""
    return [line for line in _PLACEHOLDERS if line in text]
