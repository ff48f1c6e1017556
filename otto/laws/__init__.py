"""The laws of a graph. To add one, write its function and list it here."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from otto.graph.findings import ERROR, WARNING, Finding
from otto.laws import changes, hosts, ledger, names, rules, settings, sizes, text, tripwires, upkeep
from otto.laws.law import LAWS, Law, LawContext
from otto.layouts.layout import Layout

__all__ = ["LAWS", "USUAL", "judge", "level_in"]

LAWS.update(
    (law.id, law)
    for law in (
        Law(text.frontmatter, ERROR),
        Law(text.loose_yaml, WARNING),
        Law(text.mistyped_key, WARNING),
        Law(text.unknown_tier, ERROR),
        Law(text.unreadable, ERROR),
        Law(text.encoding, WARNING),
        Law(text.symlink, WARNING),
        Law(text.conflict_marker, ERROR),
        Law(text.secret, ERROR),
        Law(text.hidden_text, WARNING),
        Law(text.dead_state, WARNING),
        Law(names.duplicate_name, ERROR),
        Law(names.dangling_link, ERROR),
        Law(names.ambiguous_link, WARNING),
        Law(sizes.core_missing, ERROR),
        Law(sizes.core_cap, ERROR),
        Law(sizes.node_cap, ERROR),
        Law(sizes.description_cap, ERROR),
        Law(sizes.tripwire_cap, WARNING),
        Law(sizes.boot_cap, ERROR),
        Law(upkeep.state_undated, ERROR),
        Law(upkeep.state_stale, WARNING),
        Law(upkeep.bad_date, ERROR),
        Law(upkeep.future_date, WARNING),
        Law(upkeep.stale_reference, WARNING),
        Law(tripwires.trigger_missing, WARNING),
        Law(tripwires.trigger_example, ERROR),
        Law(rules.dead_rule, WARNING),
        Law(upkeep.outdated_index, ERROR),
        Law(ledger.ledger_altered, ERROR),
        Law(ledger.ledger_corrected, WARNING),
        Law(changes.episode_rewritten, ERROR),
        Law(changes.cap_raised, WARNING),
        Law(hosts.cut_off, ERROR),
        Law(hosts.dead_include, WARNING),
        Law(hosts.unreachable, WARNING),
        Law(hosts.incomplete_node, WARNING),
        Law(settings.config, ERROR),
        Law(settings.unknown_setting, WARNING),
    )
)
# A run that regenerates the index has no use for this law.
USUAL = [law for law in LAWS if law != "outdated-index"]
# These judge a change, which must not excuse itself: the settings of the base give their level.
_ON_CHANGES = ("episode-rewritten", "cap-raised", "ledger-altered")
# These apply only in a layout that lists them in its `laws`.
_OF_HOSTS = ("cut-off", "dead-include", "unreachable", "incomplete-node")
# These apply in the memory of any other tool too.
_OF_ANY_FOLDER = (
    "frontmatter",
    "unreadable",
    "encoding",
    "dangling-link",
    "conflict-marker",
    "secret",
    "stale-reference",
)
# In the memory of another tool, nothing else is an error.
_HARMFUL_ANYWHERE = ("cut-off", "conflict-marker", "secret")


def level_in(layout: Layout, law: str) -> str:
    """A law's level in a layout, before any setting changes it: error, warning or off."""
    if layout.is_ours:
        return "off" if law in _OF_HOSTS else LAWS[law].level
    if law not in (*_OF_ANY_FOLDER, *layout.laws) or law in layout.waived_laws:
        return "off"
    return ERROR if law in _HARMFUL_ANYWHERE else WARNING


def judge(context: LawContext, laws: Iterable[str] = USUAL) -> list[Finding]:
    """Every breach of these laws, at the level that the graph's settings give it, by place."""
    findings: list[Finding] = []
    for law in laws:
        config = context.base.config if context.base and law in _ON_CHANGES else context.config
        configured = config.laws.get(law)
        default = level_in(context.graph.layout, law)
        if "off" in (configured, default):
            continue
        for breach in LAWS[law].test(context):
            level = configured or (WARNING if breach.lenient else default)
            findings.append(
                Finding(law, level, breach.path, breach.line, breach.message, breach.cure)
            )
    findings.sort(key=attrgetter("path", "line"))
    return findings
