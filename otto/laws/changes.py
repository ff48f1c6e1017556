"""Laws on what changed since a base revision."""

from __future__ import annotations

from collections.abc import Iterator

from otto.catalog.node import Node
from otto.graph.config import LEVELS, Config, setting_name
from otto.graph.graph import Graph
from otto.graph.record import first_loss, is_episode
from otto.laws.law import LAWS, Breach, LawContext
from otto.text.display import quoted

_EPISODE_TIERS = ("episode", "archive")
_ALLOWANCES = [field for field in Config._fields if field.endswith("_cap")] + ["state_stale_days"]


def episode_rewritten(context: LawContext) -> Iterator[Breach]:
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
        new = _same_episode(graph, old)
        new_text = graph.unmasked_text(new) if new else ""
        loss = first_loss(old_text, new_text)
        if not loss or _is_kept_elsewhere(graph, base, old_text):
            continue
        if new:
            line, lost_text = loss
            line = min(line, new_text.count("\n") or 1)
            cure = "put it back, and log the correction as a new entry"
            yield Breach(new.path, line, f"the episode lost {quoted(lost_text)}", cure)
        else:
            cure = "put it back; `otto mv NAME --tier archive` retires an episode"
            yield Breach(old.path, 1, "this episode is gone from the record", cure)


def _same_episode(graph: Graph, old: Node) -> Node | None:
    """The episode or archived node that now has the path, or else the name, of an old episode."""
    candidates = [graph.by_path.get(old.path), *graph.names.find(old.name)]
    return next((node for node in candidates if node and node.tier in _EPISODE_TIERS), None)


def _is_kept_elsewhere(graph: Graph, base: Graph, text: str) -> bool:
    """Whether a new or changed file of the record holds the whole text of an episode."""
    for tier in _EPISODE_TIERS:
        for node in graph.tier(tier):
            before = base.by_path.get(node.path)
            is_changed = before is None or before.size != node.size
            if is_changed and not first_loss(text, graph.unmasked_text(node)):
                return True
    return False


def cap_raised(context: LawContext) -> Iterator[Breach]:
    """With `--base`: no cap went up, and no law was relaxed.

    That costs every later session, so a person should decide it, in review.
    """
    if context.base and context.base.by_path:
        for key, change in _easings(context.base.config, context.config):
            yield context.at_setting(key, change, "have the operator agree to it, or put it back")


def _easings(old: Config, new: Config) -> Iterator[tuple[str, str]]:
    """The key of each setting that now allows more than it did, and a message that says how."""
    for field in _ALLOWANCES:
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
        was, now = (config.laws.get(law.id, law.level) for config in (old, new))
        if LEVELS.index(now) < LEVELS.index(was):
            yield law.id, f"the law {law.id} was eased from {was} to {now}"
