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
from otto.tripwires.patterns import globs_of, searchable

TYPE_CHECKING = False  # the hook before each tool call cannot afford these imports
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import TypedDict

    from otto.graph.node import NodeInfo
    from otto.tripwires.tool_input import Edit
    from otto.tripwires.work import Work

    # The key that a glob is under, the glob, and the literal words of one of its expansions.
    _GlobWords = tuple[str, str, list[str]]

    class Rule(TypedDict):
        """Plain values, so that the hook can cache them."""

        match: list[str]
        unless: list[str]
        branch: list[str]
        needs: list[str]
        then: list[str]
        adds: list[str]
        words: list[_GlobWords]  # for `match`, `needs` and `then`
        always: bool


_FILES = "files"  # stands for the key `match`, with a glob that fits only files
# Each command that edits or rewrites a file, as far as `Effects` can tell, has one of these.
_SIGNS_OF_EDIT = (
    *("rm ", "mv ", "cp ", " -i", "--in-place", "perl ", "tee ", "touch ", "truncate ", "del "),
    *("patch", " apply", " restore ", " -- ", " stash", "-item ", "-content ", "out-file "),
)


def rule_of(lists: Mapping[str, Sequence[str]], always: bool) -> Rule:
    """The rule for a gotcha's lists, by key. Only `match` is required."""
    return {
        "match": [*lists["match"]],
        "unless": [*lists.get("unless", ())],
        "branch": [*lists.get("branch", ())],
        "needs": [*lists.get("needs", ())],
        "then": [*lists.get("then", ())],
        "adds": [*lists.get("adds", ())],
        "words": [
            (_FILES if key == "match" and glob.is_for_files else key, text, glob.words)
            for key in ("match", "needs", "then")
            for text in lists.get(key, ())
            for glob in globs_of([text])
        ],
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


class Nearby:
    """What one call could match, of the rules in a `RuleIndex`. Most calls have none of it."""

    def __init__(self) -> None:
        self.rules: dict[str, Rule] = {}
        self.needs: set[str] = set()  # the globs of `needs` that it could run
        self.followers: set[str] = set()  # and those of `then`
        self.may_edit = False  # whether it could make a need due

    def may_change(self, work: Work) -> bool:
        """Whether the call could meet a need or make one due, or discharge a duty."""
        return self.may_edit or bool(self.needs or (self.followers and work.duties))


class RuleIndex:
    """Rules by the literal words of their globs: a quick filter, to apply before parsing a call."""

    def __init__(self, rules: dict[str, Rule]) -> None:
        self._rules = rules
        self._has_needs = any(rule["needs"] for rule in rules.values())
        self._globs: dict[str, list[tuple[str, _GlobWords]]] = {}  # by their first word
        for key, rule in rules.items():
            for glob_words in rule["words"]:
                self._globs.setdefault(glob_words[2][0], []).append((key, glob_words))

    def near(self, action: str, edits: Sequence[Edit] = (), only_reads: bool = False) -> Nearby:
        """What a command line, or the `edit_action` of some `edits`, has all the words of.

        A rule with `adds` also needs the call to write one of those texts. If the line is known to
        have only commands that read, it runs no file that a glob could fit.
        """
        text = searchable(action)
        found = Nearby()
        may_edit = bool(edits) or ((self._has_needs or only_reads) and _may_edit(text))
        found.may_edit = self._has_needs and may_edit
        keys = set()
        for first_word in filter(text.__contains__, self._globs):
            for key, (role, glob, words) in self._globs[first_word]:
                if len(words) > 1 and not all(map(text.__contains__, words)):
                    continue
                if role == "match" or (role == _FILES and (may_edit or not only_reads)):
                    keys.add(key)
                elif role != _FILES and not edits:
                    (found.needs if role == "needs" else found.followers).add(glob)
        for key in sorted(keys):
            rule = self._rules[key]
            if not rule["adds"] or any(_may_add(added, text, edits) for added in rule["adds"]):
                found.rules[key] = rule
        return found


def _may_add(added: str, line: str, edits: Sequence[Edit]) -> bool:
    first_line = added.partition("\n")[0]  # since the line ends may differ
    if edits:
        return any(first_line in edit.new for edit in edits)
    return searchable(first_line) in line


def _may_edit(line: str) -> bool:
    """Whether a line has a redirection to a file, or the name of a command that edits one."""
    if ">" in line and line.count(">") > line.count(">&") + line.count(">/dev/null"):
        return True
    return any(map(line.__contains__, _SIGNS_OF_EDIT))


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
