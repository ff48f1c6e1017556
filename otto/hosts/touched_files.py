"""After a tool call: giving the agent the notes about the files that it has read or changed.

Most calls have none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.discovery import agent_folders
from otto.hosts.call import Call
from otto.recall.file_index import FileIndex, files_to_look_up, may_have_notes
from otto.tripwires.events import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.recall.file_matches import History, Match
    from otto.recall.project_files import Project

_GIVEN_NOTES = "notes for files"  # the name of a marker file is made from this


def notes_for_call(call: Call, other_text: str) -> str:
    """The notes about the call's files that its context lacks, as far as they fit in an answer."""
    indexes = [scope.file_index for scope in call.scopes]
    if call.event in call.host.events_without_context or not indexes[0].head["token_cap"]:
        return ""
    files = [file for file in _touched_files(call, indexes) if may_have_notes(indexes, file)]
    if not files:
        return ""
    from otto.recall.file_matches import matches_for

    project = _project_of(call)
    matches = matches_for(indexes, project, [file for file in files if not os.path.isdir(file)])
    matches = [match for match in matches if not _was_shown_as_gotcha(call, match)]
    with suppress(OSError, OttoError):  # where no marker can be kept, they would come at every call
        if matches and any(map(_history_of(call).is_news, matches)):
            with call.markers.locked(call.trace_key):
                return _give(call, project, matches, other_text)
    return ""


def refresh_caches(call: Call) -> None:
    """At a session's start: catch up with what a hook around a call is too quick to notice."""
    for scope in call.scopes:
        scope.file_index.refresh(scope.graph)
    if any(scope.file_index.head["names"] for scope in call.scopes):
        _project_of(call).refresh()


def record_as_seen(call: Call, paths: list[str]) -> None:
    """Record that the context has some of these nodes' text, so that a file only names them."""
    with suppress(OSError, OttoError):
        given = dict.fromkeys(map(checksum, paths), (0, 0))
        call.markers.add_to_marker(call.context_key, _GIVEN_NOTES, [given, {}, 0])


def _project_of(call: Call) -> Project:
    from otto.recall.project_files import Project

    folders = agent_folders(os.path.abspath(str(call.payload.get("cwd") or ".")))
    return Project(None if call.main.is_personal else call.main.root, folders, is_cached=True)


def _touched_files(call: Call, indexes: list[FileIndex]) -> list[str]:
    if call.command:
        return files_to_look_up(indexes, call.command, call.cwd, call.is_powershell)
    return [os.path.normpath(file) for file in call.files]


def _was_shown_as_gotcha(call: Call, match: Match) -> bool:
    """Whether the context got the note when it stopped a call, or explained a failure."""
    path = match.subject.shown_path
    return call.has_marker(f"stopped {path}") or call.has_marker(f"offered {path}")


def _history_of(call: Call) -> History:
    """What the context has had. Each record of its marker holds what one call added."""
    from otto.recall.file_matches import History

    history = History()
    for given, files, tokens in call.markers.values_in_marker(call.context_key, _GIVEN_NOTES):
        history.given = given | history.given
        history.files |= files
        history.tokens += tokens
    return history


def _give(call: Call, project: Project, matches: list[Match], other_text: str) -> str:
    """The text for these matches, which is recorded. The caller holds the session's lock."""
    from otto.checks.code_check import CALL_TIMEOUT, TimedCheck
    from otto.graph.graph_set import GraphSet
    from otto.recall.file_notes import Giver
    from otto.text.lines import size_of
    from otto.usage.recording import RECALL, record_use

    code = TimedCheck(CALL_TIMEOUT)
    giver = Giver(project, call.main.file_index.head["token_cap"], code)
    history = _history_of(call)
    tokens_before = history.tokens
    text = giver.give(matches, history, call.host.size_limit - size_of(other_text)).text
    keys = {match.subject.key for match in matches}
    given = {key: span for key, span in history.given.items() if key in keys}
    files = {key: files for key, files in history.files.items() if key in keys}
    record = [given, files, history.tokens - tokens_before]
    call.markers.add_to_marker(call.context_key, _GIVEN_NOTES, record)
    for graph, path in giver.reads:
        with suppress(OttoError):
            details = {"via": RECALL, "session": call.session[:100]}
            record_use(GraphSet(graph), [path], details)
    return text + code.timeout_notice
