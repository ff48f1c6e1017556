"""Laws on a single file. Their breaches are noted as it is read, and cached with its node."""

from __future__ import annotations

from collections.abc import Iterator

from otto.laws.law import Breach, LawContext
from otto.store.local import PENDING
from otto.store.lock import unreadable_write


def frontmatter(context: LawContext) -> Iterator[Breach]:
    """Every node opens with readable frontmatter that has a `name` and a `description`.

    The index is made from these, and a node that it cannot describe is never opened. YAML that
    Otto does not read (anchors, aliases, tags, a key given twice) is reported by line, and costs
    no other key.
    """
    return context.met_in_reading("frontmatter")


def loose_yaml(context: LawContext) -> Iterator[Breach]:
    """A `name`, `description` or `trigger` means the same to every YAML reader.

    Otto takes `Rule: test first` or `Fixed in PR #12` as written. Other tools refuse the first
    and cut the second short.
    """
    return context.met_in_reading("loose-yaml")


def mistyped_key(context: LawContext) -> Iterator[Breach]:
    """Otto's keys are spelled right, and their values have the right form.

    `matches:` and `always: treu` do nothing, and `match: a*, b*` is one glob that never fires.
    Nor does a glob work that starts with `^` or `!`, or leaves a brace open. A key of your own is
    reported only if it is one letter or a plural away from one that Otto reads in that tier.
    """
    return context.met_in_reading("mistyped-key")


def unknown_tier(context: LawContext) -> Iterator[Breach]:
    """A `tier:` names one of the tiers.

    Until it does, the node has the tier of its place, which may load it always or never.
    """
    return context.met_in_reading("unknown-tier")


def unreadable(context: LawContext) -> Iterator[Breach]:
    """Every node is a text file of at most 64 MiB that this user can read.

    A file that cannot be read keeps its line in the index, but nothing in it is checked or loaded.
    A damaged record of an unfinished write counts too, since it stops every write.
    """
    yield from context.met_in_reading("unreadable")
    if context.is_whole_graph and (error := unreadable_write(context.graph.root)):
        yield Breach(PENDING, 1, error.message, error.cure)


def encoding(context: LawContext) -> Iterator[Breach]:
    """Every file is valid UTF-8, or UTF-16 or UTF-32 with a byte-order mark.

    An invalid byte is read as U+FFFD, and Otto does not edit the file until it is mended. The
    finding is on the line of the first one.
    """
    return context.met_in_reading("encoding")


def symlink(context: LawContext) -> Iterator[Breach]:
    """No symlink leaves the graph, leads nowhere or stands in for a generated file.

    Otto neither reads nor writes through one, so a cloned graph cannot reach your other files.
    """
    return context.met_in_reading("symlink")


def conflict_marker(context: LawContext) -> Iterator[Breach]:
    """No merge is left unfinished.

    An agent will believe both sides. Outside the core and state, markers in a code block are taken
    for an example.
    """
    return context.met_in_reading("conflict-marker")


def secret(context: LawContext) -> Iterator[Breach]:
    """No node holds a private key, a token of a well-known shape, or a password.

    Memory is committed, pushed and pasted into prompts. Otto never prints the value. A password is
    known by its place: in a URL, after a name such as `DB_PASSWORD` or `--token`, or in an option
    such as `mysql -p`. Variables, placeholders and the stock passwords of test servers pass.
    """
    return context.met_in_reading("secret")


def hidden_text(context: LawContext) -> Iterator[Breach]:
    """No node holds invisible tag characters or a bidirectional override.

    With these a model reads instructions that a person reviewing the file cannot see.
    """
    return context.met_in_reading("hidden-text")


def dead_state(context: LawContext) -> Iterator[Breach]:
    """State holds no struck-through or "(superseded)" text.

    It is paid for at every boot, and can be taken for the truth.
    """
    return context.met_in_reading("dead-state")
