"""`otto edit`: change a node in place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from otto.commands.common.command import (
    DRY_RUN,
    NODE,
    Command,
    McpTool,
    argument,
    as_list,
    list_schema,
    long_text,
    repeated,
)
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.nodes import edit
from otto.edits.writer import Written, editing
from otto.errors import OttoError
from otto.graph.files import portable
from otto.sleep.nearest_passage import nearest_passage_notices
from otto.text.display import quoted
from otto.text.fields import LIST_KEYS, LOOSE_LIST_KEYS, PROSE_KEYS, Value
from otto.text.frontmatter import read_frontmatter


def run(
    memory: Memory,
    node: str,
    *,
    set: Mapping[str, Value] | None = None,
    unset: str | Sequence[str] = (),
    body: str | None = None,
    append: str | None = None,
    replace: tuple[str, str] | None = None,
    dry_run: bool = False,
) -> Written:
    """Change a node in place, and no other byte of it. State is restamped with today."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"edit {node}")
        edited = draft.graph.node(node)
        edit(draft, edited, dict(set or {}), as_list(unset), body, append, replace)
        draft.notices += nearest_passage_notices(draft, edited.path)
        return writer.commit(draft)


def _parse_assignment(word: str) -> tuple[str, Value]:
    """`KEY=VALUE`. The value is text, unless it is a list in brackets and the key is not prose."""
    key, equals, value = portable(word).partition("=")
    if not equals:
        raise OttoError(f"--set {quoted(key)} has no value", "write --set KEY=VALUE")
    if key not in PROSE_KEYS and value.startswith("[") and not value.startswith("[["):
        fields, _, problems = read_frontmatter(f"---\nvalue: {value}\n---\n")
        if fields and not problems:
            return key, fields["value"]
        if key in (*LIST_KEYS, *LOOSE_LIST_KEYS) and value.endswith("]"):
            raise OttoError(f"the list for {key} is not YAML", 'quote its items: ["*a*", "b"]')
    return key, value


_SET = repeated(
    "--set", "set a key of the frontmatter; [a, b] is a list", "KEY=VALUE", type=_parse_assignment
)
_SET_SCHEMA = {"type": "object", "description": "keys of the frontmatter, with their new values"}
_REPLACE_HELP = "replace text that occurs exactly once in the body"
_REPLACE = argument("--replace", _REPLACE_HELP, nargs=2, metavar=("OLD", "NEW"))
_REPLACE_SCHEMA = list_schema(f"[old, new]: {_REPLACE_HELP}", minItems=2, maxItems=2)

COMMAND = Command(
    name="edit",
    run=run,
    summary="change a node's text or frontmatter",
    details="""\
A state node (work in hand) also gets today's date, so `otto edit now` alone marks it as
still true.""",
    examples=(
        'otto edit now --replace "on staging" "in production"',
        'otto edit pool --set "match=[a*, b*]" --set always=true',
    ),
    arguments=(
        NODE,
        _SET._replace(schema=_SET_SCHEMA),
        repeated("--unset", "remove a key", "KEY"),
        long_text("--body", "replace the whole body"),
        long_text("--append", "add lines to the body"),
        _REPLACE._replace(schema=_REPLACE_SCHEMA),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Change a node's text or frontmatter, to update the state or correct a wrong claim.",
        effect="changes",
        order=80,
    ),
)
