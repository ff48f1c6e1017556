"""Names and paths for new files: only those that work in a link and on every system."""

from __future__ import annotations

import os
import re
import unicodedata

from otto.catalog.listing import is_left_out
from otto.catalog.node import Node
from otto.errors import OttoError
from otto.files import locate, portable
from otto.graph.graph import Graph
from otto.layouts.paths import CORE, FOLDER_TIERS, GENERATED
from otto.text.display import printable, quoted
from otto.text.lines import size_of
from otto.text.links import wikilinks
from otto.text.nearest import did_you_mean
from otto.text.secrets import find_secrets, mask
from otto.text.sections import slug

FOLDERS = {tier: folder for folder, tier in FOLDER_TIERS.items()}
FOLDERS |= {"archive": "archive", "unfiled": "notes", "core": "notes"}
OPEN_TIERS = ("state", "gotcha", "episode", "archive", "unfiled")
_MOST_BYTES = 120
_DEVICES = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"


def name_fault(name: str) -> str:
    """Why this cannot be the name of a node and of its file, or nothing."""
    if not name or size_of(name) > _MOST_BYTES:
        return f"is not 1 to {_MOST_BYTES} bytes long"
    if find_secrets(name):
        return "looks like a secret"
    if found := re.search(r'[<>:"/\\|?*\[\]#^`]', name):
        return f"holds {found[0]}, which a file name or a link cannot"
    if (
        not name.isprintable()
        or name[0] in " .-"
        or name[-1] in " ."
        or name.lower().endswith(".md")
    ):
        return "holds an invisible character, or starts or ends as a file's name should not"
    if re.match(_DEVICES, name):
        return "is the name of a device on Windows"
    if f"{name}.md".upper() in (path.upper() for path in (CORE, *GENERATED)):
        return "is the name of one of Otto's own files"
    return "" if wikilinks(f"[[{name}]]")[0] == (name,) else "would not be read as a link"


def require_good_name(name: str) -> None:
    if fault := name_fault(name):
        plain = slug(mask(name).removesuffix(".md"))
        cure = f"try {plain}" if not name_fault(plain) else "use other letters, digits and hyphens"
        raise OttoError(f"the name {quoted(name)} {fault}", cure)


def require_free_name(graph: Graph, name: str, owner: Node | None = None) -> None:
    """Refuse a name that links already reach another node by, or would confuse with one."""
    require_good_name(name)
    for node in graph.names.sharing_key(name):
        if node is not owner and graph.names.fits(name, node):
            message = f"{printable(node.path)} already goes by {quoted(name)}, or one too like it"
            raise OttoError(message, f"choose another name, or use `otto edit {node.name}`")


def free_name(graph: Graph, wanted: str, folder: str) -> str:
    """`wanted`, or the first numbered form of it that no node and no file in `folder` has."""
    name, number = wanted, 1
    while (
        graph.names.sharing_key(name) or name_fault(name) or _is_taken(graph, f"{folder}/{name}.md")
    ):
        number += 1
        name = f"{wanted if not name_fault(wanted) else slug(wanted) or 'note'}-{number}"
    return name


def tier_named(word: str, allowed: tuple[str, ...]) -> str:
    """The tier that a user means, if it is one of those allowed. A `note` is unfiled."""
    tier = "unfiled" if word == "note" else word
    if tier not in allowed:
        cures = {
            "core": "add a note, then use `otto mv NAME --tier core`",
            "ledger": "use `otto ledger add`",
        }
        cure = cures.get(tier) or did_you_mean(tier, allowed, f"use one of {', '.join(allowed)}")
        raise OttoError(f"{quoted(tier)} is not a tier that a node can be put in", cure)
    return tier


def require_free_path(graph: Graph, path: str) -> None:
    """Refuse a path that is taken, even only where case is ignored, or that is not the graph's."""
    parts = path.split("/")
    for depth, part in enumerate(parts):
        folder, step = "/".join(parts[:depth]), "/".join(parts[: depth + 1])
        twins = [name for name in _names_in(graph, folder) if _blind(name) == _blind(part)]
        if twins and (step == path or part not in twins):
            taken = printable("/".join([*parts[:depth], twins[0]]))
            raise OttoError(f"{taken} is in the way of {printable(path)}", "rename one of them")
        if step in graph.lobe_paths or is_left_out(step, graph.config.exclude_dirs):
            message = f"{printable(step)} is a lobe or is left out of this graph"
            raise OttoError(message, "name the lobe with --dir, or change excludeDirs")


def _is_taken(graph: Graph, path: str) -> bool:
    return os.path.lexists(locate(graph.root, path))


def _names_in(graph: Graph, folder: str) -> list[str]:
    file = locate(graph.root, folder)
    return list(map(portable, os.listdir(file))) if os.path.isdir(file) else []


def _blind(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def same_file(one: str, other: str) -> bool:
    """Whether two paths are one file where case and Unicode form are ignored."""
    return _blind(one) == _blind(other)
