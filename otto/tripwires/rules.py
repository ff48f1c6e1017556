"""Gotchas as rules, the quick filters that spare most calls any parsing, and the hooks' cache."""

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
from otto.tripwires.patterns import searchable, words_of

TYPE_CHECKING = False  # the hook before each tool call cannot afford these imports
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import TypedDict

    from otto.graph.node import NodeInfo
    from otto.tripwires.tool_input import Edit
    from otto.tripwires.work import Work

    class Rule(TypedDict):
        """Plain values, so that the hook can cache them."""

        match: list[str]
        words: list[list[str]]  # the `words_of` its `match`
        unless: list[str]
        branch: list[str]
        needs: list[str]
        then: list[str]
        awaited: list[tuple[str, str, list[str]]]  # "needs" or "then", a glob, and its words
        adds: list[str]
        always: bool


# Each command that `ShellCommand.changed_files` knows, and that an agent can run, has one of these.
_SIGNS_OF_EDIT = (
    *("rm ", "mv ", "cp ", "sed -", "perl ", "tee ", "touch ", "truncate ", "del "),
    *("patch", " apply", "-item ", "-content ", "out-file "),
)


def rule_of(lists: Mapping[str, Sequence[str]], always: bool) -> Rule:
    """The rule for a gotcha's lists, by key. Only `match` is required."""
    return {
        "match": [*lists["match"]],
        "words": words_of(lists["match"]),
        "unless": [*lists.get("unless", ())],
        "branch": [*lists.get("branch", ())],
        "needs": [*lists.get("needs", ())],
        "then": [*lists.get("then", ())],
        "awaited": [
            (key, glob, words)
            for key in ("needs", "then")
            for glob in lists.get(key, ())
            for words in words_of([glob])
        ],
        "adds": [*lists.get("adds", ())],
        "always": always,
    }


def rule_in(gotcha: NodeInfo) -> Rule:
    from otto.text.fields import RULE_KEYS  # it imports `typing`

    return rule_of({key: gotcha.list_of(key) for key in RULE_KEYS}, gotcha.is_always)


def rules_of(gotchas: Iterable[NodeInfo]) -> dict[str, Rule]:
    """The rule of each gotcha that has a `match`, by its path."""
    return {gotcha.path: rule_in(gotcha) for gotcha in gotchas if gotcha.list_of("match")}


def can_stop(rule: Rule) -> bool:
    """Whether a rule ever stops a call. With `then`, only an open need does."""
    return bool(rule["needs"]) or not rule["then"]


def stop_occasion(key: str, rule: Rule, work: Work) -> str:
    """What a gotcha without `always` stops once for. With `needs`, each version of the work."""
    return f"{key} {work.version}" if rule["needs"] else key


def nearby(rules: dict[str, Rule], action: str, edits: Sequence[Edit] = ()) -> dict[str, Rule]:
    """The rules that could match a command line, or the `edit_action` of some `edits`.

    A rule passes if the action has every literal word of one of its globs, and the call writes one
    of its `adds`, if it has any.
    """
    text = searchable(action)
    found = {}
    for key, rule in rules.items():
        for words in rule["words"]:
            if words[0] in text and all(word in text for word in words):
                if not rule["adds"] or any(_may_add(added, text, edits) for added in rule["adds"]):
                    found[key] = rule
                break
    return found


def _may_add(added: str, line: str, edits: Sequence[Edit]) -> bool:
    first_line = added.partition("\n")[0]  # since the line ends may differ
    return (
        any(first_line in edit.new for edit in edits) if edits else searchable(first_line) in line
    )


def runnable(rules: dict[str, Rule], line: str) -> tuple[set[str], set[str]]:
    """The globs of `needs`, and of `then`, that a command line could run: it has their words."""
    text = searchable(line)
    found: dict[str, set[str]] = {"needs": set(), "then": set()}
    for rule in rules.values():
        for key, glob, words in rule["awaited"]:
            if words[0] in text and all(word in text for word in words):
                found[key].add(glob)
    return found["needs"], found["then"]


def may_change_work(work: Work, rules: dict[str, Rule], line: str) -> bool:
    """Whether a call could meet a need or make one due, or discharge a duty.

    `line` is empty for an edit by a file tool.
    """
    needs, followers = runnable(rules, line) if line else ((), ())
    if needs or (followers and work.duties):
        return True
    return (not line or _may_edit(line.lower())) and any(rule["needs"] for rule in rules.values())


def _may_edit(text: str) -> bool:
    """Whether a line has a redirection to a file, or the name of a command that edits one."""
    has_redirection = text.count(">") > text.count(">&") + text.count(">/dev/null")
    return has_redirection or any(sign in text for sign in _SIGNS_OF_EDIT)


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
        rules: dict[str, Rule],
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
