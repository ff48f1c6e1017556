"""A graph as it was at a git revision."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from otto.errors import OttoError
from otto.files import locate
from otto.git import git_output, open_objects, run_git, split_paths
from otto.graph.graph import Graph
from otto.layouts.paths import CONFIG
from otto.text.display import quoted


def fork_point(root: str, ref: str) -> str:
    """The commit where this branch left `ref`, so that later work on `ref` is not seen as lost."""
    if run_git(root, "rev-parse", "--git-dir") is None:
        raise OttoError("--base needs the graph to be in a git repository", "commit it first")
    found = run_git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if found is None:
        cure = "fetch it; in GitHub Actions, check out with fetch-depth: 0"
        raise OttoError(f"git knows no commit {quoted(ref)}", cure)
    commit = found.decode().strip()
    merge_base = run_git(root, "merge-base", commit, "HEAD")
    return merge_base.decode().strip() if merge_base else commit


@contextmanager
def graph_at(graph: Graph, commit: str) -> Iterator[Graph]:
    """A temporary copy of the graph at a commit."""
    with tempfile.TemporaryDirectory(prefix="otto-base-") as folder:
        for path, data in _files_at(graph.root, commit):
            file = locate(folder, path)
            os.makedirs(os.path.dirname(file), exist_ok=True)
            with open(file, "wb") as copy:
                copy.write(data)
        yield Graph(os.path.realpath(folder), graph.now, graph.layout, cached=False)


def _files_at(root: str, commit: str) -> Iterator[tuple[str, bytes]]:
    """The path and bytes of each file under `root` at a commit. An attachment is left empty."""
    listing = git_output(root, "ls-tree", "-r", "-z", commit, ".")
    blob_ids = {}
    for entry in split_paths(listing):
        details, _, path = entry.partition("\t")
        mode, _, blob_id = details.split()
        parts = path.replace("\\", "/").split("/")
        is_hidden = any(not part or part.startswith(".") for part in parts)
        if is_hidden or not mode.startswith("100"):  # the other modes are links and submodules
            continue
        if path.lower().endswith((".md", ".head", CONFIG)):
            blob_ids[path] = blob_id
        else:
            yield path, b""
    with open_objects(root) as objects:
        for path, data in zip(blob_ids, objects.read_all(list(blob_ids.values())), strict=True):
            if data is None:
                cure = f"Otto never fetches; in a partial clone, `git diff --stat {commit}` does"
                raise OttoError(f"git lacks {quoted(path)} at the base", cure)
            yield path, data
