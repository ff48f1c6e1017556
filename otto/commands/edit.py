"""`otto edit`: change a node in place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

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
from otto.edits.document import Document, checked_text, set_body, set_key, unset_key
from otto.edits.draft import Draft
from otto.edits.state import keep_replaced
from otto.edits.writer import Written, editing
from otto.errors import OttoError
from otto.graph.episodes import first_loss, is_episode
from otto.graph.files import portable
from otto.graph.generated import is_queued
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, SHELF
from otto.graph.node import NodeInfo
from otto.graph.outside_links import resolves
from otto.graph.supersession import SUPERSEDES, superseded_names
from otto.sleep.nearest_passage import nearest_passage_notices
from otto.text.display import listed, printable, quoted
from otto.text.fields import DATE_KEYS, LIST_KEYS, LOOSE_LIST_KEYS, PROSE_KEYS, RULE_KEYS, Value
from otto.text.frontmatter import body_offset, read_frontmatter
from otto.text.sections import sections_of

_KNOWN_KEYS = (*PROSE_KEYS, *LIST_KEYS, *LOOSE_LIST_KEYS, *DATE_KEYS, SUPERSEDES, "always")
# The keys that only `otto mv` may change, each with the arguments to give it.
_MV_ARGUMENTS = {"name": "NEW-NAME", "tier": "--tier TIER"}
_RULES_TITLE = r"(?i)\W*(?:(?:standing|project|general) )?rules(?: (?:that|for) .*)?\W*"
_GOTCHA_KEYS = (*RULE_KEYS, "always", "symptom")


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
    values, unset = dict(set or {}), as_list(unset)
    changed_keys = {*values, *unset}
    changes_body = body is not None or append is not None or replace is not None
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"edit {node}")
        target = draft.graph.node(node)
        _require_allowed(target, changed_keys, changes_body)

        document = draft.open(target.path)
        old_text = document.text
        _edit_body(document, body, replace)
        if append:
            _append(draft, target, document, checked_text(append, "text"))
        if target.tier == "state" and body is not None:
            keep_replaced(draft, target, document.text, dry_run)
        if is_episode(draft.graph, target) and first_loss(old_text, document.text):
            raise OttoError("an episode is append-only", "use --append, or `otto log` a correction")
        _edit_keys(document, values, unset)
        _update_dates(draft, target, document, changed_keys)
        if "aliases" in changed_keys:
            _require_backlinks_resolve(draft.graph, target, document.data)
        # Setting only dates, or removing keys, is allowed even in a node that is over its cap.
        draft.is_bookkeeping = not changes_body and values.keys() <= {"updated", "reviewed"}
        draft.put(target.path, document.data)

        draft.notices += _likely_mistakes(target, values, body, replace)
        if changed_keys.intersection(_GOTCHA_KEYS):
            draft.notices += _ineffective_gotcha_keys(draft.after().by_path[target.path])
        if SUPERSEDES in values:
            draft.notices += _ineffective_supersessions(draft.after(), target.path)
        if not changed_keys and not changes_body:
            draft.notices.append("only the date was changed, which marks the state as still true")
        draft.notices += nearest_passage_notices(draft, target.path).values()
        return writer.commit(draft)


def _require_allowed(node: NodeInfo, changed_keys: set[str], changes_body: bool) -> None:
    """Refuse to edit a ledger's body. Refuse an empty edit, unless it re-dates a state node."""
    if not changed_keys and not changes_body and node.tier != "state":
        raise OttoError("there is nothing to change", "give --set, --body, --append or --replace")
    if changes_body and node.tier == "ledger":
        cure = "use `otto ledger add` or `otto ledger correct`"
        raise OttoError("a ledger cannot be edited", cure)


def _update_dates(draft: Draft, node: NodeInfo, document: Document, changed_keys: set[str]) -> None:
    """Set `updated` or `reviewed` to today where it applies, unless the edit changes that key."""
    if node.tier == "state" and "updated" not in changed_keys:
        set_key(document, "updated", draft.today)
    # Editing a node that is in the review queue counts as its review.
    if node.tier in SHELF and "reviewed" not in changed_keys and is_queued(draft.graph, node):
        set_key(document, "reviewed", draft.today)


def _edit_body(document: Document, body: str | None, replace: Sequence[str] | None) -> None:
    if body is not None:
        set_body(document, checked_text(body, "body"))
    if replace is not None:
        old, new = (checked_text(text, "text") for text in replace)
        _replace_once(document, body_offset(document.text), old, new)


def _append(draft: Draft, node: NodeInfo, document: Document, text: str) -> None:
    """Add lines at the end. In the core, lines with no heading of their own go among the rules."""
    if node.path != CORE or sections_of(text):
        document.append(text)
    elif title := _add_rule(document, text):
        draft.notices.append(f"the text was added under the heading {quoted(title)}")


