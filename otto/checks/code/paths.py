"""The files that a path, a module or a glob names, and how to write it once they have moved."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from otto.checks.code.references import GLOB, INCLUDE, LINK, MODULE, PATH, RULE_GLOB, Reference
from otto.text.globs import plain_globs
from otto.text.links import unquote
from otto.tripwires.patterns import globs_of

# A glob's leading wildcards, the whole folders or the file after them, and the rest.
_GLOB_PARTS = re.compile(r"(?s)(\./|[*/]*)([^*?\[{]*[^*?\[{/](?=/|\*?$)|)(.*)")


class FileIndex:
    """Paths of files, by the name of each of their folders, by their own, and by its stem."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            names = path.split("/")
            for name in {*names, names[-1].rpartition(".")[0]}:
                self._by_name[name].append(path)

    def with_name(self, name: str) -> list[str]:
        return self._by_name.get(name, [])


class Target:
    """What a path can mean. The other kinds of reference to files override what differs.

    It is read from one of its `bases`, which are folders from the `top` of the repository, such as
    `api/` or ``. Unless it `is_anchored`, it may also be the end of any longer path.
    """

    def __init__(self, text: str, bases: list[str], top: str) -> None:
        self.text = text
        self._top = top
        self._bases = [""] if text.startswith("/") else bases
        self._before, self._path, self._after = self._parts()
        self._base_of = {posixpath.normpath(base + self._path): base for base in self._bases}

    def written_as(self, text: str) -> Target:
        """Another reference of the same kind, in the same place."""
        return type(self)(text, self._bases, self._top)

    @property
    def is_anchored(self) -> bool:
        return self.text.startswith(("/", "./", "../"))

    @property
    def is_specific(self) -> bool:
        """Whether it says enough that another file with the same ending is not what it means."""
        return self.is_anchored or "/" in self._path

    @property
    def places(self) -> list[str]:
        """The paths in the repository that it means, when it is read from its bases."""
        return [place for place in self._base_of if not place.startswith(("../", "/"))]

    def files_from_bases(self, index: FileIndex) -> Iterator[str]:
        """The files that it names from the nearest base that has any."""
        for place in self.places:
            namesakes = index.with_name(posixpath.basename(place))
            files = [
                file
                for file in namesakes
                if file.startswith(place) and self._may_end(file, len(place))
            ]
            if files:
                return iter(files)
        return iter(())

    def files_anywhere(self, index: FileIndex) -> Iterator[str]:
        """The files that it names from any folder at all."""
        if not self.is_anchored:
            for file in index.with_name(posixpath.basename(self._path)):
                if self._base_within(file) is not None:
                    yield file

    def respelled(self, old: str, new: str) -> str:
        """The reference as it would name a file that moved from `old` to `new`, or else nothing.

        `src/` gives `lib/` if src/a.py became lib/a.py, but nothing if it became lib/b.py.
        """
        reading = self.reading_of(old) if self._path else None
        if reading is None:
            return ""
        place, base = reading
        rest = old.removeprefix(place)
        if not new.endswith(rest) or new == rest:
            return ""
        return self._spelling(new.removesuffix(rest), base)

    def _parts(self) -> tuple[str, str, str]:
        """What is written before the path itself, the path, and what is written after it."""
        leads = (f"{self._top}/", "/", "./")
        before = next((lead for lead in leads if self.text.startswith(lead)), "")
        path = self.text.removeprefix(before)
        return before, path.rstrip("/"), "/" if path.endswith("/") else ""

    def _may_end(self, file: str, offset: int) -> bool:
        """Whether it names a file, if its path stops at this offset of the file's.

        A lone word is too common to be taken for a folder, or for a file without its suffix.
        """
        rest = file[offset:]
        if rest.startswith("/"):
            return "/" in self.text
        has_suffix = "." in posixpath.basename(self._path)
        may_lack_suffix = "/" in self._path and not self._after and not has_suffix
        return not rest or (may_lack_suffix and bool(re.fullmatch(r"\.\w+", rest)))

    def _spelling(self, place: str, base: str) -> str:
        """How to write another path in its place: from the same base, or else from the top."""
        if self.is_anchored or place.startswith(base):
            place = posixpath.relpath(f"/{place}", f"/{base}")
        before = "" if place.startswith("../") else self._before
        return before + place + self._after

    def names_whole(self, file: str) -> bool:
        """Whether it names this very file, and not a folder above it or the start of its name."""
        reading = self.reading_of(file)
        return reading is not None and reading[0] == file

    def reading_of(self, file: str) -> tuple[str, str] | None:
        """The start of a file's path that it names, and the folder from which it does so."""
        for place, base in self._base_of.items():
            if file.startswith(place) and self._may_end(file, len(place)):
                return place, base
        folder = self._base_within(file)
        return None if folder is None else (folder + self._path, folder)

    def _base_within(self, file: str) -> str | None:
        """The folder from which it names the file, as `a/` is for `b/c` and a/b/c/d.py."""
        start = f"/{file}".rfind(f"/{self._path}")
        while start >= 0 and not self._may_end(file, start + len(self._path)):
            start = f"/{file}".rfind(f"/{self._path}", 0, start)
        return file[:start] if start >= 0 else None


