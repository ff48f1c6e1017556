"""`otto replay`: what the gotchas and the notes would have done in past sessions."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otto.commands.common.command import Command, argument, repeated, switch
from otto.commands.common.memory import Memory
from otto.commands.common.rule_options import RULE_OPTIONS, rule_lists
from otto.errors import OttoError
from otto.graph.checkout import checkout_root
from otto.graph.files import portable, upward
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.recall.note_tally import NoteTally
from otto.text.display import counted, listed, printable, shorten
from otto.tripwires.checkouts import DiskCheckouts
from otto.tripwires.dead_keys import dead_keys
from otto.tripwires.proposals import Recurring
from otto.tripwires.redaction import safe_line
from otto.tripwires.replay import MAX_EXAMPLES, Break, Replayer, Score
from otto.tripwires.result import FAILED, WORKED
from otto.tripwires.rules import rule_of, rules_of
from otto.tripwires.symptoms import SymptomFinder
from otto.tripwires.transcript_formats import TurnEnd
from otto.tripwires.transcripts import Transcripts, transcripts_at, transcripts_of

_TRIAL_KEY = "--match"  # takes the place of a gotcha's path, for the rule that the flags describe
_MAX_EXAMPLE_LENGTH = 110


class GotchaScore(NamedTuple):
    """What a gotcha would have done in past sessions.

    `matches` counts the times that its rule was broken, in so many `sessions`: the calls that meet
    its globs and conditions, and the turns that left its `then` undone. `stops` counts the calls
    that it would have stopped, and `reminders` those turns. Of the stopped calls, `failed` went on
    to fail and `succeeded` to work; the rest are unknown. `offers` counts the times that it would
    have been shown for a call's output. `breaks` lists the matches, if that was asked for.
    """

    name: str
    stops: int
    failed: int
    succeeded: int
    matches: int
    offers: int
    examples: list[str]
    sessions: int
    reminders: int
    breaks: list[Break]


class Replay(NamedTuple):
    """A replay's totals. `hidden_failures` are the `failures` seen only in a call's output.

    `notes` counts the times that a note would have come with a file, and `note_tokens` their cost.
    """

    sessions: int
    calls: int
    gotchas: list[GotchaScore]
    recurring: list[Recurring]
    failures: int
    hidden_failures: int
    notes: int
    note_tokens: int
    unread_lines: int
    unread_files: int
    notices: list[str]


def run(
    memory: Memory,
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    *,
    match: str | Sequence[str] = (),
    unless: str | Sequence[str] = (),
    always: bool = False,
    branch: str | Sequence[str] = (),
    needs: str | Sequence[str] = (),
    then: str | Sequence[str] = (),
    adds: str | Sequence[str] = (),
    each: bool = False,
) -> Replay:
    """Replay past sessions, and count what each gotcha would have stopped.

    With `match`, the rule that it and the other keys make is tried instead of the gotchas, and no
    graph is needed. `paths` are transcripts or folders of them; by default, those of the current
    project. `each` lists every break.
    """
    lists = rule_lists(match=match, unless=unless, branch=branch, needs=needs, then=then, adds=adds)
    is_trial = bool(lists["match"])
    if not is_trial and (always or any(lists.values())):
        flag = next((key for key, texts in lists.items() if texts), "always")
        raise OttoError(f"--{flag} needs a glob to act on", "give --match too")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    graph = memory.loader.graph_if_any()
    project = _project_folder(graph)
    files = _transcript_files([os.fspath(path) for path in given], project)
    transcripts = Transcripts(files, memory.progress)
    if is_trial:
        rules = {_TRIAL_KEY: rule_of(lists, always)}
        names = {_TRIAL_KEY: printable(", ".join(lists["match"]))}
    else:
        gotchas = graph.active_gotchas if graph else []
        rules = rules_of(gotchas)
        names = {gotcha.path: gotcha.name for gotcha in gotchas}

    here = DiskCheckouts(project, graph.root if graph else os.path.join(project, "memory"))
    replayer = Replayer(rules, SymptomFinder.of(None if is_trial else graph), here, each)
    notes = None
    if graph and not is_trial:
        notes = NoteTally(GraphSet(graph, memory.loader.personal(graph)))
    for entries in transcripts.by_session():
        replayer.start_session()
        for entry in entries:
            if isinstance(entry, TurnEnd):
                replayer.end_turn(entry)
                continue
            replayer.add_step(entry)
            if notes and not entry.is_repeat:
                notes.add_step(entry)

    scores = [_score(name, replayer.scores[key], each) for key, name in names.items()]
    return Replay(
        sessions=len(transcripts.sessions),
        calls=replayer.calls,
        gotchas=sorted(
            scores, key=lambda score: (-score.stops, -score.reminders, -score.offers, score.name)
        ),
        recurring=list(replayer.fixes.recurring(graph).values()),
        failures=replayer.failures,
        hidden_failures=replayer.hidden_failures,
        notes=notes.count if notes else 0,
        note_tokens=notes.tokens if notes else 0,
        unread_lines=transcripts.unread_lines,
        unread_files=len(transcripts.unread_files),
        notices=[
            *_unread_notices(transcripts),
            *(f"{message}; {cure}" for _, message, cure in dead_keys(lists, always)),
        ],
    )


def _transcript_files(paths: Sequence[str], project: str) -> list[str]:
    """The transcripts at `paths`, or with no paths the project's. It is an error to find none."""
    if paths:
        files = transcripts_at(paths)
        cause = f"there is no .jsonl file in {listed([*map(portable, paths)], 3)}"
    else:
        files = transcripts_of(project)
        cause = f"no host has kept a session in {printable(portable(project))}"
    if not files:
        raise OttoError(cause, "name transcripts, or a folder of them: `otto replay PATH...`")
    return files


