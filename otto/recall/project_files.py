"""The files of the project that an agent works in, and which of them a name in a note means.

Paths here are absolute, with forward slashes, and those of a worktree are its main checkout's.
"""

from __future__ import annotations

import os
import posixpath
import re
from functools import cache, cached_property
from itertools import islice

from otto.errors import OttoError
from otto.graph.cache import cache_file, current_fingerprint, load_checked, save_checked
from otto.graph.checkout import checkout_root, git_folder, main_checkout
from otto.graph.discovery import is_personal
from otto.graph.files import is_inside, locate, portable, relative
from otto.text.globs import fits_path

_MAX_WALKED_FOLDERS = 5000  # outside git
# Of the languages in which a file is named after its class or component.
_CLASS_SUFFIXES = frozenset(
    ("cs", "java", "kt", "scala", "groovy", "swift", "m", "php", "ts", "tsx", "js", "jsx", "vue",
     "svelte", "astro", "razor", "cpp", "dart", "gd", "hs", "elm", "sol")
)  # fmt: skip


class Project:
    """The project for work in `folders`: the working folder, and any that the host started in.

    `memory` is the root of the project's graph, if it has one. With `is_cached`, a saved listing
    of the files will do, though it may lack one that is untracked.
    """

    def __init__(self, memory: str | None, folders: list[str], is_cached: bool = False) -> None:
        start = os.path.realpath(folders[-1])
        beside = os.path.dirname(memory) if memory else None
        roots = (beside and checkout_root(beside), checkout_root(start), beside)
        has_work = (root for root in roots if root and any(is_inside(root, f) for f in folders))
        self.root = next(has_work, start)
        self.top = canonical(self.root)
        self._beside_memory = [canonical(beside)] if beside else []
        self.folder = cache(canonical)  # many notes share one
        self._is_cached = is_cached
        self._is_listing_fresh = False

    def shown(self, file: str) -> str:
        """A file's path for a message: from the top of the project, or else from `~`."""
        if file.startswith(f"{self.top}/"):
            return file.removeprefix(f"{self.top}/")
        return "~" + file.removeprefix(_home()) if file.startswith(f"{_home()}/") else file

    def files_named(self, name: str, folder: str, covers: list[str], known: str = "") -> list[str]:
        """The files that a name may mean, in a note that lies in `folder`.

        A path from a folder that the note's lobe `covers`, from beside the memory or from the top
        means that file alone. Any other name fits each file whose path ends with it. `known` is a
        file that is taken to exist.
        """
        for place in self._places_of(name, folder, covers):
            if place == known or os.path.isfile(self._on_disk(place)):
                return [place]
        if name.startswith(("/", "./", "../", "~/")):
            return []
        fitting = self._files_ending_with(name)
        is_own = known.startswith(f"{self.top}/") and has_name(known, name)
        if is_own and fitting != [known] and not (known in fitting and self._all_exist(fitting)):
            self.refresh()  # the listing may be older than a new file, or than a removal
            fitting = self._files_ending_with(name)
        # The listing lacks a file that was just deleted, or that git ignores. An ignored one can
        # make a name ambiguous, but is never the only file that the name fits.
        if is_own and known not in fitting and (fitting or not os.path.lexists(known)):
            fitting.append(known)
        if not fitting and os.path.isfile(locate(self.root, name)):
            return [f"{self.top}/{name}"]  # such as `.env`
        covered = [file for file in fitting if any(file.startswith(f"{c}/") for c in covers)]
        return covered or fitting

    def may_be_gone(self, name: str, covers: list[str], file: str) -> bool:
        """Whether a name that is the end of a file's path may be the whole path of a deleted one.

        It may if its folder exists: `src/index.ts`, beside web/src/index.ts and a folder src/.
        """
        if name.endswith(".") or name.startswith(("./", "../")):
            return False
        places = self._places_of(name, self.top, covers)
        folders = (self._on_disk(posixpath.dirname(place)) for place in places)
        return file not in places and any(map(os.path.isdir, folders))

    def globs_that_fit(self, globs: list[str], covers: list[str], file: str) -> list[str]:
        """Those of a note's `paths` that fit a file. One with `!` cancels those before it."""
        fitting: list[str] = []
        for glob in globs:
            if self._fits(glob.removeprefix("!"), covers, file):
                fitting = [] if glob.startswith("!") else [*fitting, glob]
        return fitting

    def files(self) -> list[str]:
        """Every file that git does not ignore."""
        return [f"{self.top}/{path}" for path in self._listing.split("\0") if path]

    def refresh(self) -> str:
        """List the files anew, unless this process has done so. Returns the listing."""
        if not self._is_listing_fresh:
            self._is_listing_fresh = True
            paths = _files_in_git(self.root) if self._cache else None
            self._listing = "".join(f"{path}\0" for path in paths or _walked_files(self.root))
            if self._cache and paths:
                save_checked(*self._cache, self._listing.encode(errors="surrogateescape"))
        return self._listing

    def _fits(self, glob: str, covers: list[str], file: str) -> bool:
        bases = [*covers, *self._beside_memory, self.top]
        if glob.startswith("~/"):
            glob, bases = glob[1:], [_home()]
        elif glob.startswith("/"):
            bases.append("")  # it may be an absolute path
        elif "/" not in glob.rstrip("/"):
            bases = covers or [self.top]
        paths = [file.removeprefix(f"{base}/") for base in bases if file.startswith(f"{base}/")]
        return any(fits_path(glob, path) for path in paths)

    def _places_of(self, name: str, folder: str, covers: list[str]) -> list[str]:
        """Where a name leads, if it is read as a whole path. A bare file name leads nowhere."""
        if "/" not in name:
            return []
        if name.startswith(("/", "~/")):
            return [self.top + name, canonical(os.path.expanduser(name))]
        bases = [*covers, *self._beside_memory, self.top]
        if name.startswith(("./", "../")):
            bases.insert(0, folder)
        return [posixpath.normpath(f"{base}/{name}") for base in bases]

    def _on_disk(self, file: str) -> str:
        """Where a file is in the checkout that the agent works in."""
        return locate(self.root, self.shown(file)) if file.startswith(f"{self.top}/") else file

    def _all_exist(self, files: list[str]) -> bool:
        return all(os.path.lexists(self._on_disk(file)) for file in files)

    def _files_ending_with(self, name: str) -> list[str]:
        listing = self._listing
        files = []
        for found in re.finditer(re.escape(name), listing):
            start = listing.rfind("\0", 0, found.start()) + 1
            file = f"{self.top}/{listing[start : listing.index(chr(0), found.end())]}"
            if has_name(file, name) and file not in files:
                files.append(file)
        return files

    @cached_property
    def _listing(self) -> str:
        """The files' paths from the top, each ended by a NUL. Cached until git's index changes."""
        data = load_checked(*self._cache) if self._cache and self._is_cached else None
        return self.refresh() if data is None else data.decode(errors="surrogateescape")

    @cached_property
    def _cache(self) -> tuple[str, str] | None:
        """The file and the key of the listing's cache. None outside git."""
        if git := git_folder(self.root):
            key = ascii((self.root, current_fingerprint(f"{git}/index")))
            return cache_file(self.root, "listing.code"), key
        return None


