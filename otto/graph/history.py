"""A graph as it was at a git revision."""

from __future__ import annotations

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
    commit = (run_git(graph.root, "merge-base", found.decode().strip(), "HEAD") or found).decode()
    with tempfile.TemporaryDirectory(prefix="otto-base-") as folder:
        for path, data in _files(graph.root, commit.strip()):
            file = locate(folder, path)
            os.makedirs(os.path.dirname(file), exist_ok=True)
            with open(file, "wb") as copy:
                copy.write(data)
        yield Graph(os.path.realpath(folder), graph.now, graph.layout, cached=False)


def _files(root: str, commit: str) -> Iterator[tuple[str, bytes]]:
    blobs = {}
    for entry in _read(root, "ls-tree", "-r", "-z", commit, ".").split(b"\0")[:-1]:
        details, _, name = entry.partition(b"\t")
        path = name.decode(errors="surrogateescape")
        is_hidden = any(part[:1] in "." for part in path.replace("\\", "/").split("/"))
        if details.startswith(b"100") and not is_hidden:
            if path.lower().endswith((".md", ".head", CONFIG)):
                blobs[path] = details.split()[2]
            else:
                yield path, b""  # links need only its name
    stream, at = _read(root, "cat-file", "--batch", given=b"\n".join([*blobs.values(), b""])), 0
    for path in blobs:
        start = stream.index(b"\n", at) + 1
        size = stream[at:start].split()[-1]
        if not size.isdigit():
            raise OttoError(f"git lacks {quoted(path)} at the base", "fetch the whole history")
        yield path, stream[start : start + int(size)]
        at = start + int(size) + 1


def _read(root: str, *args: str, given: bytes = b"") -> bytes:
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
