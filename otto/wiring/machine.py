"""What `install` must know of this machine: how Otto is run here, and what git would commit."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Iterable

from otto.git import is_ignored, run_git
from otto.store import disk
from otto.store.checkout import git_folder
from otto.text.display import listed, printable

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def own_program() -> list[str]:
    """The words that run this very Otto, whatever is on the PATH."""
    script = shutil.which("otto", path=os.path.dirname(sys.executable))
    words = [script] if script else [sys.executable, _PACKAGE]
    return [word.replace(os.sep, "/") for word in words]


def is_on_path() -> bool:
    return shutil.which("otto") is not None


def is_always_on_path() -> bool:
    """Whether `otto` is found with no virtual environment active, as after `pipx install`."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if not os.path.isfile(os.path.join(folder, os.pardir, "pyvenv.cfg"))
    ]
    return shutil.which("otto", path=os.pathsep.join(folders)) is not None


def unshared_notices(project: str, paths: Iterable[str], prefix: str = "") -> list[str]:
    """A notice if git ignores files that a team needs. Each path is shown after `prefix`."""
    ignored = [printable(prefix + path) for path in paths if is_ignored(project, path)]
    if not ignored:
        return []
    cure = f"to share, run `git add -f {shlex.join(ignored)}`"
    return [f"git ignores {listed(ignored)}, which other clones will then lack; {cure}"]


def is_tracked(project: str, path: str) -> bool:
    return bool(git_folder(project) and run_git(project, "ls-files", "--", path))


def ignore(project: str, path: str) -> None:
    """Have this clone ignore a file, by a rule that is not committed itself."""
    if not git_folder(project) or is_ignored(project, path):
        return
    if answer := run_git(project, "rev-parse", "--git-path", "info/exclude"):
        file = os.path.join(project, os.fsdecode(answer.strip()))
        with disk.writing("git's info/exclude"):
            disk.make_folder(os.path.dirname(file))
            disk.append(file, f"\n**/{path}\n".encode())
