"""Deciding whether an action fires a gotcha, by its globs or by the words of its trigger.

A doubtful match stays silent, since a warning with false alarms gets switched off. A term is a
word's stem. A clause is one alternative of a trigger: "push tags or delete branches" has two.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from otto.errors import OttoError
from otto.graph.node import NodeInfo
from otto.text.stems import stem
from otto.text.terms import content_words
from otto.text.words import STOP_WORDS, parts_of
from otto.tripwires.action import ActionPart, is_path
from otto.tripwires.checkouts import Checkouts
from otto.tripwires.conditions import ToolCall
from otto.tripwires.patterns import Glob, globs_of, has_symptom
from otto.tripwires.rules import can_stop, rule_in
from otto.tripwires.shell_command import (
    WITH_SUBCOMMANDS,
    ShellCommand,
    from_subcommand,
    takes_only_text,
)
from otto.tripwires.shell_reader import code_run_by, emptied_if_phrase
from otto.tripwires.work import Work

# Commands whose arguments only name something, such as a file or a branch, without changing it.
# Those arguments are not compared with a trigger.
_NAMING_COMMANDS = frozenset(
    ("awk", "bat", "cat", "cd", "diff", "fd", "find", "head", "jq", "less", "ls", "pytest", "read",
     "stat", "tail", "tree", "view", "wc", "gh issue", "gh pr",
     "git add", "git blame", "git branch", "git checkout", "git commit", "git diff", "git show",
     "git stash", "git status", "git switch", "git tag",
     "kubectl describe", "kubectl get", "kubectl logs", "docker logs")
)  # fmt: skip
_STOP_WORDS = (STOP_WORDS | {"against", "onto", "via"}) - {"up", "off", "out", "all", "no", "not"}
# Words that any trigger could have.
_FILLER = "going run use call execute invoke try start make new file command anything something"
_FILLER_STEMS = frozenset(map(stem, _FILLER.split()))
# Each word of a group counts as the group's first.
_SYNONYM_GROUPS = (
    "delete remove rm drop",
    "edit change modify write vi vim nvim nano sed",
    "production prod",
    "database db",
    "configuration config",
    "upgrade update bump",
    "rename mv",
)
_SYNONYMS = {
    stem(word): stem(group.split()[0]) for group in _SYNONYM_GROUPS for word in group.split()
}
# If a trigger has one of these and the action does not, the action is most likely harmless.
_REQUIRED_TERMS = frozenset(
    map(stem, ("production", "staging", "live", "main", "master", "force", "all"))
)
_CLAUSE_BREAK = r"(?i);|,? or (?:about |before |when |to )"
# Starts a qualifier such as "while the build runs", which no command line can show.
_QUALIFIER = r"(?i)\b (?:while|because|so that|which|that|if|unless|by hand)\b|\("
_EXAMPLE_FOLDER = os.path.abspath("/project")
_MAX_TRIGGER_LENGTH = 500
_MAX_ACTION_LENGTH = 1_000_000

# One alternative of a trigger. It has a set for each word: the terms that satisfy that word.
_Clause = list[set[str]]


class TripwireMatcher:
    """Checks gotchas against one action, or against `only` some of its commands.

    The action is taken as a session's first, in `cwd`. With no `checkouts` it is an example, which
    starts on a branch that fits the gotcha.
    """

    def __init__(
        self,
        text: str,
        only: list[ShellCommand] | None = None,
        cwd: str = _EXAMPLE_FOLDER,
        checkouts: Checkouts | None = None,
    ) -> None:
        if not text.strip():
            raise OttoError("the action is empty", "give a command, a path or an intent")
        if len(text) > _MAX_ACTION_LENGTH:
            message = f"the action is over the limit of {_MAX_ACTION_LENGTH:,} characters"
            raise OttoError(message, "shorten it")
        self._is_example = checkouts is None
        self._call = ToolCall(text, cwd, checkouts or Checkouts(cwd), only=only)
        self._action = self._call.action
        self._commands = [
            _CommandTerms(part)
            for part in self._action.candidates
            if not part.command.dry_run_flags()
        ]
        self._all_terms = {term for command in self._commands for term in command.all}

    def fires(self, gotcha: NodeInfo) -> bool:
        """Whether the action matches the gotcha's globs or trigger, or contains its symptom."""
        match = globs_of(gotcha.list_of("match"))
        unless = globs_of(gotcha.list_of("unless"))
        if self.symptom_of(gotcha):
            return True
        if any(self._action.hits(match, unless)):
            return self.evidence_for(gotcha) is not None
        is_script_call = self._action.text.startswith("./")
        if self._action.is_path and not is_script_call:
            # When a gotcha has globs, only they decide whether a path fires it.
            is_excused = any(glob.fits_file(self._action.text) for glob in unless)
            return not match and not is_excused and self._describes_edit(gotcha.trigger)
        # Globs, or a "with" in the trigger, suggest that its author chose every word.
        needs_every_word = bool(match or re.search(r"(?i)\bwith(?:out)?\b", gotcha.trigger))
        return self._describes_command(gotcha.trigger, needs_every_word, unless)

    def evidence_for(self, gotcha: NodeInfo) -> list[str] | None:
        """Why a gotcha's rule stops the action, or leaves something to run. None if it does not."""
        rule = rule_in(gotcha)
        checkouts = self._call.checkouts
        if self._is_example and rule["branch"]:
            # The glob itself serves as the branch's name, since a glob always fits its own text.
            checkouts.branches[checkouts.project] = rule["branch"][0]
        evidence = self._call.why_stopped(rule, Work()) if can_stop(rule) else None
        followers = [f"`{glob}` must follow" for glob in self._call.left_to_run(rule)]
        return [*(evidence or ()), *followers] if followers else evidence

    def symptom_of(self, gotcha: NodeInfo) -> str:
        """The gotcha's first `symptom` in the action, or "". A mere mention does not count."""
        for symptom in gotcha.list_of("symptom"):
            if has_symptom(self._action.text, symptom) and not self._only_mentions(symptom):
                return symptom
        return ""

    def _only_mentions(self, symptom: str) -> bool:
        """Whether the symptom is only a search pattern or a message, as in `grep` or `echo`."""
        commands = filter(_is_passive, self._action.parts)
        texts = [text for command in commands for text in (*command.arguments, command.input)]
        return any(has_symptom(text, symptom) for text in texts)

    def _describes_command(self, trigger: str, needs_every_word: bool, unless: list[Glob]) -> bool:
        """Whether a command that `unless` does not excuse has the words of a trigger's clause.

        Unless `needs_every_word`, one word in four may be missing.
        """
        for clause in _clauses(trigger):
            max_missing = 0 if needs_every_word else len(clause) // 4
            if not _is_met(clause, self._all_terms, max_missing):
                continue  # a shortcut: no one command has what the whole line lacks
            for command in self._commands:
                # A one-word clause counts only as the program or subcommand.
                terms = command.all if len(clause) > 1 else command.leading
                is_met = _is_met(clause, terms, max_missing)
                if is_met and not self._action.is_excused(command.part, unless):
                    return True
        return False

    def _describes_edit(self, trigger: str) -> bool:
        """Whether a trigger is about editing the file whose path is the action."""
        terms = set(_terms(f"edit {self._action.text}"))
        return any(
            len(clause) > 1 and "edit" in clause[0] and _is_met(clause, terms, max_missing=0)
            for clause in _clauses(trigger)
        )


