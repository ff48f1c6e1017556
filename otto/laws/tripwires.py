"""Laws on what arms a gotcha."""

from __future__ import annotations

from collections.abc import Iterator

from otto.laws.law import Breach, LawContext
from otto.text.display import quoted


def trigger_missing(context: LawContext) -> Iterator[Breach]:
    """Every gotcha has a `trigger:`, or says `trigger: none`.

    Without a tripwire, a gotcha is found only after its trap has sprung again.
    """
    for node in context.tier("gotcha"):
        if node.path in context.graph.successors:
            continue
        if node.named and not node.fields.get("trigger") and not node.failed_on("trigger"):
            cure = 'name the action that arms it, or none: `otto edit NAME --set "trigger=..."`'
            yield Breach(node.path, 1, "this gotcha has no trigger", cure)


def trigger_example(context: LawContext) -> Iterator[Breach]:
    """A gotcha fires on each of its `fires_on` examples, and on none of its `quiet_on` ones.

    A tripwire is code, and one that is not tested fails when it is needed. The examples of a
    gotcha that has been stood down are not tried.
    """
    for node in context.tier("gotcha"):
        has_examples = "fires_on" in node.fields or "quiet_on" in node.fields
        if has_examples and (node.trigger or "former_trigger" not in node.fields):
            from otto.tripwires.matcher import TripwireMatcher  # most graphs need not import it

            for key, should_fire, fault, cure in _EXAMPLES:
                for example in filter(str.strip, node.list_of(key)):
                    if TripwireMatcher(example).fires(node) != should_fire:
                        yield context.at_key(node, key, f"{fault} {quoted(example)}", cure)


_EXAMPLES = (
    ("fires_on", True, "the gotcha does not fire on", "add a `match` glob that covers it"),
    ("quiet_on", False, "the gotcha fires on", "narrow its `match`, or add words to its trigger"),
)
