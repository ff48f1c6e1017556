"""Counting the notes that past sessions would have been given with the files that they touched."""

import os
from weakref import WeakKeyDictionary

from otto.checks.code_check import CodeCheck
from otto.graph.graph_set import GraphSet
from otto.recall.file_index import files_to_look_up, indexes_of, may_have_notes
from otto.recall.file_matches import History, Match, matches_for, most_specific_first
from otto.recall.file_notes import Giver
from otto.recall.project_files import project_of
from otto.tripwires.result import WORKED
from otto.tripwires.transcript_formats import Step


class NoteTally:
    """The `count` of today's notes that the steps would have brought, and their `tokens`."""

    def __init__(self, graphs: GraphSet) -> None:
        self.count = 0
        self.tokens = 0
        self._indexes = indexes_of(graphs)
        self._project = project_of(graphs.main.root)
        self._giver = Giver(self._project, graphs.main.config.file_note_token_cap, CodeCheck())
        self._histories: WeakKeyDictionary[object, History] = WeakKeyDictionary()  # by context
        self._matches: dict[str, list[Match]] = {}  # by file

    def add_step(self, step: Step) -> None:
        matches = [match for file in self._files_of(step) for match in self._matches_for(file)]
        if matches:
            history = self._histories.setdefault(step.context, History())
            given = self._giver.give(most_specific_first(matches), history)
            self.count += len(given.sources)
            self.tokens += given.tokens

    def _files_of(self, step: Step) -> list[str]:
        """The files that a step touched, as they lie in this checkout."""
        cwd = self._moved_here(step.cwd, step)
        if not step.command:
            files = [edit.file for edit in step.edits if step.result.status == WORKED]
            return [os.path.join(cwd, self._moved_here(file, step)) for file in files]
        command = self._moved_here(step.command, step)
        return files_to_look_up(self._indexes, command, cwd, step.is_powershell)

    def _moved_here(self, text: str, step: Step) -> str:
        """A text with this project's folder in place of the session's, if that lay elsewhere."""
        start, root = step.context.start, self._project.root
        if not start or f"{start}/".startswith(f"{root}/"):
            return text or root
        return text.replace(start, root) or root

    def _matches_for(self, file: str) -> list[Match]:
        if file not in self._matches:
            has_notes = "\0" not in file and may_have_notes(self._indexes, file)
            found = matches_for(self._indexes, self._project, [file]) if has_notes else []
            self._matches[file] = found
        return self._matches[file]
