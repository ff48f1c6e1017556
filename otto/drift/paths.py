"""The files that a path, a module or a glob names, and how to write it once they have moved."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from otto.catalog.rule_files import expand_braces
from otto.drift.references import GLOB, LINK, MODULE, RULE_GLOB, Reference
from otto.text.links import unquote
from otto.tripwires.patterns import glob_of

# A glob's leading wildcards, the whole folders or the file after them, and the rest.
_GLOB_PARTS = re.compile(r"([*/]*)([^*?\[{]*[^*?\[{/](?=/|\*?$)|)(.*)")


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
    """What a reference to files can mean.

    It is read from one of its `bases`, which are folders from the top of the repository, as in
    `api/` or ``. Unless it `is_anchored`, it may also be the end of any longer path.
    """

    def __init__(self, reference: Reference, bases: list[str], top: str) -> None:
        self._kind = kind = reference.kind
        self._text = text = reference.text
        self._before = self._after = ""  # what is written around the path itself
        if kind in (GLOB, RULE_GLOB):
            parts = _GLOB_PARTS.fullmatch(text)
            assert parts
            self._before, path, self._after = parts.groups()
        elif kind == MODULE:
            path = text.replace(".", "/")
        else:
            path = unquote(text) if kind == LINK else text
            if path.startswith("/"):
                self._before = f"{top}/" if path.startswith(f"{top}/") else "/"
                bases = [""]
            elif path.startswith("./"):
                self._before = "./"
            self._after = "/" if path.endswith("/") else ""
            path = path.removeprefix(self._before).rstrip("/")
        self._path = path
        self.is_anchored = kind in (LINK, RULE_GLOB) or text.startswith(("/", "./", "../"))
        self._bases = {posixpath.normpath(base + path): base for base in reversed(bases)}
        # A lone word is too common to be taken for a folder, or for a file without its suffix.
        self._may_lack_suffix = kind != LINK and "/" in path and not self._after
        self._may_be_folder = kind in (LINK, MODULE) or "/" in text

    @property
    def places(self) -> list[str]:
        """The paths that it means when it is read from its bases."""
        if self._kind in (GLOB, RULE_GLOB, MODULE):
            return []
        return [place for place in self._bases if not place.startswith("../")]

    @property
    def is_specific(self) -> bool:
        """Whether it says enough that another file with the same ending is not what it means."""
        return self.is_anchored or (self._kind not in (GLOB, MODULE) and "/" in self._path)

    def files_from_bases(self, index: FileIndex) -> Iterator[str]:
        """The files that it names from one of its bases."""
        if self._kind == RULE_GLOB:
            yield from filter(self._fits_rule, index.paths)
        for place in self.places:
            for path in index.with_name(posixpath.basename(place)):
                if path.startswith(place) and self._is_whole(path, len(place)):
                    yield path

    def files_anywhere(self, index: FileIndex) -> Iterator[str]:
        """The files that it names from any folder at all."""
        if self.is_anchored:
            return
        if self._kind == GLOB:
            glob = glob_of(self._text + "*" if self._text.endswith("/") else self._text)
            candidates = (path for path in index.paths if glob.words[0] in path.lower())
            yield from filter(glob.fits_file, candidates)
        else:
            namesakes = index.with_name(posixpath.basename(self._path))
            yield from (path for path in namesakes if self._base_within(path) is not None)

    def respelled(self, old: str, new: str) -> str:
        """The reference as it would name a file that moved from `old` to `new`, or else nothing.

        `src/` gives `lib/` if src/a.py became lib/a.py, but nothing if it became lib/b.py.
        """
        place, base = self._reading_of(old) if self._path else ("", "")
        rest = old.removeprefix(place)
        if not place or not new.endswith(rest) or new == rest:
            return ""
        new_place = new.removesuffix(rest)
        if self._kind == MODULE:
            return new_place[len(base) :].replace("/", ".") if new_place.startswith(base) else ""
        before = self._before
        if self.is_anchored or new_place.startswith(base):
            path = posixpath.relpath(f"/{new_place}", f"/{base}")
        else:
            path = new_place
        if path.startswith("../") and before == "./":
            before = ""
        return before + (path.replace(" ", "%20") if self._kind == LINK else path) + self._after

    def lies_in(self, folder: str) -> bool:
        """Whether it is below a folder. One that was emptied into that folder was not renamed."""
        return self._text.startswith(folder.rstrip("/") + "/")

    def _reading_of(self, file: str) -> tuple[str, str]:
        """The start of a file's path that it names, and the folder from which it does so."""
        for place, base in self._bases.items():
            if file.startswith(place) and self._is_whole(file, len(place)):
                return place, base
        folder = self._base_within(file)
        return ("", "") if folder is None else (folder + self._path, folder)

    def _base_within(self, file: str) -> str | None:
        """The folder from which it names the file, as `a/` is for `b/c` and a/b/c/d.py."""
        start = f"/{file}".rfind(f"/{self._path}")
        while start >= 0 and not self._is_whole(file, start + len(self._path)):
            start = f"/{file}".rfind(f"/{self._path}", 0, start)
        return file[:start] if start >= 0 else None

    def _is_whole(self, file: str, end: int) -> bool:
        """Whether a path that stops at this offset of a file's names that file, or its folder."""
        rest = file[end:]
        if self._kind == MODULE and not file.endswith(".py"):
            return False
        if rest.startswith("/"):
            return self._may_be_folder
        return not rest or (self._may_lack_suffix and bool(re.fullmatch(r"\.\w+", rest)))

    def _fits_rule(self, file: str) -> bool:
        """`*` crosses folders here, and `**/` may stand for none. A folder stands for its files."""
        for base in self._bases.values():
            if not file.startswith(base):
                continue
            for glob in expand_braces(self._text.rstrip("/")):
                forms = (glob, glob.replace("**/", ""), f"{glob}/*")
                if any(fnmatchcase(file.removeprefix(base), form) for form in forms):
                    return True
        return False
