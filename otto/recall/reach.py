"""Telling the writer of a note which files it will come with, and what would bring an older one."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from otto.graph.files import portable
from otto.graph.graph import Graph
from otto.graph.layouts import SHELF
from otto.recall.file_index import FileIndex
from otto.recall.file_indexing import PATHS, entry_of
from otto.recall.file_matches import Subject
from otto.recall.project_files import project_of
from otto.text.display import listed, printable, quoted
from otto.text.fields import write_value

_MAX_SHOWN = 5


class Reach:
    """The files of the project that the note at `path` comes with, and its ambiguous names."""

    def __init__(self, graph: Graph, path: str) -> None:
        self.node = graph.by_path[path]
        self.files: list[str] = []
        self.ambiguous: dict[str, int] = {}  # the count of files that each such name fits
        if self.node.tier not in SHELF or not graph.config.file_note_token_cap:
            return
        outermost = graph.nested_graphs[0]
        lobe = next(prefix for prefix, g in outermost.with_lobes() if g.root == graph.root)
        entry = entry_of(graph, path, lobe)
        project = project_of(outermost.root)
        subject = Subject(FileIndex(outermost.root, outermost.layout), lobe + path, entry, project)
        named = {name: subject.files_named(name) for name in entry["mentions"]}
        files = [fitting[0] for fitting in named.values() if len(fitting) == 1]
        if entry["globs"]:  # a whole path among them may be one that git ignores
            files = [*project.files(), *(f for g in entry["globs"] for f in subject.files_named(g))]
        for file in dict.fromkeys(files):
            if (match := subject.match(file)) and match.is_worth_giving:
                self.files.append(project.shown(file))
        for name, fitting in named.items():
            if len(fitting) > 1 and not set(fitting) & set(files):
                self.ambiguous[name.removesuffix(".")] = len(fitting)

    def notices(self) -> Iterator[str]:
        name = self.node.name
        if self.files:
            yield f"{name} will come with {listed(self.files, _MAX_SHOWN)}"
        elif self.node.list_of(PATHS):
            yield f"{name} comes with no file yet, since its `paths` fit none"
        for text, count in [*self.ambiguous.items()][:_MAX_SHOWN]:
            cure = "write its whole path, or give --paths"
            yield f"{quoted(text)} fits {count:,} files, so {name} comes with none of them; {cure}"

    def advice_for(self, older: Reach, folder: str | None) -> Iterator[str]:
        """What would have brought an `older` note, which this one repeats, in time.

        `folder` is the graph's, if the user named it.
        """
        if older.node.tier not in SHELF:  # it is in every boot
            return
        settings = []
        if missing := [file for file in self.files if file not in older.files]:
            own = self.node.list_of(PATHS) or missing
            globs = dict.fromkeys([*(older.node.list_of(PATHS) or older.files), *own])
            settings.append(f"{PATHS}={write_value([*globs])}")
        symptoms = dict.fromkeys([*older.node.list_of("symptom"), *self.node.list_of("symptom")])
        if len(symptoms) > len(older.node.list_of("symptom")):
            settings.append(f"symptom={write_value([*symptoms])}")
        name = shlex.join([older.node.name, *(["--dir", portable(folder)] if folder else [])])
        opening = f"if {older.node.name} says the same, it did not arrive in time"
        command = f"otto edit {name}" + "".join(f" --set {shlex.quote(s)}" for s in settings)
        if self.node.list_of("symptom") and older.node.tier != "gotcha":
            command = f"otto mv {name} --tier gotcha && {command} --set trigger=none"
        if settings:
            yield printable(f"{opening}; this brings it: {command}")
        elif not (older.files or symptoms):
            also = ", or `--set symptom=TEXT`" * (older.node.tier == "gotcha")
            cure = f"give it the files that it is about with `{command} --set paths=GLOB`{also}"
            yield printable(f"{opening}; {cure}")