class _Link(Target):
    @property
    def is_anchored(self) -> bool:
        return True

    def _parts(self) -> tuple[str, str, str]:
        before, path, after = super()._parts()
        return before, unquote(path), after

    def _may_end(self, file: str, offset: int) -> bool:
        return file[offset : offset + 1] in ("", "/")

    def _spelling(self, place: str, base: str) -> str:
        return super()._spelling(place, base).replace(" ", "%20")


class _Include(Target):
    @property
    def is_anchored(self) -> bool:
        return True

    def _may_end(self, file: str, offset: int) -> bool:
        return offset == len(file)


class _Placeless(Target):
    """A reference that is no path from any base, so that any file which fits it will do."""

    @property
    def is_specific(self) -> bool:
        return False

    @property
    def places(self) -> list[str]:
        return []


class _Module(_Placeless):
    """A Python module or package, which is found from whatever folder is on the path."""

    def _parts(self) -> tuple[str, str, str]:
        return "", self.text.replace(".", "/"), ""

    def _may_end(self, file: str, offset: int) -> bool:
        return file.endswith(".py") and file.startswith(("/", ".py"), offset)

    def _spelling(self, place: str, base: str) -> str:
        if not place.startswith(base):
            return ""
        module = place.removeprefix(base).removeprefix("src/").removesuffix("/__init__")
        return module.replace("/", ".")


class _Glob(_Placeless):
    """A glob as a gotcha's `match` takes it. Its path is the part before its first wildcard."""

    @property
    def is_anchored(self) -> bool:
        return False

    def files_anywhere(self, index: FileIndex) -> Iterator[str]:
        text = self.text.removeprefix("./")
        for glob in globs_of([text + "*" if text.endswith("/") else text]):
            candidates = (file for file in index.paths if glob.words[0] in file.lower())
            yield from filter(glob.fits_file, candidates)

    def _parts(self) -> tuple[str, str, str]:
        parts = _GLOB_PARTS.fullmatch(self.text)
        assert parts  # every part may be empty
        return parts[1], parts[2], parts[3]


class _RuleGlob(_Glob):
    """A rule file's glob, which is read from one folder only."""

    def files_from_bases(self, index: FileIndex) -> Iterator[str]:
        # `*` crosses folders here, and `**/` may stand for none. A folder stands for its files.
        globs = plain_globs(self.text.rstrip("/"))
        forms = [form for glob in globs for form in (glob, glob.replace("**/", ""), f"{glob}/*")]
        (base,) = self._bases
        for file in index.paths:
            if file.startswith(base) and any(
                fnmatchcase(file[len(base) :], form) for form in forms
            ):
                yield file

    def files_anywhere(self, index: FileIndex) -> Iterator[str]:
        return iter(())

    def _spelling(self, place: str, base: str) -> str:
        return super()._spelling(place, base) if place.startswith(base) else ""


_TARGETS = {
    PATH: Target,
    LINK: _Link,
    INCLUDE: _Include,
    MODULE: _Module,
    GLOB: _Glob,
    RULE_GLOB: _RuleGlob,
}


def target_of(reference: Reference, bases: list[str], top: str) -> Target:
    return _TARGETS[reference.kind](reference.text, bases, top)
