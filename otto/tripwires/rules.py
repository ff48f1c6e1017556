"""Which gotchas stop a call, by their `match` and `unless`, and the hooks' cache of those rules."""

from __future__ import annotations

import marshal
import os

from otto.graph.cache import (
    cache_key,
    clear_rule_cache,
    current_fingerprint,
    load_checked,
    rule_cache_file,
    save_checked,
    trusted_fingerprint,
)
from otto.graph.files import locate, portable, relative
from otto.graph.layouts import CONFIG
from otto.tripwires.patterns import globs_of, searchable

TYPE_CHECKING = False  # the hook before each tool call cannot afford these imports
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, TypedDict

    from otto.graph.node import NodeInfo
    from otto.tripwires.shell_command import ShellCommand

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


def rules_of(gotchas: Iterable[NodeInfo]) -> dict[str, Rule]:
    """The rule of each gotcha that has a `match`, by its path."""
    return {
        gotcha.path: rule_of(gotcha.list_of("match"), gotcha.list_of("unless"), gotcha.is_always)
        for gotcha in gotchas
        if gotcha.list_of("match")
    }


def nearby(rules: dict[str, Rule], texts: list[str]) -> dict[str, Rule]:
    """The rules that could match the actions in `texts`: a quick filter to apply before `fired`.

    A rule passes if the texts contain every literal word of one of its globs.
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
    only: list[ShellCommand] | None = None,
) -> list[str]:
    """The keys of the rules that match one of the actions in `texts`.

    If `only` is given, the other commands in a command line are not considered.
    """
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


class RuleCache:
    """What the hooks need to know of a graph, so that most tool calls need not load it.

    `gotchas` are the active gotchas' paths, and `rules` their globs. `needles` has the words of
    each error that they explain. `lobes` maps each lobe's prefix to the folders that it covers.

    It is valid while these are unchanged: the settings, `gotchas/`, the lobes' cores, and the known
    nodes elsewhere that are gotchas or supersede one.
    """

    def __init__(
        self,
        gotchas: list[str],
        rules: dict[str, Any],
        needles: list[list[str]],
        lobes: dict[str, list[str]],
    ) -> None:
        self.lobes = lobes
        self.gotchas = gotchas
        self.rules = rules
        self.needles = needles


def load_rule_cache(root: str, layout: str) -> RuleCache | None:
    """The rule cache. None if it was never saved, or one of its sources has changed since."""
    data = load_checked(rule_cache_file(root), _cache_key(root, layout))
    if data is None:
        return None
    fingerprints, fields = marshal.loads(data)
    for file, fingerprint in fingerprints.items():
        if current_fingerprint(file) != fingerprint:
            return None
    return RuleCache(**fields)


def save_rule_cache(
    root: str, layout: str, rule_cache: RuleCache, sources: list[str], loaded_ns: int
) -> None:
    """Save the rule cache, with the fingerprints of its sources.

    `sources` are the paths of the nodes that it was made from, and `loaded_ns` is the time just
    before they were read. If one is so new that its fingerprint might miss an edit, the cache is
    deleted instead.
    """
    fingerprints = {}
    # A folder's fingerprint changes when an entry is added to it.
    for path in {CONFIG, *_paths_in_gotchas(root), *sources}:
        file = locate(root, path)
        fingerprints[file] = trusted_fingerprint(file, loaded_ns)
        if fingerprints[file] is None:
            clear_rule_cache(root)
            return
    save_checked(
        rule_cache_file(root),
        _cache_key(root, layout),
        marshal.dumps((fingerprints, vars(rule_cache))),
    )


def _paths_in_gotchas(root: str) -> list[str]:
    """The path of gotchas/, and of each file and folder in it that is not hidden."""
    paths = ["gotchas"]
    for folder, subfolders, names in os.walk(locate(root, "gotchas")):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        prefix = relative(folder, root)
        entries = subfolders + [name for name in names if not name.startswith(".")]
        paths += [f"{prefix}/{portable(name)}" for name in entries]
    return paths


def _cache_key(root: str, layout: str) -> str:
    return f"{cache_key(root, 'tripwires')} {layout}\n"
