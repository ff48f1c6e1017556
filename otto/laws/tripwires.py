"""Laws on what arms a gotcha."""

from __future__ import annotations

from collections.abc import Iterator

from otto.catalog.node import Node
from otto.laws.law import Breach, LawContext
from otto.text.display import quoted

_COMPLAINTS = {
    "fires_on": ("the gotcha does not fire on", "add a `match` glob that covers it"),
    "quiet_on": (
        "the gotcha fires on",
        "narrow its `match` or its trigger, or add an `unless`",
    ),
}


def trigger_missing(context: LawContext) -> Iterator[Breach]:
    """Every gotcha has a `trigger:`, or says `trigger: none`.

    Without a tripwire, a gotcha is found only after the mistake is made again.
    """
    for node in context.without_key("gotcha", "trigger"):
        is_active = node.path not in context.graph.successors
        if is_active and node.named and not node.failed_on("trigger"):
            cure = 'name the action to warn of, or none: `otto edit NAME --set "trigger=..."`'
            yield Breach(node.path, 1, "this gotcha has no trigger", cure)


def trigger_example(context: LawContext) -> Iterator[Breach]:
    """A gotcha fires on each of its `fires_on` examples, and on none of its `quiet_on` ones.

    A tripwire is code, and one that is not tested fails when it is needed. The examples of a gotcha
    are not tried after `otto review NAME stand-down`.
    """
    for key in _COMPLAINTS:
        for node in context.with_key(key):
            is_stood_down = "former_trigger" in node.fields and not node.trigger
            if node.tier == "gotcha" and not is_stood_down:
                yield from _failed_examples(context, node, key)


def _failed_examples(context: LawContext, gotcha: Node, key: str) -> Iterator[Breach]:
    """A breach for each example under `fires_on` or `quiet_on` that does the opposite."""
    from otto.tripwires.matcher import TripwireMatcher  # it takes a tenth of a small graph's run

    complaint, cure = _COMPLAINTS[key]
    should_fire = key == "fires_on"
    for example in gotcha.list_of(key):
        if example.strip() and TripwireMatcher(example).fires(gotcha) != should_fire:
            yield context.at_key(gotcha, key, f"{complaint} {quoted(example)}", cure)
