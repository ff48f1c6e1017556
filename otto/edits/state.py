"""Replacing state: which node is this branch's, and keeping the text that is replaced."""

from __future__ import annotations

import re

from otto.edits.document import checked_text, set_body, set_key
from otto.edits.draft import Draft
from otto.edits.moves import remove
from otto.edits.naming import unique_name
from otto.errors import NotWritten
from otto.graph.branches import topic_branch
from otto.graph.graph import Graph, is_committable, require_stays_ignored
from otto.graph.local import branch_id
from otto.graph.node import NodeInfo
from otto.graph.starter import NO_WORK, SHARED_STATE, SHARED_STATE_DESCRIPTION
from otto.text.display import printable_line, quoted, shorten
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_of
from otto.text.lines import ended, trim
from otto.text.secrets import mask
from otto.text.sections import slug
from otto.text.sentences import fenced
from otto.tripwires.events import checksum
from otto.tripwires.session import current_session, lines_of

_REPLACED = "archive/state"
_MAX_QUOTED_LENGTH = 300


def set_state(draft: Draft, text: str, dry_run: bool) -> None:
    """Make `text` the state of this branch. On the trunk, and outside git, that is `now`."""
    graph = draft.graph
    branch = topic_branch(graph.root)
    body = trim(checked_text(text, "state"))
    node = _state_of(graph, branch)
    if node and branch and not body:  # the work is done, so the branch leaves no state behind
        keep_replaced(draft, node, "", dry_run)
        remove(draft, node)
    elif node:
        document = draft.open(node.path)
        set_body(document, body or NO_WORK)
        set_key(document, "updated", draft.today)
        keep_replaced(draft, node, document.text, dry_run)
        draft.put(node.path, document.data)
    elif body:
        _create_state(draft, branch, body)


def _state_of(graph: Graph, branch: str) -> NodeInfo | None:
    """The state node of just this branch, or with no branch the shared one, if there is one.

    Of several, it is the one that Otto named, perhaps with a number. An only one may have any name.
    """
    wanted = [branch] if branch else []
    nodes = [node for node in graph.tier("state") if node.list_of("branch") == wanted]
    if len(nodes) == 1:
        return nodes[0]
    own_name = rf"{re.escape(_name_for(branch))}(?:-\d+)?"
    named = [node for node in nodes if re.fullmatch(own_name, node.name)]
    return min(named, key=lambda node: len(node.name), default=None)


def _name_for(branch: str) -> str:
    """`now-fix` for `fix`. A checksum keeps apart `ann/fix` and `ann-fix`, which have one slug."""
    if not branch:
        return SHARED_STATE
    words = slug(branch)
    suffix = "" if words == branch else checksum(branch)[:4]
    return "-".join(filter(None, (SHARED_STATE, words, suffix)))


def _create_state(draft: Draft, branch: str, body: str) -> None:
    name = unique_name(draft.graph, _name_for(branch), "state")
    fields: dict[str, Value] = {"name": name, "description": SHARED_STATE_DESCRIPTION}
    if branch:
        fields |= {"description": f"The work on {branch}", "branch": [branch]}
    fields["updated"] = draft.today
    path = f"state/{name}.md"
    if shared := _state_of(draft.graph, ""):  # a project may keep its state out of git
        require_stays_ignored(draft.graph, shared.path, path)
    draft.create(path, f"{write_frontmatter(fields)}\n{ended(body)}".encode())


def keep_replaced(draft: Draft, node: NodeInfo, new_text: str, dry_run: bool) -> None:
    """Before a state node gets `new_text`: refuse to erase unseen text, and archive the old."""
    erased = require_seen(draft, node, new_text, dry_run)
    if not erased:
        return
    path = _archive(draft, node, dry_run)
    if not current_session(draft.graph):  # whether it has seen the text is not known
        shown = shorten(" ".join(erased), _MAX_QUOTED_LENGTH)
        draft.notices.append(printable_line(f'this replaces "{shown}", which is kept in {path}'))


def require_seen(draft: Draft, node: NodeInfo, new_text: str, dry_run: bool) -> list[str]:
    """The lines of a state node that `new_text` lacks. Raises if the session has not seen them all.

    The error shows them, so the same write passes the next time.
    """
    kept = {*lines_of(mask(new_text)), NO_WORK}
    erased = [line for line in lines_of(draft.graph.text(node.path)) if line not in kept]
    session = current_session(draft.graph) if erased else None
    unseen = session.unseen(erased) if session else []
    # Refuse only if `see` can record that the lines were shown, or every retry would fail too.
    if session and unseen and (dry_run or session.see(unseen)):
        cause = f"it would erase text of the state {quoted(node.name)} that you have not seen"
        lines = ", ".join(f'"{printable_line(line)}"' for line in unseen)
        raise NotWritten(cause, f"keep what still holds of these lines, and try again: {lines}")
    return erased


def _archive(draft: Draft, node: NodeInfo, dry_run: bool) -> str:
    """Add a state node's body to this branch's archive of today, and return that file's path.

    Like an episode, that file is written by one branch of one clone, and so never conflicts.
    """
    graph = draft.graph
    name = f"state-{draft.today}-{branch_id(graph.root, dry_run)}"
    path = f"{_REPLACED}/{name}.md"
    if node.path in graph.ignored and is_committable(graph.root, path):
        return "the journal of `otto undo`"  # git would commit text that it now ignores
    body = trim(body_of(graph.text(node.path)))
    block = fenced(body, language="")  # so its links cannot dangle, and its headings are only text
    entry = f"## {node.name}, as it was until {graph.now:%H:%M}\n\n{block}"
    if path in graph.by_path:
        document = draft.open(path)
        document.append(entry, gap=2)
        draft.put(path, document.data)
    else:
        fields: dict[str, Value] = {
            "name": unique_name(graph, name, _REPLACED),
            "description": f"State that was replaced on {draft.today}, and may no longer be true",
            "copy": "true",  # so that search ranks it lower, and `context` leaves it out
        }
        draft.create(path, f"{write_frontmatter(fields)}\n{entry}".encode())
    return path
