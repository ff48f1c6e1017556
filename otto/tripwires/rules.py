"""Which gotchas stop a call, by their `match` and `unless`. The hook and `replay` both ask here."""

from __future__ import annotations

from otto.tripwires.patterns import globs_of, searchable

TYPE_CHECKING = False  # the hook before each tool call cannot afford these imports
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import TypedDict

    from otto.catalog.node import Node
    from otto.shell.command import Command

    class Rule(TypedDict):
        """Plain values, so that the hook can cache them."""

        match: list[str]
        words: list[list[str]]  # those of each `Glob` of `match`
        unless: list[str]
        always: bool


def rule_of(match: Sequence[str], unless: Iterable[str], always: bool) -> Rule:
    return {
        "match": [*match],
        "words": [glob.words for glob in globs_of(match)],
        "unless": [*unless],
        "always": always,
    }


def rules_of(gotchas: Iterable[Node]) -> dict[str, Rule]:
    """The rule of each gotcha that has a `match`, by its path."""
    return {
        gotcha.path: rule_of(gotcha.list_of("match"), gotcha.list_of("unless"), gotcha.is_always)
        for gotcha in gotchas
        if gotcha.list_of("match")
    }


def nearby(rules: dict[str, Rule], texts: list[str]) -> dict[str, Rule]:
    """The rules with a glob whose every word is in the actions. No other can fire.

    This needs no reading of the shell's syntax, and most calls end here.
    """
    text = searchable(" ".join(texts))
    found = {}
    for key, rule in rules.items():
        for words in rule["words"]:
            if words[0] in text and all(word in text for word in words):
                found[key] = rule
    return found


def fired(
    rules: dict[str, Rule],
    texts: list[str],
    is_powershell: bool = False,
    only: list[Command] | None = None,
) -> list[str]:
    """The keys of the rules that one of the actions sets off, by `only` these commands if given."""
    if not rules:
        return []
    from otto.tripwires.action import Action  # slow to import, and most calls have no rule nearby

    actions = [Action(text, is_powershell, only) for text in texts]
    keys = []
    for key, rule in rules.items():
        match = globs_of(rule["match"])
        unless = globs_of(rule["unless"])
        if any(action.matches(match, unless) for action in actions):
            keys.append(key)
    return keys


def edit_action(file: str) -> str:
    """The action of changing a file, as `otto trip` would be told it."""
    escaped = file.replace("'", "'\\''")
    return f"edit '{escaped}'"
