"""Which branch is the trunk, and which branches' state has outlived its branch."""

from __future__ import annotations

import re
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.checkout import ask_git, branch_name
from otto.graph.git import run_git
from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.text.globs import fits_branch


def topic_branch(root: str) -> str:
    """The branch that is checked out. Empty on the trunk, on a detached HEAD, and outside git."""
    branch = branch_name(root)
    return "" if not branch or branch in _trunk_names(root) else branch


def _trunk_names(root: str) -> set[str]:
    """`main`, `master`, and the default branch of each remote."""
    names = {"main", "master"}
    with suppress(OttoError):  # git is missing
        format_ = "--format=%(symref:lstrip=3)"
        names.update(ask_git(root, "for-each-ref", format_, "refs/remotes/*/HEAD").split())
    return names


def finished_state(graph: Graph) -> list[NodeInfo]:
    """The state nodes of other branches that are merged or gone.

    A branch counts as merged if the trunk has its state as the branch left it, which holds after a
    squash or a rebase too. State for a wildcard, such as `release/*`, is never finished.
    """
    nodes = graph.by_path.nodes_at(graph.dormant_state)
    nodes = [node for node in nodes if not re.search(r"[*?\[]", "".join(node.list_of("branch")))]
    if not nodes:
        return []
    try:
        branches = _branches(graph.root)
    except OttoError:  # git is missing
        return []
    trunk_names = _trunk_names(graph.root)
    trunks = [ref for ref, name in branches.items() if name in trunk_names]

    def is_finished(node: NodeInfo) -> bool:
        own = [ref for ref, name in branches.items() if fits_branch(name, node.list_of("branch"))]
        if not own:
            return True
        if not set(own).isdisjoint(trunks):
            return False
        versions = _versions(graph.root, own, node.path)
        return bool(versions) and versions <= _versions(graph.root, trunks, node.path)

    return [node for node in nodes if is_finished(node)] if branches else []


def _branches(root: str) -> dict[str, str]:
    """The name of each local or remote branch, by its ref: `fix` for `refs/remotes/origin/fix`."""
    refs = ask_git(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    return {ref: re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref) for ref in refs.split()}


def _versions(root: str, refs: list[str], path: str) -> set[bytes]:
    """The object id of a file in each of the refs that have it."""
    requests = "".join(f"{ref}:./{path}\n" for ref in refs).encode(errors="surrogateescape")
    replies = run_git(root, "cat-file", "--batch-check=%(objectname)", given=requests) or b""
    return {reply for reply in replies.splitlines() if not reply.endswith(b" missing")}
