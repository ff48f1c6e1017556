"""Replaying past sessions through the hooks' logic, to count what each gotcha would have done."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from otto.tripwires.events import CHANGED, FIXED, Event
from otto.tripwires.failures import ShellCall
from otto.tripwires.fixes import event_for, fix_of
from otto.tripwires.proposals import FixTally
from otto.tripwires.redaction import safe_line
from otto.tripwires.result import FAILED, UNFINISHED, WORKED
from otto.tripwires.rules import edit_action, fired, nearby
from otto.tripwires.symptoms import SymptomFinder
from otto.tripwires.transcript_formats import Step

if TYPE_CHECKING:
    from otto.tripwires.rules import Rule

_MAX_EXAMPLES = 3


class Score:
    """How often one gotcha would have matched a call, stopped it, or been offered after it."""

    def __init__(self) -> None:
        self.matches = 0
        self.stops: Counter[str] = Counter()  # by the call's real outcome: FAILED, WORKED, ...
        self.offers = 0
        self.examples: list[str] = []


class Replayer:
    """Totals over past shell calls and edits (steps). `rules` and `scores` are by gotcha path."""

    def __init__(self, rules: dict[str, Rule], finder: SymptomFinder) -> None:
        self.scores: defaultdict[str, Score] = defaultdict(Score)
        self.fixes = FixTally()
        self.calls = 0
        self.failures = 0
        self.hidden_failures = 0  # shown by the output, but not by the exit code
        self._rules = rules
        self._finder = finder
        self._since_failure: dict[str, list[Event]] = {}  # by session, while a failure is open

    def add_step(self, step: Step) -> None:
        if step.command:
            self._add_call(step)
        elif not step.is_read:
            self._add_edit(step)

    def _add_call(self, step: Step) -> None:
        call = ShellCall(step.command, step.result, step.is_powershell)
        self.calls += 1
        outcome = WORKED if call.has_worked else UNFINISHED
        if call.has_failed:
            outcome = FAILED
            self.failures += 1
            self.hidden_failures += step.result.status != FAILED
        self._count_stops(step, [step.command], outcome)
        for gotcha in self._finder.gotchas_for(call):
            if step.context.first_time(f"offer {gotcha.path}"):
                self.scores[gotcha.path].offers += 1
        self._track_fix(step.context.session, call)

    def _add_edit(self, step: Step) -> None:
        """Count an edit's stops. While a failure is open, note the edit, which may be its fix."""
        self._count_stops(step, [*map(edit_action, step.files)], step.result.status)
        events = self._since_failure.get(step.context.session)
        if events and step.result.status == WORKED and events[-1].kind != CHANGED:
            events.append(Event(time=0, kind=CHANGED, subject=step.files[0]))

    def _count_stops(self, step: Step, actions: list[str], outcome: str) -> None:
        """Count each gotcha that matches, and a stop too if it has `always` or is not yet shown."""
        candidates = nearby(self._rules, actions)
        for key in fired(candidates, actions, step.is_powershell):
            score = self.scores[key]
            score.matches += 1
            if candidates[key]["always"] or step.context.first_time(f"stop {key}"):
                score.stops[outcome] += 1
                if len(score.examples) < _MAX_EXAMPLES:
                    example = safe_line(actions[0])
                    if example not in score.examples:
                        score.examples.append(example)

    def _track_fix(self, session: str, call: ShellCall) -> None:
        """Record the call's event as the hook would, and tally the fix if it completes one."""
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
