"""Replaying past sessions through the hooks' logic, to count what each gotcha would have done."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from otto.graph.checkout import checkout_root
from otto.tripwires.checkouts import Checkouts
from otto.tripwires.conditions import ToolCall
from otto.tripwires.events import CHANGED, FIXED, Event
from otto.tripwires.failures import ShellCall, shell_call_of
from otto.tripwires.fixes import event_for, fix_of, may_have_fix
from otto.tripwires.proposals import FixTally
from otto.tripwires.result import FAILED, UNFINISHED, UNKNOWN, WORKED, Result
from otto.tripwires.rules import RuleIndex, can_stop, stop_occasion
from otto.tripwires.symptoms import SymptomFinder
from otto.tripwires.transcript_formats import Step, TurnEnd
from otto.tripwires.work import Work

if TYPE_CHECKING:
    from otto.tripwires.rules import Rule

MAX_EXAMPLES = 3
_MAX_RAN = 3
# A command that may switch branches, or that prints the name of the present one.
_ABOUT_BRANCH = re.compile(r"(?:git|gh) .*(?:checkout|switch|commit|status|branch -|rebase|bisect)")
# What `git commit`, `git status` and `git status --short --branch` print.
_SHOWN_BRANCH = r"(?m)^\[(\S+) [0-9a-f]{7,}\] |\AOn branch (\S+)|\A## (\S+?)(?:\.\.\.|$)"


class Break(NamedTuple):
    """A call that broke a rule. `call` is its id in the transcript, and `action` what it did.

    `evidence` says how it met the rule's conditions. The agent would have been `told` of it, unless
    an earlier stop had shown the gotcha. For `needs` and `then`, `ran` has the last few commands
    since the latest edit, in which the rule's author may find another way to meet them.
    """

    session: str
    call: str
    time: str
    action: str
    evidence: list[str]
    told: bool
    ran: list[str]


class Score:
    """How often one gotcha was broken, and would have stopped a call, reminded or been offered."""

    def __init__(self) -> None:
        self.matches = 0
        self.sessions: set[str] = set()  # those with a match
        self.stops: Counter[str] = Counter()  # by the call's real outcome: FAILED, WORKED, ...
        self.reminders = 0
        self.offers = 0
        self.breaks: list[Break] = []


class Replayer:
    """Totals over past sessions. `rules` and `scores` are by gotcha path.

    `here` has the present project, which stands in where a transcript names no folder. Unless
    `keeps_all`, a score keeps only a few breaks, as examples.
    """

    def __init__(
        self, rules: dict[str, Rule], finder: SymptomFinder, here: Checkouts, keeps_all: bool
    ) -> None:
        self.scores: defaultdict[str, Score] = defaultdict(Score)
        self.fixes = FixTally()
        self.calls = 0
        self.failures = 0
        self.hidden_failures = 0  # shown by the output, but not by the exit code
        self._rules = rules
        self._index = RuleIndex(rules)
        self._tracks_branch = any(rule["branch"] for rule in rules.values())
        self._finder = finder
        self._here = here
        self._keeps_all = keeps_all
        self._since_failure: dict[str, list[Event]] = {}  # by session, while a failure is open
        self.start_session()

    def start_session(self) -> None:
        """Forget the last session's state. A session's subagents share it."""
        self._work = Work()
        self._checkouts: Checkouts | None = None
        self._ran: list[str] = []  # the `_programs_run_by` each call since the latest edit
        self._causes: dict[str, Step] = {}  # the step that last made each rule's `then` due

    def add_step(self, step: Step) -> None:
        if step.is_read:
            return
        outcome = step.result.status
        if not step.is_repeat:
            outcome = self._add_call(step) if step.command else self._add_edit(step)
        self._apply_rules(step, outcome)
        if self._keeps_all and step.command and (programs := _programs_run_by(_shell_call(step))):
            self._ran.append(programs if outcome == WORKED else f"({outcome}) {programs}")

    def end_turn(self, end: TurnEnd) -> None:
        """Count a break for each `then` that is left undone, unless the user cut the turn short."""
        work = self._work
        for key in work.remind():
            step = self._causes.pop(key, None)  # None if `always` has kept it from an earlier turn
            if step and not (end.is_interrupted or step.is_repeat):
                self.scores[key].reminders += 1
                owed = work.owed(key, self._rules[key]["then"])
                self._add_break(key, step, [f"`{glob}` did not follow" for glob in owed], True)
        work.end_turn()
        work.start_turn()

    def _add_call(self, step: Step) -> str:
        """Count a shell call, its failure and the gotchas for its output. Returns its outcome."""
        call = _shell_call(step)
        self.calls += 1
        outcome = WORKED if call.has_worked else UNFINISHED
        if call.has_failed:
            outcome = FAILED
            self.failures += 1
            self.hidden_failures += step.result.status != FAILED
        for gotcha in self._finder.gotchas_for(call):
            if step.context.first_time(f"offer {gotcha.path}"):
                self.scores[gotcha.path].offers += 1
        self._track_fix(step.context.session, call)
        return outcome

    def _add_edit(self, step: Step) -> str:
        """While a failure is open, note an edit, which may be its fix. Returns its outcome."""
        self._ran.clear()
        events = self._since_failure.get(step.context.session)
        if events and step.result.status == WORKED and events[-1].kind != CHANGED:
            events.append(Event(time=0, kind=CHANGED, subject=step.edits[0].file))
        return step.result.status

    def _apply_rules(self, step: Step, outcome: str) -> None:
        """Do what the hooks would before and after a call."""
        checkouts = self._checkouts = self._checkouts or self._checkouts_of(step)
        cwd = step.cwd or checkouts.project
        if step.branch is not None and self._tracks_branch:
            checkouts.branches[checkouts.top_of(os.path.normpath(cwd))] = step.branch
        only_reads = bool(step.command) and not _shell_call(step).non_readers
        near = self._index.near(step.action, step.edits, only_reads)
        changes_work = near.may_change(self._work)
        is_about_branch = self._tracks_branch and _ABOUT_BRANCH.search(step.command)
        adds_worktree = "worktree add" in step.command and outcome != UNFINISHED
        if not (near.rules or changes_work or is_about_branch or adds_worktree):
            return
        call = ToolCall(
            step.action, cwd, checkouts, is_powershell=step.is_powershell, edits=step.edits
        )
        if adds_worktree:
            worktrees = call.effects.added_worktrees()
            checkouts.worktrees += worktrees
            checkouts.branches |= worktrees
        if is_about_branch and step.branch is None:
            _correct_branch(call, step.result.output)
        for key, rule in near.rules.items():
            if can_stop(rule) and not step.is_repeat:
                self._count_stop(key, call, step, outcome)
        result = step.result if step.has_result else Result("", UNKNOWN)
        if changes_work:
            call.record(self._work, near, result, now=0)
        for key, rule in near.rules.items():
            if rule["then"] and call.add_duty(self._work, key, rule, result):
                self._causes[key] = step
        if is_about_branch and result.status != UNFINISHED:
            for top, branch in call.effects.switches().items():
                checkouts.branches[top] = "" if result.status == FAILED else branch

    def _checkouts_of(self, step: Step) -> Checkouts:
        start = os.path.normpath(step.context.start or self._here.project)
        top = checkout_root(start) if os.path.isabs(start) and os.path.isdir(start) else None
        return Checkouts(top or start, self._here.memory)

    def _count_stop(self, key: str, call: ToolCall, step: Step, outcome: str) -> None:
        """Count a break if the rule fires, and a stop if it has `always` or is not yet shown."""
        rule = self._rules[key]
        evidence = call.why_stopped(rule, self._work)
        if evidence is None:
            return
        occasion = stop_occasion(key, rule, self._work)
        is_stopped = rule["always"] or step.context.first_time(f"stop {occasion}")
        if is_stopped:
            self.scores[key].stops[outcome] += 1
        self._add_break(key, step, evidence, is_stopped)

    def _add_break(self, key: str, step: Step, evidence: list[str], is_told: bool) -> None:
        score = self.scores[key]
        score.matches += 1
        score.sessions.add(step.context.session)
        is_example = is_told and len(score.breaks) < MAX_EXAMPLES
        is_example = is_example and all(other.action != step.action for other in score.breaks)
        if self._keeps_all or is_example:
            rule = self._rules[key]
            ran = self._ran[-_MAX_RAN:] if rule["needs"] or rule["then"] else []
            written = [line for edit in step.edits for line in edit.new.split("\n")]
            added = [line for line in written if any(text in line for text in rule["adds"])]
            evidence = evidence + [f"in the line: {line.strip()}" for line in added[:1]]
            place = (step.context.session, step.id, step.time)
            score.breaks.append(Break(*place, step.action, evidence, is_told, ran))

    def _track_fix(self, session: str, call: ShellCall) -> None:
        """Record the call's event as the hook would, and tally the fix if it completes one."""
        if call.has_failed and not may_have_fix(call.output.cause):
            self._since_failure.pop(session, None)  # which spares masking the calls that follow
            return
        events = self._since_failure.get(session, [])
        traced = event_for(call, events)
        if not traced:
            return
        event = Event(0, *traced)
        if event.kind == FAILED:
            self._since_failure[session] = [event]
            return
        events.append(event)
        if event.kind == FIXED:
            del self._since_failure[session]
            if fix := fix_of(events):
                self.fixes.add(session, [fix])


def _shell_call(step: Step) -> ShellCall:
    return shell_call_of(step.command, step.result, step.is_powershell)


def _programs_run_by(call: ShellCall) -> str:
    """A call's commands that may be checks, without their variables and wrappers."""
    commands = [command for command in call.non_readers if command.program not in ("git", "gh")]
    return "; ".join(" ".join(each.typed_words[each.program_index :]) for each in commands)


def _correct_branch(call: ToolCall, output: str) -> None:
    """Take the branch from git's own output, where the host gives it only at a session's start.

    The user may have switched branches between two turns.
    """
    tops = call.effects.tops_of({"git commit", "git status"})
    shown = re.search(_SHOWN_BRANCH, output) if len(tops) == 1 else None
    if shown and not call.effects.switches() and (top := tops.pop()) in call.checkouts.branches:
        call.checkouts.branches[top] = shown[shown.lastindex or 0]