def project_of(memory: str) -> Project:
    """The project of a command: the checkout around its graph, or else the working folder's."""
    if is_personal(memory):
        return Project(None, ["."])
    is_elsewhere = checkout_root(os.path.realpath(".")) != checkout_root(memory)
    top = checkout_root(os.path.dirname(memory)) if is_elsewhere else None
    return Project(memory, [top or "."])


def canonical(path: str) -> str:
    """A path as this module compares it. A symlink at its end is not followed."""
    folder, name = os.path.split(os.path.abspath(path))
    folder = os.path.realpath(folder)
    path = os.path.join(folder, name)
    if not os.path.islink(path):
        path = main_checkout(path) or path
    return portable(path).replace(os.sep, "/").rstrip("/")


def has_name(file: str, name: str) -> bool:
    """Whether a file's path ends with a name.

    The class `Cart.` fits `Cart.cs` and `Cart.tsx`. The module `shop/cart.` fits `shop/cart.py`.
    """
    if not name.endswith("."):
        return file.endswith(f"/{name}")
    return file.rpartition(f"/{name}")[2] in (("py",) if "/" in name else _CLASS_SUFFIXES)


def may_be_file_like(file: str, name: str) -> bool:
    """Whether a name is surely a file's, or is of this file's type. `cart.add` is neither."""
    suffix = file.rpartition(".")[2]
    if name.endswith("."):
        return "/" not in name and suffix in _CLASS_SUFFIXES
    return name.endswith(f".{suffix}") or bool(re.search(r"/[^/]*\.[^/]+$", name))


def _home() -> str:
    return canonical(os.path.realpath(os.path.expanduser("~")))


def _files_in_git(root: str) -> list[str] | None:
    """The files that exist and that git does not ignore. None if git cannot tell."""
    from otto.graph.git import run_git, split_paths  # slow to import, and the listing is cached

    try:
        listing = run_git(root, "ls-files", "-z", "-t", "-c", "-d", "-o", "--exclude-standard")
    except OttoError:
        return None
    entries = split_paths(listing or b"")
    deleted = {entry[2:] for entry in entries if entry.startswith("R ")}
    return [entry[2:] for entry in entries if entry[2:] not in deleted] or None


def _walked_files(root: str) -> list[str]:
    """The files under a folder, less dependencies. Empty if there are too many folders to tell."""
    paths: list[str] = []
    walk = os.walk(root)
    for folder, subfolders, names in islice(walk, _MAX_WALKED_FOLDERS):
        subfolders[:] = {*subfolders} - {".git", ".otto", "node_modules", "site-packages"}
        prefix = "" if folder == root else f"{relative(folder, root)}/"
        paths += [prefix + portable(name) for name in names]
    return [] if next(walk, None) else paths