def _add_rule(document: Document, text: str) -> str:
    """Add lines to a core's rules, and return the heading that they are under, if it has any.

    At the end of the file they would fall under its last heading, whatever that is about.
    """
    sections = sections_of(document.text)
    titled = [section for section in sections if re.fullmatch(_RULES_TITLE, section.title)]
    if not titled and [section.level for section in sections] in ([], [1]):  # at most a title
        document.append(text)
        return ""
    if not titled:
        document.append(f"## Rules\n\n{text}", gap=2)
        return "Rules"
    rules = min(titled, key=lambda section: section.level == 1)  # prefer `## Rules` to `# Rules`
    end = len(document.text[: rules.own_end].rstrip())
    gap = "\n\n" if end <= rules.content else "\n"  # a blank line follows a heading
    document.splice(end, end, gap + text.rstrip("\n"))
    return rules.title


def _replace_once(document: Document, body_start: int, old: str, new: str) -> None:
    count = document.text.count(old, body_start) if old else 0
    message = f"the body of {document.path} holds that text {count} times, not once"
    if count == 0:
        raise OttoError(message, "read the node, and copy the text exactly")
    if count > 1:
        raise OttoError(message, "give more of the text around it")
    start = document.text.index(old, body_start)
    document.splice(start, start + len(old), new)


def _edit_keys(document: Document, values: Mapping[str, Value], unset: Sequence[str]) -> None:
    for key in (*values, *unset):
        if key in _MV_ARGUMENTS:
            message = f"changing the {key} has to move the file and mend links"
            raise OttoError(message, f"use `otto mv NODE {_MV_ARGUMENTS[key]}`")
        if not re.fullmatch(r"[\w-]+", key):
            raise OttoError(f"{quoted(key)} is not a top-level key", "use letters, digits, _ and -")
    for key, value in values.items():
        set_key(document, key, _as_value(key, value))
    for key in unset:
        if not unset_key(document, key):
            raise OttoError(f"{document.path} has no key {quoted(key)}", "check its spelling")


def _as_value(key: str, value: object) -> Value:
    """The value for `key`, with every scalar as text: `[1, True]` gives `["1", "true"]`."""
    if value is None:
        message = f"the value for {quoted(key)} is or holds a null"
        raise OttoError(message, "give text, or remove the key with unset")
    if isinstance(value, list | tuple):
        return [_as_value(key, item) for item in value]
    if isinstance(value, dict):
        return {str(inner_key): _as_value(key, item) for inner_key, item in value.items()}
    if isinstance(value, bool):
        return str(value).lower()
    return checked_text(str(value), "value")


def _require_backlinks_resolve(graph: Graph, node: NodeInfo, data: bytes) -> None:
    """Refuse the node's new content, `data`, if it drops an alias that another node links to."""
    after = graph.with_files({node.path: data})
    for source in graph.links.backlinks(node):
        for link in source.links:
            if resolves(graph, link, source) and not resolves(after, link, source):
                message = f"{printable(source.path)} links here as [[{link}]]"
                cure = f"keep these aliases too: {listed(node.list_of('aliases'))}"
                raise OttoError(message, cure)


def _likely_mistakes(
    node: NodeInfo, values: Mapping[str, Value], body: str | None, replace: Sequence[str] | None
) -> Iterator[str]:
    """A notice for each part of an edit that is allowed, but is probably a mistake."""
    if body is not None and not body.strip():
        yield "the body is now empty; `otto undo` brings it back"
    if replace and (old_text := replace[0]) in node.description and "description" not in values:
        yield f'its description still has {quoted(old_text)}; use --set "description=..."'
    for key in values:
        if key in _KNOWN_KEYS or key in node.fields:
            continue
        if similar := get_close_matches(key, _KNOWN_KEYS, n=1, cutoff=0.8):
            yield f"{key} is not a key that Otto reads; did you mean {similar[0]}?"


def _ineffective_gotcha_keys(node: NodeInfo) -> Iterator[str]:
    """A notice if the node has a gotcha's key, such as `match` or `always`, to no effect."""
    keys = [key for key in _GOTCHA_KEYS if node.fields.get(key)]
    if keys and keys != ["branch"] and node.tier != "gotcha":  # a note may well record its branch
        yield f"`{keys[0]}` takes effect only in a gotcha; see `otto mv --tier gotcha`"
    elif "always" in keys and not node.is_always and node.text_of("always").lower() != "false":
        yield f"`always` is {quoted(node.text_of('always'))}, which counts as false; set it to true"
    elif node.is_always and "match" not in keys:
        yield "`always` does nothing without a `match`"


def _ineffective_supersessions(graph: Graph, path: str) -> Iterator[str]:
    """A notice for each name in the node's `supersedes` that supersedes nothing."""
    for name in superseded_names(graph.by_path[path].fields.get(SUPERSEDES, [])):
        found = graph.names.find(name, path)
        if len(found) != 1:
            yield f"{quoted(name)} is not the name of one node, so nothing is superseded by it"
        elif found[0].path not in graph.successors:  # which leaves out cycles of supersession
            yield f"{quoted(name)} also supersedes this node, so neither is superseded"


def _parse_assignment(word: str) -> tuple[str, Value]:
    """Parse `KEY=VALUE`: `match=[a, b]` gives a list, and any other value is text.

    Brackets are text too in a prose key such as `description`, and in a `[[wikilink]]`.
    """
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
        long_text("--append", "add lines to the body; in the core, to its rules"),
        _REPLACE._replace(schema=_REPLACE_SCHEMA),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "changes",
        "Change a node.",
        {"node": "", "body": "", "append": "", "replace": "[old, new]", "set": "frontmatter"},
    ),
)
