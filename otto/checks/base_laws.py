"""Laws on what changed since the git revision of `--base`, and the graph as it was then."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from otto.checks.law import LAWS, LawContext
from otto.errors import OttoError
from otto.graph.config import LEVELS, Config, setting_name
from otto.graph.episodes import first_loss, is_episode
from otto.graph.files import locate
from otto.graph.git import git_output, open_objects, split_paths
from otto.graph.graph import Graph
from otto.graph.layouts import CONFIG
from otto.graph.node import NodeInfo
from otto.text.display import quoted
from otto.text.problems import Problem

_EPISODE_TIERS = ("episode", "archive")
_LIMIT_FIELDS = [field for field in Config._fields if field.endswith("_cap")] + ["state_stale_days"]


def episode_rewritten(context: LawContext) -> Iterator[Problem]:
    """With `--base`: no episode's body has lost text.

    The past is evidence. Adding to an episode, moving it whole to the archive, and fixing a link,
    a secret, an invalid byte or a conflict marker are all fine.
    """
    graph, base = context.graph, context.base
    if not base:
        return
    for old in base.nodes:
        if not is_episode(base, old):
            continue
        old_text = base.unmasked_text(old)
        new = _find_episode(graph, old)
        new_text = graph.unmasked_text(new) if new else ""
        loss = first_loss(old_text, new_text)
        if not loss or _was_moved(graph, base, old_text):
            continue
        if new:
            line, lost_text = loss
            line = min(line, new_text.count("\n") or 1)
            cure = "put it back, and log the correction as a new entry"
            yield Problem(new.path, line, f"the episode lost {quoted(lost_text)}", cure)
        else:
            cure = "put it back; `otto mv NAME --tier archive` retires an episode"
            yield Problem(old.path, 1, "this episode is gone from the record", cure)


def _find_episode(graph: Graph, old: NodeInfo) -> NodeInfo | None:
    """The episode or archived node in `graph` with the path of `old`, or else with its name."""
    candidates = [graph.by_path.get(old.path), *graph.names.find(old.name)]
    return next((node for node in candidates if node and node.tier in _EPISODE_TIERS), None)


def _was_moved(graph: Graph, base: Graph, text: str) -> bool:
    """Whether an episode's whole text is in an episode or archive file changed since `base`."""
    for tier in _EPISODE_TIERS:
        for node in graph.tier(tier):
            before = base.by_path.get(node.path)
            is_changed = before is None or before.size != node.size
            if is_changed and not first_loss(text, graph.unmasked_text(node)):
                return True
    return False


def cap_raised(context: LawContext) -> Iterator[Problem]:
    """With `--base`: no cap went up, and no law was relaxed.

    That costs every later session, so a person should decide it, in review.
    """
    if context.base and context.base.by_path:  # a graph that is new has no settings to relax
        for key, change in _relaxed_settings(context.base.config, context.config):
            yield context.at_setting(key, change, "have the operator agree to it, or put it back")


def _relaxed_settings(old: Config, new: Config) -> Iterator[tuple[str, str]]:
    """The key and a message for each setting that is less strict in `new` than in `old`."""
    for field in _LIMIT_FIELDS:
        key = setting_name(field)
        before, after = getattr(old, field), getattr(new, field)
        if after > before:
            yield key, f"{key} went up from {before:,.10g} to {after:,.10g}"
    if new.allow_forward_links and not old.allow_forward_links:
        yield "allowForwardLinks", "allowForwardLinks was turned on"
    if old.check_code and not new.check_code:
        yield "checkCode", "checkCode was turned off"
    for folder in sorted(set(new.exclude_dirs) - set(old.exclude_dirs)):
        yield "excludeDirs", f"excludeDirs now leaves out {quoted(folder)}"
    for law in LAWS.values():
        old_level, new_level = old.laws.get(law.id, law.level), new.laws.get(law.id, law.level)
        if LEVELS.index(new_level) < LEVELS.index(old_level):
            yield law.id, f"the law {law.id} was eased from {old_level} to {new_level}"


@contextmanager
def graph_at(graph: Graph, commit: str) -> Iterator[Graph]:
    """A temporary copy of the graph at a commit."""
    import tempfile  # slow to import, and only `--base` needs it

    with tempfile.TemporaryDirectory(prefix="otto-base-") as folder:
        for path, data in _files_at(graph.root, commit):
            file = locate(folder, path)
            os.makedirs(os.path.dirname(file), exist_ok=True)
            with open(file, "wb") as copy:
                copy.write(data)
        yield Graph(os.path.realpath(folder), graph.now, graph.layout, cached=False)


def _files_at(root: str, commit: str) -> Iterator[tuple[str, bytes]]:
    """The path and bytes of each file under `root` at a commit, without hidden files.

    Only markdown, ledgers' `.head` files and settings are read. Any other file is given as empty.
    """
    listing = git_output(root, "ls-tree", "-r", "-z", commit, ".")
    blob_ids = {}
    for entry in split_paths(listing):
        details, _, path = entry.partition("\t")
        mode, _, blob_id = details.split()
        parts = path.replace("\\", "/").split("/")
        is_hidden = any(not part or part.startswith(".") for part in parts)
        if is_hidden or not mode.startswith("100"):  # the other modes are links and submodules
            continue
        if path.lower().endswith((".md", ".head", CONFIG)):
            blob_ids[path] = blob_id
        else:
            yield path, b""
    with open_objects(root) as objects:
        for path, data in zip(blob_ids, objects.read_all(list(blob_ids.values())), strict=True):
            if data is None:
                cure = f"Otto never fetches; in a partial clone, `git diff --stat {commit}` does"
                raise OttoError(f"git lacks {quoted(path)} at the base", cure)
            yield path, data