def _project_folder(graph: Graph | None) -> str:
    """The nearest folder from `.` upward that is the git root or the graph's parent, else `.`."""
    here = os.path.realpath(".")
    candidates = (checkout_root(here), os.path.dirname(graph.root) if graph else None)
    return next((folder for folder in upward(here) if folder in candidates), here)


def _score(name: str, score: Score, each: bool) -> GotchaScore:
    breaks = [*map(_masked, score.breaks)]
    examples = dict.fromkeys(found.action for found in breaks if found.told)
    return GotchaScore(
        name,
        stops=score.stops.total(),  # a counter of the stopped calls, by their outcome
        failed=score.stops[FAILED],
        succeeded=score.stops[WORKED],
        matches=score.matches,
        offers=score.offers,
        examples=list(examples)[:MAX_EXAMPLES],
        sessions=len(score.sessions),
        reminders=score.reminders,
        breaks=breaks if each else [],
    )


def _masked(found: Break) -> Break:
    evidence, ran = ([*map(safe_line, lines)] for lines in (found.evidence, found.ran))
    return found._replace(action=safe_line(found.action), evidence=evidence, ran=ran)


def _unread_notices(transcripts: Transcripts) -> Iterator[str]:
    if lines := transcripts.unread_lines:
        yield f"skipped {counted(lines, 'line')}: incomplete, over 8 MiB, or of an unknown kind"
    if files := transcripts.unread_files:
        names = listed([portable(os.path.basename(file)) for file in files], 3)
        cause = "compressed, unreadable, or not from a host that Otto knows"
        yield f"skipped {counted(len(files), 'file')} ({cause}): {names}"


def _format_text(result: Replay, memory: Memory) -> Iterator[str]:
    yield f"{counted(result.sessions, 'session')}, {counted(result.calls, 'shell call')}; "
    yield f"{result.failures:,} failed, {result.hidden_failures:,} of them seen only in output\n"
    if result.notes:
        yield f"{counted(result.notes, 'note')} would have come with the files that were touched, "
        yield f"at {counted(result.note_tokens, 'token')}: "
        yield f"{round(result.note_tokens / result.sessions):,} a session\n"
    never_fired = []
    for gotcha in result.gotchas:
        if gotcha.matches or gotcha.offers:
            yield from _format_gotcha(gotcha)
        else:
            never_fired.append(gotcha.name)
    if never_fired:
        yield f"\nnever fired: {listed(never_fired, len(never_fired))}\n"
    if result.recurring:
        yield "\nfailures that were fixed again and again, and that no gotcha covers:\n"
    for failure in result.recurring:
        yield f"\n{failure.sessions} sessions: {failure.symptom}\n"
        yield f"  failed: {shorten(failure.command, _MAX_EXAMPLE_LENGTH)}\n"
        yield f"  worked: {shorten(failure.fix, _MAX_EXAMPLE_LENGTH)}\n"
        yield f"  {failure.proposal}\n"


def _format_gotcha(gotcha: GotchaScore) -> Iterator[str]:
    yield f"\n{gotcha.name}\n"
    if gotcha.matches:
        yield f"  broken {counted(gotcha.matches, 'time')}, "
        yield f"in {counted(gotcha.sessions, 'session')}\n"
    if gotcha.stops:
        yield f"  would have stopped {counted(gotcha.stops, 'call')}: "
        yield f"{gotcha.failed:,} went on to fail, {gotcha.succeeded:,} to succeed"
        unknown = gotcha.stops - gotcha.failed - gotcha.succeeded
        yield f", and {unknown:,} did not finish\n" if unknown else "\n"
    if gotcha.reminders:
        yield f"  would have reminded the agent at the end of {counted(gotcha.reminders, 'turn')}\n"
    for example in () if gotcha.breaks else gotcha.examples:
        yield f"    {shorten(example, _MAX_EXAMPLE_LENGTH)}\n"
    for found in gotcha.breaks:
        yield f"    {printable(found.time)} in session {printable(found.session)}\n"
        yield f"      {found.action}\n"
        yield from (f"      {sentence}\n" for sentence in found.evidence)
        yield from (f"      it ran: {shorten(line, _MAX_EXAMPLE_LENGTH)}\n" for line in found.ran)
    if gotcha.offers:
        yield f"  would have been offered for an output {counted(gotcha.offers, 'time')}\n"


COMMAND = Command(
    name="replay",
    run=run,
    summary="show what the recorded mistakes would have stopped in past sessions",
    details="""\
Reads the transcripts of Claude Code, Codex, Gemini CLI and Copilot CLI, and tries each gotcha
(a note on a mistake and its fix) on the calls in them. Also counts the notes that would have
come with files, and proposes a gotcha for each failure that recurs. Changes nothing.""",
    examples=(
        "otto replay",
        'otto replay --match "uv run *" --unless "*--frozen*"',
        'otto replay --match "git commit*" --needs "make lint" --each',
    ),
    arguments=(
        argument(
            "paths",
            "transcripts, or folders of them; by default this project's",
            nargs="*",
            metavar="PATH",
            type=str,
        ),
        repeated("--match", "try this glob, in place of the gotchas", "GLOB"),
        *RULE_OPTIONS,
        switch("--each", "list every break of a rule, with its session and its evidence"),
    ),
    formats={"text": _format_text},
)
