"""`otto init`: start a graph."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from otto.commands.common.command import DRY_RUN, Command
from otto.commands.common.formatting import path_prefix
from otto.commands.common.memory import Memory
from otto.edits.naming import unique_name
from otto.graph.checkout import checkout_root
from otto.graph.discovery import is_personal
from otto.graph.disk import add_files, new_folder
from otto.graph.files import portable, read_generated
from otto.graph.generated import encode, generated_files
from otto.graph.git import is_ignored, unshared_notices
from otto.graph.graph import Graph
from otto.graph.journal import FileChange, diff_of
from otto.graph.layouts import CONFIG, CORE, OTTO
from otto.graph.listing import has_core
from otto.graph.starter import (
    ATTRIBUTES,
    MERGE_RULES,
    lobe_core,
    personal_core,
    starter_core,
    starter_state,
)
from otto.text.dates import clock
from otto.text.display import printable

_CHECK_CODE = b'{\n  "checkCode": true\n}\n'


class Started(NamedTuple):
    """Where the graph is, and the files that were added to it."""

    dir: str
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def run(memory: Memory, *, dry_run: bool = False) -> Started:
    """Start a sound graph, by default in ./memory. No file is overwritten."""
    now = clock()
    folder = _default_folder() if memory.loader.given is None else memory.loader.given
    with new_folder(folder, dry_run) as root:
        files = _missing_files(Graph(root, now), folder)
        written = list(files) if dry_run else add_files(root, files)
        notices = [] if ATTRIBUTES in files else _merge_rule_notices(root)
    if CONFIG in written and not dry_run and not is_ignored(root, CORE):
        notices += unshared_notices(root, written, path_prefix(portable(root)))
    changes = [FileChange(path, None, data) for path, data in files.items()]
    return Started(
        dir=portable(os.path.realpath(folder)),
        written=written,
        dry_run=dry_run,
        diff=diff_of(changes) if dry_run else "",
        notices=notices,
    )


def _default_folder() -> str:
    if folder := os.environ.get("OTTO_DIR"):
        return folder
    return "." if OTTO.recognises(".") else "memory"


def _missing_files(graph: Graph, folder: str) -> dict[str, bytes]:
    """The files of a starter graph that a folder lacks. In a dry run, `graph` may be elsewhere."""
    is_own = is_personal(folder)
    nodes = _absent(graph.root, _starter_nodes(graph, is_own))
    settings = {}
    if CORE in nodes and not is_own and checkout_root(os.path.realpath(folder)):
        settings = _absent(graph.root, {CONFIG: _CHECK_CODE})
    generated = {ATTRIBUTES: MERGE_RULES, **generated_files(graph.with_files({**nodes}))}
    return (
        nodes
        | settings
        | _absent(graph.root, {path: encode(lines) for path, lines in generated.items()})
    )


def _absent(root: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: data for path, data in files.items() if not os.path.lexists(f"{root}/{path}")}


def _starter_nodes(graph: Graph, is_own: bool) -> dict[str, bytes]:
    """A core if the graph has none, and with a project's core a state node if it has none."""
    if graph.tier("core"):
        return {}
    name = unique_name(graph, "core", "state")
    if is_own:
        return {CORE: personal_core(name).encode()}
    folder = portable(os.path.basename(graph.root))
    core = lobe_core(name, folder) if _is_lobe(graph.root) else starter_core(name)
    nodes = {CORE: core.encode()}
    if not graph.tier("state"):
        name = unique_name(graph, "now", "state")
        nodes[f"state/{name}.md"] = starter_state(name, graph.now.date()).encode()
    return nodes


def _is_lobe(root: str) -> bool:
    """Whether a folder is directly inside another graph, and is not where a project's would be."""
    return has_core(os.path.dirname(root)) and os.path.basename(root) != "memory"


def _next_step(root: str) -> str:
    if is_personal(root):
        return "Agents then get it in every project."
    if _is_lobe(root):
        return "List the project folders that it applies to under `covers:`."
    return "Then connect your agent with `otto install`, or give it the output of `otto boot`."


def _merge_rule_notices(root: str) -> list[str]:
    """A notice if the folder's own .gitattributes lacks some of Otto's merge rules."""
    rules = (read_generated(root, ATTRIBUTES) or "").splitlines()
    lacking = [rule for rule in MERGE_RULES if rule not in rules]
    if not lacking:
        return []
    return [f"{ATTRIBUTES} was left as it is; for clean merges add: {'; '.join(lacking)}"]


def _format_text(result: Started, memory: Memory) -> Iterator[str]:
    prefix = printable(path_prefix(result.dir))
    if not result.written:
        yield f"{prefix or './'} is a graph already; nothing was written\n"
    elif result.dry_run:
        yield result.diff
    else:
        for path in result.written:
            yield f"wrote {prefix}{path}\n"
        if CORE in result.written:
            yield f"Fill in {prefix}{CORE}. {_next_step(result.dir)}\n"


COMMAND = Command(
    name="init",
    run=run,
    summary="start a memory, by default in ./memory",
    details="""\
Writes _CORE.md, the standing instructions that the agent gets in every session, and
state/now.md, for the work in hand. Existing files are never overwritten.""",
    examples=("otto init", "otto init docs/memory", "otto init --personal"),
    arguments=(DRY_RUN,),
    takes_dir=True,
    layout=None,
    formats={"text": _format_text},
)
