"""Which notes are about a file, and how specifically."""

from __future__ import annotations

import posixpath

from otto.graph.checkout import covered_folder
from otto.recall.file_index import FileIndex
from otto.recall.project_files import Project, canonical, has_name, may_be_file_like
from otto.tripwires.events import checksum

TYPE_CHECKING = False  # the hook after each call cannot afford to import `file_indexing`
if TYPE_CHECKING:
    from otto.recall.file_indexing import Entry

# How a note is about a file, from the least specific to the most.
BY_WILDCARD, IN_PASSING, AMONG_OTHERS, CHIEFLY, BY_PATH = range(5)
MAX_NOTES_IN_A_CALL = 3
MAX_SHORT_WEIGHT = 1200  # quarters of a token, up to which a note is given whole
_MIN_SHARE = 0.15  # of the times that a long note names a file, for it to be chiefly about a file
_MIN_SHARE_IF_LISTED = 0.3


class Subject:
    """What one note is about, within one project. `path` is the note's, in the index."""

    def __init__(self, index: FileIndex, path: str, entry: Entry, project: Project) -> None:
        self.index = index
        self.path = path
        self.entry = entry
        self.shown_path = index.prefix + path
        # The key is stored in the project, where a personal note's path must not appear.
        self.key = checksum(self.shown_path)
        self._root = project.folder(index.root)
        self.file = f"{self._root}/{path}"
        # Where a reader finds the note: `memory/notes/a.md`, or `personal:notes/a.md`.
        self.place = self.shown_path if index.prefix else project.shown(self.file)
        self.is_short = entry["weight"] <= MAX_SHORT_WEIGHT
        self._project = project
        folders = [covered_folder(index.root, cover) for cover in entry["covers"]]
        self._covers = [project.folder(folder) for folder in folders if folder]

    def files_named(self, name: str, known: str = "") -> list[str]:
        return self._project.files_named(name, posixpath.dirname(self.file), self._covers, known)

    def match(self, file: str) -> Match | None:
        """How the note is about a file. None if it is not, or if the file is part of the memory."""
        root, _, rest = file.partition(f"{self._root}/")
        if not root and self.index.layout.is_memory(rest):
            return None
        return self._match_by_globs(file) if self.entry["globs"] else self._match_by_names(file)

    def _match_by_globs(self, file: str) -> Match | None:
        """Of two globs with wildcards, the one with more letters is the more specific."""
        fitting = self._project.globs_that_fit(self.entry["globs"], self._covers, file)
        if not fitting:
            return None
        if any(has_name(file, glob.removeprefix("./")) for glob in fitting):
            return Match(self, file, BY_PATH, 1 / len(self.entry["globs"]))
        return Match(self, file, BY_WILDCARD, max(len(glob.replace("*", "")) for glob in fitting))

    def _match_by_names(self, file: str) -> Match | None:
        mentions = self.entry["mentions"]
        name_of_file = posixpath.basename(file)
        names = [
            name
            for name in mentions
            if name_of_file.startswith(posixpath.basename(name))
            and self.files_named(name, file) == [file]
        ]
        is_uncertain = all(self._project.may_be_gone(name, self._covers, file) for name in names)
        if not names:
            # `package.json` is the whole path of the one at the top, yet it may mean another.
            if self._project.shown(file) != name_of_file or name_of_file not in mentions:
                return None
            names = [name_of_file]
        own = [mentions[name] for name in names]
        is_subject, is_in_prose, _, offset, _ = max(own, key=lambda mention: mention[:2])
        is_in_title = any(is_in_title for _, _, is_in_title, _, _ in own)
        count = sum(count for *_, count in own)
        others = [name for name in mentions if name not in names and may_be_file_like(file, name)]
        share = count / (count + sum(mentions[name][-1] for name in others))
        if is_in_title or share >= (_MIN_SHARE if is_in_prose else _MIN_SHARE_IF_LISTED):
            kind = CHIEFLY
        elif self.is_short or is_subject:
            kind = AMONG_OTHERS
        elif is_in_prose or count > 1:
            kind = AMONG_OTHERS if is_in_prose and count > 1 else IN_PASSING
        else:  # a long note has it once, in a list of files or a code block
            return None
        return Match(self, file, IN_PASSING if is_uncertain else kind, share + is_in_title, offset)


class Match:
    """A note that is about a file. `offset` is where its text names it, if not by `paths`.

    `kind` and then `degree` say how specifically. One that is not `is_worth_giving` is only named.
    """

    def __init__(
        self, subject: Subject, file: str, kind: int, degree: float, offset: int | None = None
    ) -> None:
        self.subject = subject
        self.file = file
        self.kind = kind
        self.degree = degree
        self.offset = offset
        self.is_worth_giving = kind != IN_PASSING


class History:
    """What one context has had of the notes, in plain values that JSON can hold.

    By a note's `key`, `given` has the span of its text that was given, and `files` those for which
    it was given or named. `tokens` is what all that has cost.
    """

    def __init__(self) -> None:
        self.given: dict[str, tuple[int, int]] = {}
        self.files: dict[str, list[str]] = {}
        self.tokens = 0

    def is_news(self, match: Match) -> bool:
        """Whether a note is still to be given or named, as a long one is for its other passages."""
        key = match.subject.key
        files = self.files.get(key, [])
        if match.file in files or (files and not match.is_worth_giving):
            return False
        if key not in self.given:
            return True
        start, end = self.given[key]
        return match.offset is not None and not start <= match.offset < end


def matches_for(indexes: list[FileIndex], project: Project, files: list[str]) -> list[Match]:
    """The notes that are about each of these files, the most specific first."""
    matches = []
    for file in dict.fromkeys(map(canonical, files)):
        subjects = [
            Subject(index, path, entry, project)
            for index in indexes
            for path, entry in sorted(index.entries_for(file).items())
        ]
        found = [match for subject in subjects if (match := subject.match(file))]
        # Many notes cite a file such as AGENTS.md, and few of the long ones are about it.
        for match in found if len(found) > 2 * MAX_NOTES_IN_A_CALL else ():
            if match.kind == AMONG_OTHERS and not match.subject.is_short:
                match.is_worth_giving = False
        matches += found
    return most_specific_first(matches)


def most_specific_first(matches: list[Match]) -> list[Match]:
    """The matches in order. Of two that are as specific, the newer comes first."""
    return sorted(matches, key=lambda m: (m.kind, m.degree, m.subject.entry["date"]), reverse=True)
