"""`new` and `edit`: adding a node, and changing one in place."""

from __future__ import annotations

import glob
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from otto.edits.document import Document, given_text, set_key, unset_key
from otto.edits.draft import Draft
from otto.edits.naming import FOLDERS, OPEN_TIERS, require_free_name, tier_named
from otto.errors import OttoError
from otto.graph.episodes import first_loss, is_episode
from otto.graph.generated import is_queued
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, SHELF
from otto.graph.node import NodeInfo
from otto.graph.outside_links import resolves
from otto.graph.supersession import SUPERSEDES, superseded_names
from otto.text.display import listed, printable, quoted
from otto.text.fields import (
    DATE_KEYS,
    LIST_KEYS,
    LOOSE_LIST_KEYS,
    PROSE_KEYS,
    Value,
    write_frontmatter,
)
from otto.text.frontmatter import body_offset
from otto.text.lines import ended

# The keys that arm a gotcha: writing them, and saying when they will not do what is meant.

SIMPLE_COMMAND = r"(?:\./)?[a-z][\w./-]*(?: [\w./:=@+~*-]+)*"
# A quoted command, and what it must not be run without: "`uv run` without `--frozen`".
_QUOTED_COMMAND = rf"""(?x)
    (?<!\w) (?P<quote>[`"']) (?P<command> (?-x:{SIMPLE_COMMAND}) ) (?P=quote)
    (?: [ ]without[ ] (?:the[ ])? [`"']? (?P<missing> --?\w[\w-]* | [A-Z_]{{2,}}=[\w./-]* ) )?
"""


class Arming(NamedTuple):
    """The keys of a new gotcha."""

    trigger: str | None
    match: Sequence[str]
    unless: Sequence[str]
    always: bool
    symptom: Sequence[str]

    def fields(self) -> dict[str, Value]:
        """The frontmatter for those that are given."""
        fields: dict[str, Value] = {}
        if self.trigger is not None:
            fields["trigger"] = given_text(self.trigger, "trigger")
        for key, texts in (
            ("match", self.match),
            ("unless", self.unless),
            ("symptom", self.symptom),
        ):
            if texts:
                fields[key] = [given_text(text, key) for text in texts]
        if self.always:
            fields["always"] = "true"
        return fields


def globs_for(command: str) -> list[str]:
    """The globs that stop a command, with any further arguments.

    Those for `git push --force` also stop `git push origin --force`, but not `--force-with-lease`.
    """
    exact = glob.escape(command)
    globs = [exact, f"{exact} *"]
    if words_then_flags := re.fullmatch(r"([^-]\S*(?: [^-\s]\S*)*)((?: -\S+)+)", exact):
        words, flags = words_then_flags.groups()
        globs += [f"{words} *{flags}", f"{words} *{flags} *"]
    return globs


def missing_match(name: str, trigger: str) -> str:
    """The notice for a new gotcha without a `match`. It offers one if the trigger has a command."""
    found = re.search(_QUOTED_COMMAND, trigger)
    if not found:
        return (
            f"{name} has no `match`, so it stops no call; if a command or an edit does harm, "
            f"add one with `otto edit {shlex.quote(name)} --set match=GLOB`"
        )
    globs = ", ".join(f'"{text}"' for text in globs_for(found["command"]))
    words = ["otto", "edit", name, "--set", f"match=[{globs}]"]
    if found["missing"]:
        words += ["--set", f"unless=*{found['missing']}*"]
    return f"{name} has no `match`, so it stops no call; this gives it one: {shlex.join(words)}"


def idle_keys(node: NodeInfo) -> Iterator[str]:
    """A notice for each of a node's keys that does nothing as it stands."""
    keys = [key for key in ("match", "unless", "always", "symptom") if node.fields.get(key)]
    if keys and node.tier != "gotcha":
        yield f"`{keys[0]}` takes effect only in a gotcha; see `otto mv --tier gotcha`"
    elif "always" in keys and not node.is_always and node.text_of("always").lower() != "false":
        yield f"`always` is {quoted(node.text_of('always'))}, which counts as false; set it to true"
    elif node.is_always and "match" not in keys:
        yield "`always` does nothing without a `match`"


# `new`: adding one node.


def new(
    draft: Draft,
    tier: str,
    name: str,
    description: str,
    arming: Arming,
    body: str,
    supersedes: Sequence[str],
) -> str:
    """Add a node in its tier's folder, and return its path."""
    graph = draft.graph
    tier = tier_named(tier, OPEN_TIERS)
    require_free_name(graph, name)
    if tier != "gotcha" and any(arming):
        cause = "only a gotcha has a trigger, a match or a symptom"
        raise OttoError(cause, "use `otto new gotcha`")

    fields: dict[str, Value] = {"name": name, "description": given_text(description, "description")}
    fields |= arming.fields()
    if supersedes:
        fields[SUPERSEDES] = [_supersede(draft, graph.node(old)) for old in supersedes]
    if tier == "state":
        fields["updated"] = draft.today
    text = write_frontmatter(fields)
    if body:
        text += ended("\n" + given_text(body, "body"))
    path = f"{FOLDERS[tier]}/{name}.md"
    draft.create(path, text.encode())

    if tier == "gotcha" and not any(arming.match):
        draft.notices.append(missing_match(name, arming.trigger or ""))
    return path


