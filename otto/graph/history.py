"""A graph as it was at a git revision."""

from __future__ import annotations

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from otto.errors import OttoError
from otto.files import locate
from otto.graph.graph import Graph
from otto.layouts.paths import CONFIG
from otto.text.display import quoted


@contextmanager
def graph_at(graph: Graph, ref: str) -> Iterator[Graph]:
    """The graph where this branch left `ref`, so that later work on `ref` is not seen as lost."""
    if run_git(graph.root, "rev-parse", "--git-dir") is None:
        raise OttoError("--base needs the graph to be in a git repository", "commit it first")
    found = run_git(graph.root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if found is None:
        cure = "fetch it; in GitHub Actions, check out with fetch-depth: 0"
        raise OttoError(f"git knows no commit {quoted(ref)}", cure)
    commit = found.decode().strip()
    if merge_base := run_git(graph.root, "merge-base", commit, "HEAD"):
        commit = merge_base.decode().strip()
    with tempfile.TemporaryDirectory(prefix="otto-base-") as folder:
        for path, data in _files_at(graph.root, commit):
            file = locate(folder, path)
            os.makedirs(os.path.dirname(file), exist_ok=True)
            with open(file, "wb") as copy:
                copy.write(data)
        yield Graph(os.path.realpath(folder), graph.now, graph.layout, cached=False)


def _files_at(root: str, commit: str) -> Iterator[tuple[str, bytes]]:
    """The path and bytes of each file under `root` at a commit. An attachment is left empty."""
    blob_ids = {}
    for entry in _git_output(root, "ls-tree", "-r", "-z", commit, ".").split(b"\0")[:-1]:
        details, _, name = entry.partition(b"\t")
        mode, _, blob_id = details.split()
        path = name.decode(errors="surrogateescape")
        parts = path.replace("\\", "/").split("/")
        is_hidden = any(not part or part.startswith(".") for part in parts)
        if is_hidden or not mode.startswith(b"100"):  # the other modes are links and submodules
            continue
        if path.lower().endswith((".md", ".head", CONFIG)):
            blob_ids[path] = blob_id
        else:
            yield path, b""
    yield from _read_blobs(root, blob_ids)


def _read_blobs(root: str, blob_ids: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Each path with the bytes of its blob, all from one call to git."""
    request = b"\n".join([*blob_ids.values(), b""])
    reply = io.BytesIO(_git_output(root, "cat-file", "--batch", given=request))
    for path in blob_ids:
        size = reply.readline().split()[-1]
        if not size.isdigit():
            raise OttoError(f"git lacks {quoted(path)} at the base", "fetch the whole history")
        yield path, reply.read(int(size))
        reply.readline()


def _git_output(root: str, *args: str, given: bytes = b"") -> bytes:
    """What git prints. Raises if it fails."""
    output = run_git(root, *args, given=given)
    if output is None:
        raise OttoError(f"`git {args[0]}` failed", "check the repository with `git fsck`")
    return output


def run_git(root: str, *args: str, given: bytes = b"") -> bytes | None:
    """What git prints, or None if it fails."""
    # Inside a hook, git sets these for the top of the work tree, and Otto asks from below it.
    env = {
        key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")
    }
    try:
        done = subprocess.run(["git", *args], cwd=root, env=env, input=given, capture_output=True)
    except FileNotFoundError:
        raise OttoError("this needs git, which is not on the PATH", "install it") from None
    return None if done.returncode else done.stdout
