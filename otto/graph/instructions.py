"""Finding a project's instruction files and rule files, and what they include."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph import files
from otto.graph.git import run_git, split_paths
from otto.graph.layouts import HOST_FOLDERS, INSTRUCTIONS, MAIN_FILES, PRIVATE_FILES, names_in
from otto.graph.listing import is_excluded
from otto.graph.node import NodeInfo
from otto.text.frontmatter import body_offset
from otto.text.globs import expand_braces, split_at_commas
from otto.text.links import beside
from otto.text.markdown import prose
from otto.text.regex import lazy_pattern

_EVERY_FILE = {"**", "**/*"}

_ENTRY_FILES = (*MAIN_FILES, *PRIVATE_FILES)
# `@docs/style.md`, at the start of a word. A space in the path is written `\ `.
_INCLUDE = lazy_pattern(r"""(?<![^\s(*"'])@([\w~./](?:\\ |[^\s\0#])*\w)""")


class RuleFolder(NamedTuple):
    """A folder of a project in which one host looks for rule files."""

    path: str
    suffix: str  # of the files that the host reads there
    key: str  # the frontmatter key that holds the globs
    loads_unscoped: bool  # whether a rule with no globs is always loaded


RULE_FOLDERS = (
    RuleFolder(".claude/rules", ".md", "paths", loads_unscoped=True),
    RuleFolder(".cursor/rules", ".mdc", "globs", loads_unscoped=False),
    # Copilot does not say what a file with no `applyTo` does. Keeping it loaded loses nothing.
    RuleFolder(".github/instructions", ".instructions.md", "applyTo", loads_unscoped=True),
)


class Include(NamedTuple):
    """The path after an `@`, and its offset. If no such file exists, it may be a person's name."""

    path: str
    start: int


def find_instructions(root: str, excluded: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The real paths of all instruction files with their includes, and the paths that hosts open.

    If CLAUDE.md is a symlink to AGENTS.md, the first list has only AGENTS.md, and the second both.
    """
    entries = {
        path: real
        for path in sorted(set(_entry_points(root)))
        if not is_excluded(path, excluded) and (real := real_path(root, path))
    }
    found = set(entries.values())
    queue = list(found)
    while queue:
        for _, path in included_files(root, queue.pop()):
            is_wanted = INSTRUCTIONS.is_memory(path) and not is_excluded(path, excluded)
            if is_wanted and path not in found:
                found.add(path)
                queue.append(path)
    return sorted(found), list(entries)


def rule_folder_of(path: str) -> tuple[str, RuleFolder] | None:
    """For a rule file, the prefix of the folder that it applies to, and its RuleFolder.

    `api/.claude/rules/db.md` gives `api/` and the entry for `.claude/rules`.
    """
    for folder in RULE_FOLDERS:
        outer, is_inside, _ = f"/{path}".partition(f"/{folder.path}/")
        if is_inside and path.endswith(folder.suffix):
            return f"{outer}/".removeprefix("/"), folder
    return None


def scope_of(folder: RuleFolder, node: NodeInfo, text: str) -> tuple[bool, list[str]]:
    """Whether the rule is always loaded, and if not, the globs of the files that it is for."""
    globs = []
    for glob in written_globs(folder, node, text):
        globs += expand_braces(f"{glob}**" if glob.endswith("/") else glob)
    if node.text_of("alwaysApply").lower() == "true" or _EVERY_FILE.intersection(globs):
        return True, []
    return folder.loads_unscoped and not globs, list(dict.fromkeys(globs))


def written_globs(folder: RuleFolder, node: NodeInfo, text: str) -> list[str]:
    """A rule's globs, less those with `!`. `./src/, *.{py,sql}` gives `src/` and `*.{py,sql}`."""
    return [glob for glob in _glob_items(folder, node, text) if not glob.startswith("!")]


def exclusions(folder: RuleFolder, node: NodeInfo, text: str) -> list[str]:
    """A rule's globs that start with `!`, which name the files that it is not for."""
    globs = [glob for glob in _glob_items(folder, node, text) if glob.startswith("!")]
    return [f"{glob}**" if glob.endswith("/") else glob for glob in globs]


def includes_in(text: str) -> list[Include]:
    """Each `@path` in a text, outside code."""
    if "@" not in text:
        return []
    matches = _INCLUDE.finditer(prose(text))
    return [Include(match[1].replace("\\ ", " "), match.start(1)) for match in matches]


def include_places(source: str, include: Include) -> list[str]:
    """The paths that an include may mean: relative to the file `source`, or to the project."""
    return [beside(source, include.path), posixpath.normpath(include.path)]


def included_files(root: str, source: str) -> Iterator[tuple[Include, str]]:
    """Each include of the file at `source` that leads to a file of the project, with its path."""
    for include in includes_in(files.read_text_or_empty(root, source) or ""):
        paths = (real_path(root, place) for place in include_places(source, include))
        if path := next(filter(None, paths), None):
            yield include, path


def real_path(root: str, path: str) -> str | None:
    """The path of a file with its symlinks followed. None if it is not a file inside `root`."""
    file = files.locate(root, path)
    if not os.path.isfile(file) or not files.is_inside(root, file):
        return None
    return files.relative(os.path.realpath(file), root)


def is_searched(parent: str, name: str) -> bool:
    """Whether a folder is part of the project, and not a dependency or another checkout."""
    is_hidden = name.startswith(".") and name not in HOST_FOLDERS
    is_checkout = os.path.lexists(os.path.join(parent, name, ".git"))
    return not (is_hidden or is_checkout or name in ("node_modules", "site-packages"))


def _glob_items(folder: RuleFolder, node: NodeInfo, text: str) -> Iterator[str]:
    """Yield each glob in a rule's frontmatter, without quotes or a leading `./` or `/`."""
    for value in node.list_of(folder.key) or _unparsed_values(folder.key, text):
        for item in split_at_commas(value):
            if glob := item.strip().strip("\"'").removeprefix("./").lstrip("/"):
                yield glob


def _unparsed_values(key: str, text: str) -> list[str]:
    """A key's values, read from the raw frontmatter. For invalid YAML such as `globs: **/*.sql`."""
    # The rest of the key's line, and any `- item` lines below it.
    entry = re.search(rf"(?m)^{key}:(.*(?:\n *- .*)*)", text[: body_offset(text)])
    if not entry:
        return []
    values = [value.strip() for value in re.split(r"\n *- ", entry[1])]
    values = [re.sub(r"^\[(.*)\]$", r"\1", value) for value in values]  # `[a, b]` gives `a, b`
    return [value for value in values if value not in ("null", "~")]


def _entry_points(root: str) -> Iterator[str]:
    """Yield the instruction files and rule files that a host opens without an include.

    Files that git ignores count only at the project's top, and in its Claude and Cursor rules.
    """
    endings = tuple(f"/{path}" for path in _ENTRY_FILES)
    paths = [*_project_files(root), *_walk(root, ".claude/rules"), *_walk(root, ".cursor/rules")]
    paths += [path for path in _ENTRY_FILES if _exists_as_spelled(root, path)]
    for path in paths:
        if f"/{path}".endswith(endings) or rule_folder_of(path):
            yield path


def _exists_as_spelled(root: str, path: str) -> bool:
    """Whether a file exists with exactly this name, even where the file system ignores case."""
    folder, name = posixpath.split(path)
    return name in names_in(files.locate(root, folder))


def _project_files(root: str) -> list[str]:
    """The files that git does not ignore. Without git, all but those of dependencies."""
    with suppress(OttoError):
        if listing := run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"):
            return split_paths(listing)
    return list(_walk(root, ""))


def _walk(root: str, start: str) -> Iterator[str]:
    """Yield the path of each file under `start`, except in folders that `is_searched` rejects."""
    for folder, subfolders, names in os.walk(files.locate(root, start)):
        subfolders[:] = [name for name in subfolders if is_searched(folder, name)]
        for name in names:
            yield files.relative(os.path.join(folder, name), root)