def _supersede(draft: Draft, node: NodeInfo) -> str:
    """Note what superseding the node changes, and return the name to list in `supersedes`."""
    if node.path == CORE:
        raise OttoError("the core cannot be superseded", "change it with `otto edit`")
    if node.tier == "gotcha" and (node.trigger or node.list_of("match") or node.list_of("symptom")):
        draft.notices.append(f"{node.name} no longer fires")
    elif node.tier in ("core", "state"):
        cure = f"`otto mv {node.name} --tier archive` takes it out"
        draft.notices.append(f"{node.name} still loads, marked as superseded; {cure}")
    return draft.graph.names.handle(node)


# `edit`: changing the body or the frontmatter of one node in place.

_KNOWN_KEYS = (*PROSE_KEYS, *LIST_KEYS, *LOOSE_LIST_KEYS, *DATE_KEYS, SUPERSEDES, "always")
# The keys that only `otto mv` may change, each with the arguments that it takes for that.
_MV_ARGUMENTS = {"name": "NEW-NAME", "tier": "--tier TIER"}


def edit(
    draft: Draft,
    node: NodeInfo,
    values: Mapping[str, Value],
    unset: Sequence[str],
    body: str | None,
    append: str | None,
    replace: Sequence[str] | None,
) -> None:
    """Set and unset keys, and change the body. `replace` is an old text and a new one.

    A state node gets today's date, even if nothing else is asked for.
    """
    graph = draft.graph
    changed_keys = {*values, *unset}
    changes_body = body is not None or append is not None or replace is not None
    is_date_only = not changed_keys and not changes_body
    if is_date_only and node.tier != "state":
        raise OttoError("there is nothing to change", "give --set, --body, --append or --replace")
    if changes_body and node.tier == "ledger":
        cure = "use `otto ledger add` or `otto ledger correct`"
        raise OttoError("a ledger cannot be edited", cure)

    document = draft.open(node.path)
    old_text = document.text
    _edit_body(document, body, append, replace)
    if is_episode(graph, node) and first_loss(old_text, document.text):
        raise OttoError("an episode is append-only", "use --append, or `otto log` a correction")
    _edit_keys(document, values, unset)
    if node.tier == "state" and "updated" not in changed_keys:
        set_key(document, "updated", draft.today)
    # Editing a node that is in the review queue counts as its review.
    if node.tier in SHELF and "reviewed" not in changed_keys and is_queued(graph, node):
        set_key(document, "reviewed", draft.today)
    if "aliases" in changed_keys:
        _require_backlinks_resolve(graph, node, document.data)
    draft.is_bookkeeping = not changes_body and set(values) <= {"updated", "reviewed"}
    draft.put(node.path, document.data)

    draft.notices += _likely_mistakes(node, values, body, replace)
    if changed_keys & {"match", "unless", "always", "symptom"}:
        draft.notices += idle_keys(draft.after().by_path[node.path])
    if SUPERSEDES in values:
        draft.notices += _ineffective_supersessions(draft.after(), node.path)
    if is_date_only:
        draft.notices.append("only the date was changed, which marks the state as still true")


def _edit_body(
    document: Document, body: str | None, append: str | None, replace: Sequence[str] | None
) -> None:
    start = body_offset(document.text)
    if body is not None:
        _set_body(document, start, given_text(body, "body"))
    if replace is not None:
        old, new = (given_text(text, "text") for text in replace)
        _replace_once(document, start, old, new)
    if append:
        document.append(given_text(append, "text"))


def _set_body(document: Document, start: int, body: str) -> None:
    """Replace the text from `start` on. It follows a blank line, unless the old body did not."""
    # The last character of the frontmatter, and the first of the old body if there is one.
    boundary = document.text[start - 1 : start + 1]
    if body and boundary in ("\n\n", "\n", "-"):
        body = "\n" + body
    document.splice(start, len(document.text), ended(body))


def _replace_once(document: Document, body_start: int, old: str, new: str) -> None:
    """Replace `old`, which must be in the body exactly once."""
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
    """A caller's value with every scalar as text: `[1, True]` gives `["1", "true"]`."""
    if value is None:
        message = f"the value for {quoted(key)} is or holds a null"
        raise OttoError(message, "give text, or remove the key with unset")
    if isinstance(value, list | tuple):
        return [_as_value(key, item) for item in value]
    if isinstance(value, dict):
        return {str(inner_key): _as_value(key, item) for inner_key, item in value.items()}
    if isinstance(value, bool):
        return str(value).lower()
    return given_text(str(value), "value")


def _require_backlinks_resolve(graph: Graph, node: NodeInfo, data: bytes) -> None:
    """Refuse new bytes for the node if they drop an alias that another node links to."""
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
    """A notice for each part of an edit that is allowed, but is seldom meant."""
    if body is not None and not body.strip():
        yield "the body is now empty; `otto undo` brings it back"
    if replace and replace[0] in node.description and "description" not in values:
        yield f'its description still has {quoted(replace[0])}; use --set "description=..."'
    for key in values:
        if key in _KNOWN_KEYS or key in node.fields:
            continue
        if similar := get_close_matches(key, _KNOWN_KEYS, n=1, cutoff=0.8):
            yield f"{key} is not a key that Otto reads; did you mean {similar[0]}?"


def _ineffective_supersessions(graph: Graph, path: str) -> Iterator[str]:
    """A notice for each name in the node's `supersedes` that supersedes nothing."""
    for name in superseded_names(graph.by_path[path].fields.get(SUPERSEDES, [])):
        found = graph.names.find(name, path)
        if len(found) != 1:
            yield f"{quoted(name)} is not the name of one node, so nothing is superseded by it"
        elif found[0].path not in graph.successors:
            yield f"{quoted(name)} also supersedes this node, so neither is superseded"
