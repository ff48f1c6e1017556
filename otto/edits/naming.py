"""Choosing and checking the names and paths of new files, so that they work on every system."""

from __future__ import annotations

import os
import re
import unicodedata
from itertools import count

from otto.errors import OttoError
from otto.graph.files import locate, portable
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, FOLDER_TIERS, GENERATED
from otto.graph.listing import is_left_out
from otto.graph.node import NodeInfo, known_tier
from otto.text.display import is_visible, printable, quoted
from otto.text.lines import size_of
from otto.text.links import wikilinks
from otto.text.secrets import find_secrets, mask
from otto.text.sections import slug

# By tier, the folder in which a new node is put.
FOLDERS = {tier: folder for folder, tier in FOLDER_TIERS.items()}
FOLDERS |= {"archive": "archive", "unfiled": "notes", "core": "notes"}
# The tiers that `otto new` can add a node to.
OPEN_TIERS = ("state", "gotcha", "episode", "archive", "unfiled")
_CLOSED_TIER_CURES = {
    "core": "add a note, then use `otto mv NAME --tier core`",
    "ledger": "use `otto ledger add`",
}
_MAX_NAME_BYTES = 120
# A name that Windows reserves, such as `nul` or `com1`, with or without an extension.
_WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"


def name_problem(name: str) -> str:
    """Why a name is invalid for a node and its file, as a phrase. Empty if it is valid."""
    if not name or size_of(name) > _MAX_NAME_BYTES:
        return f"is not 1 to {_MAX_NAME_BYTES} bytes long"
    if find_secrets(name):
        return "looks like a secret"
    if forbidden := re.search(r'[<>:"/\\|?*\[\]#^`]', name):
        return f"holds {forbidden[0]}, which a file name or a link cannot"
    has_bad_end = name.startswith((" ", ".", "-")) or name.lower().endswith((" ", ".", ".md"))
    if has_bad_end or not is_visible(name):
        return "holds an invisible character, or starts or ends as a file's name should not"
    if re.match(_WINDOWS_DEVICE, name):
        return "is the name of a device on Windows"
    if f"{name}.md".upper() in (path.upper() for path in (CORE, *GENERATED)):
        return "is the name of one of Otto's own files"
    targets, _ = wikilinks(f"[[{name}]]")
    if targets != (name,):
        return "would not be read as a link"
    return ""


def require_good_name(name: str) -> None:
    problem = name_problem(name)
    if not problem:
        return
    message = f"the name {quoted(name)} {problem}"
    suggestion = slug(mask(name).removesuffix(".md"))
    if name_problem(suggestion):
        raise OttoError(message, "use other letters, digits and hyphens")
    raise OttoError(message, f"try {suggestion}")


def require_free_name(graph: Graph, name: str, owner: NodeInfo | None = None) -> None:
    """Refuse a name that is invalid, or that resolves as a link to a node other than `owner`."""
    require_good_name(name)
    for node in graph.names.sharing_key(name):
        if node != owner and graph.names.fits(name, node):
            message = (
                f"{printable(node.path)} already has the name {quoted(name)}, or one too like it"
            )
            raise OttoError(message, f"choose another name, or use `otto edit {node.name}`")


def unique_name(graph: Graph, wanted: str, folder: str) -> str:
    """The first of `wanted`, `wanted-2`, … that no node and no file in `folder` has.

    An invalid name is made a slug, and numbered: `a:b` gives `a-b-2`.
    """
    if _is_free(graph, wanted, folder):
        return wanted
    base = wanted
    if name_problem(wanted):
        base = slug(wanted) or "note"
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in numbered if _is_free(graph, name, folder))


def _is_free(graph: Graph, name: str, folder: str) -> bool:
    """Whether the name is valid, is like no node's name or alias, and has no file in `folder`."""
    if graph.names.sharing_key(name) or name_problem(name):
        return False
    return not os.path.lexists(locate(graph.root, f"{folder}/{name}.md"))


def tier_named(word: str, allowed: tuple[str, ...]) -> str:
    """The tier for a word that a user typed: `note` gives `unfiled`. Raises if not `allowed`."""
    noun = "a tier that a node can be put in"
    if word in _CLOSED_TIER_CURES and word not in allowed:
        raise OttoError(f"{quoted(word)} is not {noun}", _CLOSED_TIER_CURES[word])
    return known_tier(word, allowed, noun)


class FolderEntries:
    """A cache of folder listings, in which case and Unicode form are ignored."""

    def __init__(self) -> None:
        self._by_folder: dict[str, dict[str, list[str]]] = {}

    def matches(self, folder: str, name: str) -> list[str]:
        """The entries of `folder` that equal `name`: `notes` finds `Notes`."""
        if folder not in self._by_folder:
            entries = self._by_folder[folder] = {}
            for entry in map(portable, os.listdir(folder) if os.path.isdir(folder) else ()):
                entries.setdefault(_caseless(entry), []).append(entry)
        return self._by_folder[folder].get(_caseless(name), [])


def require_free_path(graph: Graph, path: str, entries: FolderEntries) -> None:
    """Refuse a path that is taken, in a lobe, or left out of the graph.

    It must also be free where case is ignored, so `Notes/` is in the way of `notes/a.md`.
    """
    parts = path.split("/")
    for depth, part in enumerate(parts):
        partial_path = "/".join(parts[: depth + 1])
        parent = locate(graph.root, "/".join(parts[:depth]))
        matches = entries.matches(parent, part)
        is_existing_folder = partial_path != path and part in matches
        if matches and not is_existing_folder:
            taken = printable("/".join([*parts[:depth], matches[0]]))
            raise OttoError(f"{taken} is in the way of {printable(path)}", "rename one of them")
        if partial_path in graph.lobe_paths or is_left_out(partial_path, graph.config.exclude_dirs):
            message = f"{printable(partial_path)} is a lobe or is left out of this graph"
            raise OttoError(message, "name the lobe with --dir, or change excludeDirs")


def same_file(path: str, other_path: str) -> bool:
    """Whether two paths are one file where case and Unicode form are ignored."""
    return _caseless(path) == _caseless(other_path)


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
