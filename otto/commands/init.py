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
from otto.graph.files import portable, read_text_or_empty
from otto.graph.generated import encode, generated_files, tracked_index_notices
from otto.graph.git import is_ignored, unshared_notices
from otto.graph.graph import Graph
from otto.graph.journal import FileChange, diff_of
from otto.graph.layouts import CONFIG, CORE, INDEX, OTTO
from otto.graph.listing import has_core
from otto.graph.starter import (
    GIT_FILES,
    SHARED_STATE,
    lobe_core,
    personal_core,
    starter_core,
    starter_state,
)
from otto.text.dates import clock
from otto.text.display import printable

_STARTER_CONFIG = b'{\n  "checkCode": true\n}\n'


class Started(NamedTuple):
    """Where the graph is, and the files that were added to it."""

    dir: str
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def run(memory: Memory, *, dry_run: bool = False) -> Started:
    """Start a graph, by default in ./memory. No file is overwritten."""
    now = clock()
    folder = _default_folder() if memory.loader.given is None else memory.loader.given
    with new_folder(folder, dry_run) as root:
        files = _missing_files(Graph(root, now), folder)
        written = list(files) if dry_run else add_files(root, files)
        notices = [*_missing_rule_notices(root, files), *tracked_index_notices(root)]
    # If git shares the graph, warn of any new file that it ignores, such as the settings.
    if CONFIG in written and not dry_run and not is_ignored(root, CORE):
        shared = [path for path in written if path != INDEX]
        notices += unshared_notices(root, shared, path_prefix(portable(root)))
    changes = [FileChange(path, old=None, new=data) for path, data in files.items()]
    return Started(
        dir=portable(os.path.realpath(folder)),
        written=written,
        dry_run=dry_run,
        diff=diff_of(changes) if dry_run else "",
        notices=notices,
    )


def _default_folder() -> str:
    """Where to start a graph: $OTTO_DIR, else `.` if it is a graph already, else `memory`."""
    if folder := os.environ.get("OTTO_DIR"):
        return folder
    return "." if OTTO.recognises(".") else "memory"


def _missing_files(graph: Graph, folder: str) -> dict[str, bytes]:
    """The files of a starter graph that `folder` lacks, as bytes by path.

    `graph` is loaded from `folder`, or in a dry run perhaps from an empty stand-in for it.
    """
    personal = is_personal(folder)
    nodes = _not_on_disk(graph.root, _starter_nodes(graph, personal))
    files = dict(nodes)
    # The starter settings turn on the code check, which needs a project's git checkout.
    if CORE in nodes and not personal and checkout_root(os.path.realpath(folder)):
        files[CONFIG] = _STARTER_CONFIG
    generated = {**GIT_FILES, **generated_files(graph.with_files({**nodes}))}
    files |= {path: encode(lines) for path, lines in generated.items()}
    return _not_on_disk(graph.root, files)


def _not_on_disk(root: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: data for path, data in files.items() if not os.path.lexists(f"{root}/{path}")}


def _starter_nodes(graph: Graph, personal: bool) -> dict[str, bytes]:
    """The starter nodes, as bytes by path: a core and a state node. Empty if there is a core.

    The state node is left out of a personal graph, and of one that has state already.
    """
    if graph.tier("core"):
        return {}
    core_name = unique_name(graph, "core", folder="state")
    if personal:
        return {CORE: personal_core(core_name).encode()}
    folder = portable(os.path.basename(graph.root))
    core = lobe_core(core_name, folder) if _is_lobe(graph.root) else starter_core(core_name)
    nodes = {CORE: core.encode()}
    if not graph.tier("state"):
        name = unique_name(graph, SHARED_STATE, folder="state")
        nodes[f"state/{name}.md"] = starter_state(name, graph.now.date()).encode()
    return nodes


def _is_lobe(root: str) -> bool:
    """Whether a folder is directly inside another graph. One named `memory` is never a lobe."""
    return has_core(os.path.dirname(root)) and os.path.basename(root) != "memory"


def _next_step(root: str) -> str:
    """The advice that follows "Add your standing rules", by the kind of graph."""
    if is_personal(root):
        return "Agents then get them in every project."
    if _is_lobe(root):
        return "List the project folders that it applies to under `covers:`."
    return "Then connect your agent with `otto install`, or give it the output of `otto boot`."


def _missing_rule_notices(root: str, new_files: Mapping[str, bytes]) -> Iterator[str]:
    """A notice for an existing .gitignore or .gitattributes that lacks any of Otto's rules."""
    for path, rules in GIT_FILES.items():
        present = (read_text_or_empty(root, path) or "").splitlines()
        lacking = [rule for rule in rules if rule not in present]
        if lacking and path not in new_files:
            yield f"{path} was left as it is; for clean merges add: {'; '.join(lacking)}"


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
            yield f"Add your standing rules to {prefix}{CORE}. {_next_step(result.dir)}\n"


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
