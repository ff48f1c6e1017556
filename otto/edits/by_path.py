"""Writes that name a file by its path, as Anthropic's memory tool does. The same rules hold."""

from __future__ import annotations

from collections.abc import Callable

from otto.catalog.node import stem_of
from otto.edits.document import Document, given_text
from otto.edits.draft import Draft
from otto.edits.keys import ensure_frontmatter, set_key
from otto.edits.moves import remove
from otto.edits.naming import free_name, name_fault
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.record import first_loss, is_episode
from otto.layouts.paths import CONFIG, CORE, GENERATED
from otto.store.disk import require_folders
from otto.text.display import printable, quoted
from otto.text.fields import Value
from otto.text.frontmatter import body_of, body_offset, read_frontmatter
from otto.text.lines import ended
from otto.text.secrets import find_secrets
from otto.text.wording import describe
from otto.usage.log import ACCESS_LOG
from otto.usage.sightings import SIGHTINGS

_OTTOS_OWN = (CONFIG, ACCESS_LOG, SIGHTINGS, *GENERATED)


def files_under(graph: Graph, path: str) -> list[str]:
    """The file at a path, or those in the folder there. The empty path is the whole graph."""
    known = (*graph.nodes_with_lobes, *graph.attachments)
    return sorted({one for one in known if not path or f"{one}/".startswith(f"{path}/")})


def create(draft: Draft, path: str, text: str) -> None:
    _require_new(draft.graph, path)
    document = Document(path, given_text(text, "text").encode())
    if draft.graph.layout.is_memory(path):
        _complete(draft, path, document)
    _require_no_secret(document.text, "")
    draft.create(path, document.data)


def change(draft: Draft, path: str, edit: Callable[[Document], None]) -> Document:
    graph = draft.graph
    _require_writable(graph, path)
    node, document = graph.by_path.get(path), draft.open(path)
    before = document.text
    edit(document)
    _require_no_secret(document.text, before)
    if node and is_episode(graph, node) and first_loss(before, document.text):
        raise OttoError("an episode is only added to", "insert a correction at its end")
    if node and node.tier == "state":
        set_key(document, "updated", draft.today)
    draft.put(path, document.data)
    return document


def insert(document: Document, at: int, text: str) -> None:
    """Text above the frontmatter would undo it, so the top of a note is that of its body."""
    at = at or body_offset(document.text)
    if at == len(document.text):
        document.append(text)
    else:
        document.splice(at, at, ended(text))


def delete(draft: Draft, path: str) -> None:
    for one in files_under(draft.graph, path):
        _require_writable(draft.graph, one)
        if node := draft.graph.by_path.get(one):
            remove(draft, node)
        else:
            draft.put(one, None)


def rename(draft: Draft, old: str, new: str) -> None:
    """Nodes keep their names, and gain their old paths as aliases, so that links still arrive."""
    graph = draft.graph
    for source in files_under(graph, old):
        target, node = new + source[len(old) :], graph.by_path.get(source)
        _require_writable(graph, source)
        _require_new(graph, target)
        tier = graph.layout.tier_of(target)
        is_demoted = node and is_episode(graph, node) and tier not in ("episode", "archive")
        changes_kind = graph.layout.is_memory(target) != graph.layout.is_memory(source)
        if source == CORE or is_demoted or changes_kind:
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
        draft.create(target, data, like=source)
        draft.put(source, None)


def _complete(draft: Draft, path: str, document: Document) -> None:
    """Give a note what the laws want of its frontmatter, and say so."""
    graph = draft.graph
    name = free_name(graph, stem_of(path), path.rpartition("/")[0] or ".")
    description = describe(body_of(document.text), graph.config.desc_byte_cap) or name
    wanted: dict[str, Value] = {"name": name, "description": description}
    if graph.layout.tier_of(path) == "state":
        wanted["updated"] = draft.today
    given = read_frontmatter(document.text)[0] or {}
    if missing := {key: value for key, value in wanted.items() if not given.get(key)}:
        ensure_frontmatter(document, missing)
        for key, value in missing.items():
            set_key(document, key, value)
        draft.notices.append(
            f"frontmatter was added ({', '.join(missing)}), so line numbers have moved"
        )


def _require_new(graph: Graph, path: str) -> None:
    _require_writable(graph, path)
    require_folders(graph.root, path)
    for part in path.split("/"):
        if fault := name_fault(stem_of(part)):
            raise OttoError(f"the name {quoted(part)} {fault}", "use letters, digits and hyphens")


def _require_writable(graph: Graph, path: str) -> None:
    node = graph.by_path.get(path)
    tiers = graph.layout.tier_of(path), path.partition("/")[0].lower(), node and node.tier
    is_in_lobe = graph.home_of(path)[0]
    is_ottos = path.rpartition("/")[2].lower() in map(str.lower, _OTTOS_OWN)
    if "ledger" in tiers or is_in_lobe or is_ottos:
        message = f"{printable(path)} is Otto's own, a ledger or in a lobe"
        raise OttoError(message, "leave it as it is")


def _require_no_secret(text: str, before: str) -> None:
    """The guard sees only nodes, and this tool also writes other files."""
    if any(text[start:end] not in before for start, end, _ in find_secrets(text)):
        raise OttoError("nothing was written, as the text holds a secret", "leave its value out")
