"""The writes of Anthropic's memory tool, which names files by path. Otto's rules still hold."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from otto.edits.document import Document, checked_text, ensure_frontmatter, set_key
from otto.edits.draft import Draft
from otto.edits.moves import remove
from otto.edits.naming import name_problem, unique_name
from otto.errors import NotWritten, OttoError
from otto.graph.disk import require_folders
from otto.graph.episodes import first_loss, is_episode
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import CONFIG, CORE, GENERATED
from otto.graph.node import stem_of
from otto.text.display import printable, quoted
from otto.text.fields import Value
from otto.text.frontmatter import body_of, body_offset, read_frontmatter
from otto.text.lines import ended
from otto.text.secrets import find_secrets
from otto.text.sentences import describe
from otto.usage.recording import ACCESS_LOG
from otto.usage.sightings import SIGHTINGS

_RESERVED_NAMES = {name.lower() for name in (CONFIG, ACCESS_LOG, SIGHTINGS, *GENERATED)}


def files_under(graph: Graph, path: str) -> list[str]:
    """The file at a path, or those in the folder there. The empty path is the whole graph."""
    files = {*GraphSet(graph).nodes, *graph.attachments}
    if not path:
        return sorted(files)
    return sorted(file for file in files if file == path or file.startswith(f"{path}/"))


def create(draft: Draft, path: str, text: str) -> None:
    """Add a file. A note gets whatever frontmatter it lacks."""
    _require_creatable(draft.graph, path)
    document = Document(path, checked_text(text, "text").encode())
    if draft.graph.layout.is_memory(path):
        _complete_frontmatter(draft, path, document)
    _require_no_new_secret("", document.text)
    draft.create(path, document.data)


def change(draft: Draft, path: str, edit: Callable[[Document], None]) -> Document:
    """Apply `edit` to the file, and return the result. A state node also gets today's date."""
    graph = draft.graph
    _require_writable(graph, path)
    node = graph.by_path.get(path)
    document = draft.open(path)
    old_text = document.text
    edit(document)
    _require_no_new_secret(old_text, document.text)
    if node and is_episode(graph, node) and first_loss(old_text, document.text):  # a line is gone
        raise OttoError("an episode is append-only", "insert a correction at its end")
    if node and node.tier == "state":
        set_key(document, "updated", draft.today)
    draft.put(path, document.data)
    return document


def insert(document: Document, offset: int, text: str) -> None:
    """Insert lines. Offset 0 means the top of the body, as the frontmatter has to stay first."""
    if offset == 0:
        offset = body_offset(document.text)
    if offset == len(document.text):
        document.append(text)
    else:
        document.splice(offset, offset, ended(text))


def delete(draft: Draft, path: str) -> None:
    """Delete a file, or every file in a folder. A node is deleted as by `otto rm`."""
    for file in files_under(draft.graph, path):
        _require_writable(draft.graph, file)
        if node := draft.graph.by_path.get(file):
            remove(draft, node)
        else:
            draft.put(file, None)


def rename(draft: Draft, old: str, new: str) -> None:
    """Move a file, or every file in a folder."""
    for source in files_under(draft.graph, old):
        _rename_file(draft, source, new + source.removeprefix(old))


def _rename_file(draft: Draft, source: str, target: str) -> None:
    """Move one file. A node keeps its name, and its old path becomes an alias for links to it."""
    graph = draft.graph
    _require_writable(graph, source)
    _require_creatable(graph, target)
    node = graph.by_path.get(source)
    tier = graph.layout.tier_of(target)
    leaves_record = node and is_episode(graph, node) and tier not in ("episode", "archive")
    changes_file_type = graph.layout.is_memory(target) != graph.layout.is_memory(source)
    # The core must stay in place, an episode in the record, and a node a markdown file.
    if source == CORE or leaves_record or changes_file_type:
        message = f"{printable(source)} cannot become {printable(target)}"
        raise OttoError(message, "keep its tier and its .md")
    data = draft.data(source)
    if node:
        document = draft.open(source)
        aliases = dict.fromkeys([*node.list_of("aliases"), source])
        set_key(document, "aliases", [alias for alias in aliases if alias != target])
        if tier == "state" and node.tier != "state":
            set_key(document, "updated", draft.today)
        data = document.data
    draft.create(target, data, copied_from=source)
    draft.put(source, None)


def _complete_frontmatter(draft: Draft, path: str, document: Document) -> None:
    """Add the required keys that a new note lacks, and a notice that names them."""
    graph = draft.graph
    name = unique_name(graph, stem_of(path), posixpath.dirname(path) or ".")
    description = describe(body_of(document.text), graph.config.desc_byte_cap) or name
    required: dict[str, Value] = {"name": name, "description": description}
    if graph.layout.tier_of(path) == "state":
        required["updated"] = draft.today
    fields = read_frontmatter(document.text)[0] or {}
    missing = {key: value for key, value in required.items() if not fields.get(key)}
    if not missing:
        return
    ensure_frontmatter(document, missing)
    for key, value in missing.items():
        set_key(document, key, value)
    draft.notices.append(
        f"frontmatter was added ({', '.join(missing)}), so line numbers have moved"
    )


def _require_creatable(graph: Graph, path: str) -> None:
    """Refuse a path that may not be written, or has a part that is no valid name."""
    _require_writable(graph, path)
    require_folders(graph.root, path)
    for part in path.split("/"):
        if problem := name_problem(stem_of(part)):
            raise OttoError(f"the name {quoted(part)} {problem}", "use letters, digits and hyphens")


def _require_writable(graph: Graph, path: str) -> None:
    """Refuse a ledger, a file in a lobe, and the files that Otto itself maintains."""
    lobe_prefix, _ = GraphSet(graph).owner_of(path)
    is_reserved = posixpath.basename(path).lower() in _RESERVED_NAMES
    if lobe_prefix or is_reserved or _is_ledger(graph, path):
        message = f"{printable(path)} cannot be changed here: Otto manages it, or it is in a lobe"
        raise OttoError(message, "leave it as it is")


def _is_ledger(graph: Graph, path: str) -> bool:
    """Whether the path is a ledger by its folder, in any case, or by its own `tier:`."""
    top_folder = path.partition("/")[0]
    if top_folder.lower() == "ledger" or graph.layout.tier_of(path) == "ledger":
        return True
    return path in graph.by_path and graph.by_path[path].tier == "ledger"


def _require_no_new_secret(old_text: str, new_text: str) -> None:
    """Refuse an added secret. The `secret` law checks only nodes, and this may be any file."""
    if any(new_text[start:end] not in old_text for start, end, _ in find_secrets(new_text)):
        raise NotWritten("the text holds a secret", "leave its value out")
