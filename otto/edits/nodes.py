"""`new`, `edit` and `review`: writes to one node."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from otto.catalog.node import Node
from otto.edits.document import Document, given_text
from otto.edits.draft import Draft
from otto.edits.keys import set_key, unset_key
from otto.edits.moves import move
from otto.edits.naming import FOLDERS, OPEN_TIERS, require_free_name, tier_named
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.record import first_loss, is_episode
from otto.graph.supersession import SUPERSEDES, superseded_names
from otto.layouts.paths import CORE, RECORD, SHELF
from otto.render.review import is_queued
from otto.text.display import listed, printable, quoted
from otto.text.fields import DATE_KEYS, LIST_KEYS, PROSE_KEYS, Value, write_frontmatter
from otto.text.frontmatter import body_offset
from otto.text.lines import ended

ANSWERS = ("keep", "demote", "stand-down")
_TWIN_OVERLAP = 0.6
_KEYS = (*PROSE_KEYS, *LIST_KEYS, *DATE_KEYS, SUPERSEDES)


def new(
    draft: Draft,
    tier: str,
    name: str,
    description: str,
    trigger: str | None,
    match: Sequence[str],
    body: str,
    supersedes: Sequence[str],
) -> None:
    tier = tier_named(tier, OPEN_TIERS)
    require_free_name(draft.graph, name)
    if tier != "gotcha" and (trigger or match):
        raise OttoError("only a gotcha has a trigger or a match", "use `otto new gotcha`")
    fields: dict[str, Value] = {"name": name, "description": given_text(description, "description")}
    if trigger is not None:
        fields["trigger"] = given_text(trigger, "trigger")
    if match:
        fields["match"] = [given_text(glob, "match") for glob in match]
    if supersedes:
        fields[SUPERSEDES] = [_retired(draft, draft.graph.node(old)) for old in supersedes]
    if tier == "state":
        fields["updated"] = draft.today
    text = write_frontmatter(fields) + ended(body and "\n" + given_text(body, "body"))
    draft.create(f"{FOLDERS[tier]}/{name}.md", text.encode())
    if tier in RECORD or supersedes:
        return
    if twin := _near_twin(draft.graph, name, description):
        draft.notices.append(f"{twin.path} looks like a twin; if it is, undo this and edit that")


def _retired(draft: Draft, node: Node) -> str:
    """The name by which to supersede a node, with a notice of what that changes."""
    if node.path == CORE:
        raise OttoError("the core cannot be superseded", "change it with `otto edit`")
    if node.tier == "gotcha" and (node.trigger or node.list_of("match")):
        draft.notices.append(f"{node.name} no longer fires")
    elif node.tier in ("core", "state"):
        cure = f"`otto mv {node.name} --tier archive` takes it out"
        draft.notices.append(f"{node.name} still loads, marked as superseded; {cure}")
    return draft.graph.names.handle(node)


def _near_twin(graph: Graph, name: str, description: str) -> Node | None:
    """The living node whose name, or whose description, shares most of these words."""

    def overlap(mine: set[str], text: str) -> float:
        theirs = _words(text)
        return len(mine & theirs) / len(mine | theirs) if len(mine & theirs) > 1 else 0

    names, descriptions = _words(name), _words(description)
    living = [node for node in graph.nodes if node.tier not in RECORD]
    scores = [
        max(overlap(names, node.name), overlap(descriptions, node.description)) for node in living
    ]
    best = max(scores, default=0)
    return living[scores.index(best)] if best >= _TWIN_OVERLAP else None


def _words(text: str) -> set[str]:
    """The starts of the words, which most inflections leave alone."""
    return set(re.findall(r"(\d+|[^\W\d_]{3,4})[^\W\d_]*", text.lower()))


def edit(
    draft: Draft,
    node: Node,
    values: Mapping[str, Value],
    unset: Sequence[str],
    body: str | None,
    append: str | None,
    replace: Sequence[str] | None,
) -> None:
    changes_body = (body, append, replace) != (None, None, None)
    if not (values or unset or changes_body or node.tier == "state"):
        raise OttoError("there is nothing to change", "give --set, --body, --append or --replace")
    if changes_body and node.tier == "ledger":
        cure = "use `otto ledger add` or `otto ledger correct`"
        raise OttoError("a ledger is never edited", cure)
    document = draft.open(node.path)
    before = document.text
    _edit_body(document, body, append, replace)
    if is_episode(draft.graph, node) and first_loss(before, document.text):
        raise OttoError("an episode is only added to", "use --append, or `otto log` a correction")
    _edit_keys(document, values, unset)
    if node.tier == "state" and "updated" not in (*values, *unset):
        set_key(document, "updated", draft.today)
    if node.tier in SHELF and "reviewed" not in (*values, *unset) and is_queued(draft.graph, node):
        set_key(document, "reviewed", draft.today)  # to revise is to answer the librarian
    if "aliases" in (*values, *unset):
        _keep_links_to(draft.graph, node, document.data)
    draft.is_bookkeeping = not changes_body and set(values) <= {"updated", "reviewed"}
    draft.put(node.path, document.data)
    draft.notices += _doubts(node, values, body, replace)
    if SUPERSEDES in values:
        draft.notices += _idle_supersessions(draft.after(), node.path)
    if not (values or unset or changes_body):
        draft.notices.append("only the date was changed, which says that it is all still true")


def _doubts(
    node: Node, values: Mapping[str, Value], body: str | None, replace: Sequence[str] | None
) -> Iterator[str]:
    """What is allowed, but is more often a slip."""
    if body is not None and not body.strip():
        yield "the body is now empty; `otto undo` brings it back"
    if replace and replace[0] in node.description and "description" not in values:
        yield f'its description still has {quoted(replace[0])}; use --set "description=..."'
    for key in values:
        if key not in (*_KEYS, *node.fields):
            from difflib import get_close_matches  # slow to import

            for near in get_close_matches(key, _KEYS, n=1, cutoff=0.8):
                yield f"{key} is no key of Otto's; did you mean {near}?"


def _idle_supersessions(graph: Graph, path: str) -> Iterator[str]:
    """A notice for each name in the node's `supersedes` that retires nothing."""
    for name in superseded_names(graph.by_path[path].fields.get(SUPERSEDES, [])):
        found = graph.names.find(name, path)
        if len(found) != 1:
            yield f"{quoted(name)} is not the name of one node, so nothing is superseded by it"
        elif found[0].path not in graph.successors:
            yield f"{quoted(name)} also supersedes this node, so both still stand"


