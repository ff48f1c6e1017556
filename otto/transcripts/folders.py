"""The transcript files that `replay` is to read."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence

from otto.errors import OttoError
from otto.files import is_inside, portable
from otto.text.display import is_visible, quoted

# A compressed file is listed so that it can be counted, though it is not read.
_TRANSCRIPT = r"(?i).*\.jsonl(?:\.\w+)?"
_MOST_OPENING_LINES = 50
_LONGEST_OPENING_LINE = 1 << 20
_LONGEST_FOLDER_NAME = 200  # Claude Code cuts a longer one, and adds a hash


def transcripts_at(paths: Sequence[str]) -> list[str]:
    """The files that are named, and the transcripts in and below the folders that are."""
    files = []
    for path in paths:
        if not os.path.exists(path):
            cure = "name a transcript, or a folder of them"
            raise OttoError(f"{quoted(portable(path))} does not exist", cure)
        files += _transcripts_in(path) if os.path.isdir(path) else [path]
    return list(dict.fromkeys(map(os.path.realpath, files)))


def transcripts_of(project: str) -> list[str]:
    """The transcripts in the hosts' usual folders of the sessions that ran in or below a folder."""
    claude_home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    codex_home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    files = list(_of_claude_code(os.path.join(claude_home, "projects"), project))
    for folder in ("sessions", "archived_sessions"):
        rollouts = _transcripts_in(os.path.join(codex_home, folder))
        # A compressed rollout does not show its project. It is listed, to be counted as unread.
        files += [file for file in rollouts if _ran_in(file, project, unknown=True)]
    return files


def _of_claude_code(projects: str, project: str) -> Iterator[str]:
    """Claude Code names a folder after each working folder, with `-` for each mark.

    `-w-ferry-api` may be /w/ferry/api or /w/ferry-api, so the files have the last word.
    """
    own_name = re.sub(r"[^A-Za-z0-9]", "-", project)[:_LONGEST_FOLDER_NAME]
    chosen_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    for name in sorted(os.listdir(projects)) if os.path.isdir(projects) else ():
        if name.startswith(own_name) or name == chosen_name:
            is_own = name in (own_name, chosen_name)
            files = _transcripts_in(os.path.join(projects, name))
            yield from (file for file in files if _ran_in(file, project, unknown=is_own))


def _transcripts_in(folder: str) -> list[str]:
    files = []
    for parent, _, names in os.walk(folder):
        files += [os.path.join(parent, name) for name in names if re.fullmatch(_TRANSCRIPT, name)]
    return sorted(files)


def _ran_in(file: str, project: str, unknown: bool) -> bool:
    """Whether a session began in or below the project. `unknown` if its file does not say."""
    folder = _working_folder(file)
    if folder is None:
        return unknown
    return is_inside(project, folder)


def _working_folder(file: str) -> str | None:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return None
    with open(file, "rb") as stream:
        for _ in range(_MOST_OPENING_LINES):
            try:
                record = json.loads(stream.readline(_LONGEST_OPENING_LINE))
                folder = (record.get("payload") or record).get("cwd")
            except (ValueError, AttributeError, RecursionError):
                continue
            if isinstance(folder, str) and is_visible(folder):
                return folder
    return None
