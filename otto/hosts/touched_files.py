"""After a tool call: giving the agent the notes about the files that it has read or changed.

Most calls have none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.discovery import agent_folders
from otto.hosts.call import Call
from otto.recall.file_index import FileIndex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.recall.file_matches import Match
    from otto.recall.project_files import Project

GIVEN_NOTES = "notes for files"  # the name of a marker file is made from this


def notes_for_call(call: Call, other_text: str) -> str:
    """The notes about the call's files that its context lacks, as far as they fit in an answer."""
    indexes = [scope.file_index for scope in call.scopes]
    if call.event in call.host.events_without_context or not indexes[0].head["token_cap"]:
        return ""
    files = [file for file in _touched_files(call, indexes) if _may_have_notes(indexes, file)]
    if not files:
        return ""
    from otto.recall.file_matches import matches_for
    from otto.recall.project_files import Project

    folders = agent_folders(os.path.abspath(str(call.payload.get("cwd") or ".")))
    project = Project(None if call.main.is_personal else call.main.root, folders)
    matches = matches_for(indexes, project, [file for file in files if not os.path.isdir(file)])
    with suppress(OSError, OttoError):  # where no marker can be kept, they would come at every call
        if _unseen(call, matches):
            with call.markers.locked(call.trace_key):
                return _give(call, project, _unseen(call, matches), other_text)
    return ""


def record_as_read(call: Call, paths: list[str]) -> None:
    """Record that the agent has read these nodes by itself, so that it is not given them."""
    with suppress(OSError, OttoError):
        call.markers.add_to_marker(call.context_key, GIVEN_NOTES, [paths, [], 0])


def _touched_files(call: Call, indexes: list[FileIndex]) -> list[str]:
    """The call's files. A command is parsed only if one of its words may be a file with notes."""
    if not call.command:
        return [os.path.normpath(file) for file in call.files]
    if not any(index.may_name_in(call.command, call.cwd) for index in indexes):
        return []
    from otto.tripwires.shell_command import files_touched_by
    from otto.tripwires.shell_reader import commands_in

    return files_touched_by(commands_in(call.command, call.is_powershell), call.cwd)


def _may_have_notes(indexes: list[FileIndex], file: str) -> bool:
    return any(index.candidates(file.replace(os.sep, "/")) for index in indexes)


def _unseen(call: Call, matches: list[Match]) -> list[Match]:
    """The matches whose notes the context has not seen, nor been told of for that file."""
    if not matches:
        return []
    given, named, _ = _history(call)
    return [
        match
        for match in matches
        if (path := match.subject.shown_path) not in given
        and (path, match.file) not in named
        and not any(call.has_marker(f"{verb} {path}") for verb in ("stopped", "offered"))
    ]


def _history(call: Call) -> tuple[set[str], set[tuple[str, str]], int]:
    """What the context was given and told of, and the tokens that it cost. See `Giver`."""
    records = call.markers.values_in_marker(call.context_key, GIVEN_NOTES)
    given = {path for paths, _, _ in records for path in paths}
    named = {(path, file) for _, pairs, _ in records for path, file in pairs}
    return given, named, sum(tokens for _, _, tokens in records)


def _give(call: Call, project: Project, matches: list[Match], other_text: str) -> str:
    """The text for these matches, which is recorded. The caller holds the session's lock."""
    from otto.checks.code_check import CALL_TIMEOUT, TimedCheck
    from otto.graph.graph_set import GraphSet
    from otto.recall.file_notes import Giver
    from otto.text.lines import size_of
    from otto.usage.recording import RECALL, record_use

    code = TimedCheck(CALL_TIMEOUT)
    giver = Giver(project, call.main.file_index.head["token_cap"], code)
    _, named, tokens = _history(call)
    giver.named, giver.tokens = set(named), tokens
    text = giver.give(matches, call.host.size_limit - size_of(other_text)).text
    record = [sorted(giver.given), sorted(giver.named - named), giver.tokens - tokens]
    call.markers.add_to_marker(call.context_key, GIVEN_NOTES, record)
    for graph, path in giver.reads:
        with suppress(OttoError):
            details = {"via": RECALL, "session": call.session[:100]}
            record_use(GraphSet(graph), [path], details, buffered=True)
    return text + code.timeout_notice
