"""Running git, so that no setting, hook or filter of the repository runs a program."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from otto.errors import OttoError

# Inside a git hook, the first three are set for that repository's top, and Otto may ask elsewhere.
_UNWANTED_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
# A partial clone fetches what it lacks, by whatever program its settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_PROGRAMS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")


def run_git(root: str, *args: str, given: bytes = b"", may_fetch: bool = False) -> bytes | None:
    """What git prints, or None if it fails."""
    with _started(root, args, may_fetch) as process:
        output, _ = process.communicate(given)
    return None if process.returncode else output


def git_output(root: str, *args: str, given: bytes = b"", may_fetch: bool = False) -> bytes:
    """What git prints. Raises if it fails."""
    output = run_git(root, *args, given=given, may_fetch=may_fetch)
    if output is None:
        raise OttoError(f"`git {args[0]}` failed", "see what `git status` and `git fsck` say there")
    return output


def compare_files(root: str, *args: str) -> bytes | None:
    """`run_git`, for a command such as `status`, which passes working files through filters."""
    options = []
    for key in split_paths(run_git(root, "config", "-z", "--name-only", "--list") or b""):
        if key.startswith("filter."):
            if "=" in key:  # `-c` would take the key to end there
                return None
            options += ["-c", f"{key}="]
    return run_git(root, *options, *args)


def split_paths(output: bytes) -> list[str]:
    """The items that git prints with `-z`."""
    return output.decode(errors="surrogateescape").split("\0")[:-1]


class Objects:
    """Reads a repository's objects from one running `git cat-file`. Get one from `open_objects`."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests = requests
        self._replies = replies

    def read(self, object_id: str) -> bytes | None:
        """An object's bytes, or None if the repository lacks it."""
        try:
            os.write(self._requests.fileno(), f"{object_id}\n".encode())
        except OSError:  # in a partial clone, some versions of git stop at a missing object
            return None
        size = self._replies.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            return None
        data = self._replies.read(int(size))
        self._replies.readline()
        return data


@contextmanager
def open_objects(root: str, may_fetch: bool = False) -> Iterator[Objects]:
    with _started(root, ["cat-file", "--batch"], may_fetch) as process:
        assert process.stdin and process.stdout
        yield Objects(process.stdin, process.stdout)


def _started(root: str, args: Sequence[str], may_fetch: bool) -> subprocess.Popen[bytes]:
    env = {key: value for key, value in os.environ.items() if key not in _UNWANTED_VARIABLES}
    if not may_fetch:
        env |= _OFFLINE
    try:
        return subprocess.Popen(
            ["git", "--no-optional-locks", *_NO_PROGRAMS, *args],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except FileNotFoundError:
        raise OttoError("this needs git, which is not on the PATH", "install it") from None
