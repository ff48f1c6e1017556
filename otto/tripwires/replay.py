"""Running the steps of past sessions through what the hook does, and counting what it would say."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from otto.tripwires import rules as tripwires
from otto.tripwires.events import CHANGED, FIXED, Event
from otto.tripwires.failures import ShellCall
from otto.tripwires.fixes import event_for, fix_of
from otto.tripwires.proposals import FixTally
from otto.tripwires.redaction import safe_line
from otto.tripwires.result import FAILED, UNFINISHED, WORKED
from otto.tripwires.symptoms import SymptomFinder
from otto.tripwires.transcript_formats import Step

if TYPE_CHECKING:
    from otto.tripwires.rules import Rule

_MAX_EXAMPLES = 3


class Score:
    """What one gotcha would have done."""

    def __init__(self) -> None:
        self.matches = 0
        self.stops: Counter[str] = Counter()  # by what the call went on to do: FAILED, WORKED, ...
        self.offers = 0
        self.examples: list[str] = []


class Replayer:
    """`rules` and `scores` are by the path of their gotcha."""

    def __init__(self, rules: dict[str, Rule], finder: SymptomFinder) -> None:
        self.scores: defaultdict[str, Score] = defaultdict(Score)
        self.mends = FixTally()
        self.calls = 0
        self.failures = 0
        self.hidden_failures = 0  # that only their output showed
        self._rules = rules
        self._finder = finder
        self._since_failure: dict[str, list[Event]] = {}  # by session, while a failure is open

    def take(self, step: Step) -> None:
        if step.command:
            self._take_call(step)
        else:
            self._take_edit(step)

    def _take_call(self, step: Step) -> None:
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
        self._trace(step.context.session, call)

    def _take_edit(self, step: Step) -> None:
        self._count_stops(step, [*map(tripwires.edit_action, step.files)], step.result.status)
        events = self._since_failure.get(step.context.session)
        if events and step.result.status == WORKED and events[-1].kind != CHANGED:
            events.append(Event(0, CHANGED, step.files[0]))

    def _count_stops(self, step: Step, actions: list[str], outcome: str) -> None:
        nearby = tripwires.nearby(self._rules, actions)
        for key in tripwires.fired(nearby, actions, step.is_powershell):
            score = self.scores[key]
            score.matches += 1
            if nearby[key]["always"] or step.context.first_time(f"stop {key}"):
                score.stops[outcome] += 1
                if len(score.examples) < _MAX_EXAMPLES:
                    score.examples = [*dict.fromkeys([*score.examples, safe_line(actions[0])])]

    def _trace(self, session: str, call: ShellCall) -> None:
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
            if mend := fix_of(events):
                self.mends.add(session, [mend])