class _CommandTerms:
    """A command's terms: `leading` for its program and subcommand, and `all`."""

    def __init__(self, part: ActionPart) -> None:
        words = _meaningful_words(part.command)
        self.part = part
        self.leading = set(_terms(" ".join(words[:2])))
        self.all = set(_terms(" ".join(words)))


def _is_passive(command: ShellCommand) -> bool:
    """Whether a command leaves unchanged whatever its arguments name."""
    if command.program == "sed":
        return not command.changed_files()
    return takes_only_text(command) or command.is_among(_NAMING_COMMANDS)


def _meaningful_words(command: ShellCommand) -> list[str]:
    """The words that say what a command does, its program and subcommand first.

    A command that leaves its arguments unchanged gives only its name and long flags: `git commit
    --amend -m "Drop it"` gives `git`, `commit` and `--amend`. Any other also gives its wrappers,
    inline code and arguments, less quoted phrases and the paths that it neither changes nor runs.
    """
    arguments = from_subcommand(command.program, command.arguments)
    changed_files = command.changed_files()
    if _is_passive(command):
        name = command.name if command.program in WITH_SUBCOMMANDS else command.program
        return [*name.split(), *(word for word in arguments if re.fullmatch(r"--[\w-]+", word))]
    targets = {*changed_files, *command.executed_files()}
    code = code_run_by(command)
    words = [
        code.get(word) or emptied_if_phrase(word)
        for word in arguments
        if word in targets or not is_path(word)
    ]
    wrappers = command.words[: command.program_index]
    return [command.program, *words, *wrappers, *changed_files, *code.values()]


def _terms(text: str) -> list[str]:
    """The stems of a text's words, without filler, and with one stem for each group of synonyms."""
    stems = map(stem, content_words(text, _STOP_WORDS, split=parts_of))
    return [_SYNONYMS.get(term, term) for term in stems if term not in _FILLER_STEMS]


def _clauses(trigger: str) -> Iterator[_Clause]:
    """Each alternative that a trigger lists, without its qualifiers."""
    for text in re.split(_CLAUSE_BREAK, trigger[:_MAX_TRIGGER_LENGTH]):
        yield from _split_at_or(re.split(_QUALIFIER, text)[0])


def _split_at_or(text: str) -> Iterator[_Clause]:
    """The clauses of a text, in which an `or` joins either two phrases or two words.

    "push tags or delete branches" is two clauses. "push or pull tags" is one, in which either
    verb will do.
    """
    phrases = re.split(r"(?i),? or |, ", text) if " or " in text.lower() else [text]
    clause: _Clause = []
    for phrase in phrases:
        terms = _terms(phrase)
        if len(clause) > 1 and len(terms) > 1:
            yield clause
            clause = []
        elif clause and terms:  # the words on either side of the `or` are alternatives
            clause[-1].add(terms.pop(0))
        clause += [{term} for term in terms]
    if clause:
        yield clause


def _is_met(clause: _Clause, terms: set[str], max_missing: int) -> bool:
    """Whether `terms` satisfy all but `max_missing` of a clause's words.

    The clause's first word, and words such as "production", may never be missing.
    """
    missing = [choices for choices in clause if not choices & terms]
    if len(missing) > max_missing or clause[0] in missing:
        return False
    return not any(choices & _REQUIRED_TERMS for choices in missing)
