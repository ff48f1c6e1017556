"""Which branch is the trunk, and which branches' state has outlived its branch."""

from __future__ import annotations

import re
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.checkout import ask_git, working_branch
from otto.graph.git import run_git
from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.text.globs import fits_branch


def topic_branch(root: str) -> str:
    """The branch that is checked out. Empty on the trunk, on a detached HEAD, and outside git."""
    branch = working_branch(root)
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

    State for a wildcard, such as `release/*`, is never finished. Nor is any in a clone that lacks
    the trunk, since it may lack other branches too.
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
        belongs_to_trunk = not set(own).isdisjoint(trunks)
        return not belongs_to_trunk and all(
            any(_is_merged(graph.root, ref, trunk, node.path) for trunk in trunks) for ref in own
        )

    return [node for node in nodes if is_finished(node)] if trunks else []


def _is_merged(root: str, ref: str, trunk: str, path: str) -> bool:
    """Whether the trunk has a branch's state, the file at `path`, and all the branch's commits.

    After a squash or a rebase, the trunk has other commits than the branch. Then the branch counts
    as merged if its last commit is no newer than the one that gave the trunk that file.
    """
    ids = ask_git(root, "rev-parse", f"{ref}:./{path}", f"{trunk}:./{path}").split()
    if not ids or ids[0] != ids[1]:
        return False
    if run_git(root, "merge-base", "--is-ancestor", ref, trunk) is not None:
        return True
    return _last_commit_time(root, ref) <= _last_commit_time(root, trunk, "--", path)


def _last_commit_time(root: str, *arguments: str) -> int:
    options = ("-1", "--first-parent", "--timestamp")
    return int(ask_git(root, "rev-list", *options, *arguments).partition(" ")[0] or 0)


def _branches(root: str) -> dict[str, str]:
    """The name of each local or remote branch, by its ref: `fix` for `refs/remotes/origin/fix`."""
    refs = ask_git(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    return {ref: re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref) for ref in refs.split()}