def _keep_links_to(graph: Graph, node: Node, data: bytes) -> None:
    """Refuse to drop an alias by which another node still links here."""
    after = graph.with_files({node.path: data})
    for source in graph.links.backlinks(node):
        for link in source.links:
            if graph.links.resolves(link, source) and not after.links.resolves(link, source):
                message = f"{printable(source.path)} links here as [[{link}]]"
                cure = f"keep these aliases too: {listed(node.list_of('aliases'))}"
                raise OttoError(message, cure)


def _edit_body(
    document: Document, body: str | None, append: str | None, replace: Sequence[str] | None
) -> None:
    start = body_offset(document.text)
    if body is not None:
        gap = "\n" if document.text[start - 1 : start + 1] in ("\n\n", "-", "\n") and body else ""
        document.splice(start, len(document.text), gap + ended(given_text(body, "body")))
    if replace is not None:
        _replace_once(document, start, *(given_text(text, "text") for text in replace))
    if append:
        document.append(given_text(append, "text"))


def _replace_once(document: Document, start: int, old: str, new: str) -> None:
    count = document.text.count(old, start) if old else 0
    if count != 1:
        message = f"the body of {document.path} holds that text {count} times, not once"
        if count:
            raise OttoError(message, "give more of the text around it")
        raise OttoError(message, "read the node, and copy the text exactly")
    at = document.text.index(old, start)
    document.splice(at, at + len(old), new)


def _edit_keys(document: Document, values: Mapping[str, Value], unset: Sequence[str]) -> None:
    for key in (*values, *unset):
        if key in ("name", "tier"):
            message = f"changing the {key} has to move the file and mend links"
            example = "--tier TIER" if key == "tier" else "NEW-NAME"
            raise OttoError(message, f"use `otto mv NODE {example}`")
        if not re.fullmatch(r"[\w-]+", key):
            raise OttoError(f"{quoted(key)} is not a top-level key", "use letters, digits, _ and -")
    for key, value in values.items():
        set_key(document, key, _as_value(key, value))
    for key in unset:
        if not unset_key(document, key):
            raise OttoError(f"{document.path} has no key {quoted(key)}", "check its spelling")


def _as_value(key: str, value: object) -> Value:
    if value is None:
        message = f"the value for {quoted(key)} is or holds a null"
        raise OttoError(message, "give text, or remove the key with unset")
    if isinstance(value, list | tuple):
        return [_as_value(key, item) for item in value]
    if isinstance(value, dict):
        return {str(inner): _as_value(key, item) for inner, item in value.items()}
    return str(value).lower() if isinstance(value, bool) else given_text(str(value), "value")


def review(draft: Draft, node: Node, answer: str) -> None:
    if answer not in ANSWERS:
        raise OttoError(f"{quoted(answer)} is not an answer", f"use one of {', '.join(ANSWERS)}")
    if node.tier not in SHELF:
        message = f"{node.name} is in the tier {node.tier}, and only the shelf is reviewed"
        raise OttoError(message, "use `otto edit` or `otto mv`")
    if answer == "demote":
        move(draft, node, None, "archive")
        return
    document = draft.open(node.path)
    if answer == "stand-down":
        if node.tier != "gotcha":
            raise OttoError(f"{node.name} has no tripwire to stand down", "answer keep or demote")
        set_key(document, "trigger", "none")
        if node.trigger:
            set_key(document, "former_trigger", node.trigger)
        if node.list_of("match"):
            draft.notices.append(
                f"the `match` of {node.name} costs nothing at boot, and still fires"
            )
    set_key(document, "reviewed", draft.today)
    draft.is_bookkeeping = True
    draft.put(node.path, document.data)
