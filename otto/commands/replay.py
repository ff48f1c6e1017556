"""`otto replay`: what the gotchas and the notes would have done in past sessions."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otto.commands.common.command import Command, argument, as_list, repeated, switch
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.checkout import checkout_root
from otto.graph.files import portable, upward
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.recall.note_tally import NoteTally
from otto.text.display import counted, listed, printable, shorten
from otto.tripwires.proposals import Recurring
from otto.tripwires.replay import Replayer, Score
from otto.tripwires.result import FAILED, WORKED
from otto.tripwires.rules import rule_of, rules_of
from otto.tripwires.symptoms import SymptomFinder
from otto.tripwires.transcripts import Transcripts, transcripts_at, transcripts_of

_TRIAL_KEY = "--match"  # takes the place of a gotcha's path, for the rule that the flags describe
_MAX_EXAMPLE_LENGTH = 110


class GotchaScore(NamedTuple):
    """What a gotcha would have done in past sessions.

    `matches` counts the calls that its globs match, and `stops` those that it would have stopped.
    Of the stopped calls, `failed` went on to fail and `succeeded` to work; the rest are unknown.
    `offers` counts the times that it would have been shown for a call's output.
    """

    name: str
    stops: int
    failed: int
    succeeded: int
    matches: int
    offers: int
    examples: list[str]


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
) -> Replay:
    """Replay past sessions, and count what each gotcha would have stopped.

    With `match`, those globs are tried instead of the gotchas, and no graph is needed. `paths` are
    transcripts or folders of them; by default, those of the current project.
    """
    match, unless = as_list(match), as_list(unless)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if (unless or always) and not match:
        raise OttoError("--unless and --always need a glob to act on", "give --match too")
    graph = memory.loader.graph_if_any()
    files = _transcript_files([os.fspath(path) for path in given], graph)
    transcripts = Transcripts(files, memory.progress)
    if match:
        rules = {_TRIAL_KEY: rule_of(match, unless, always)}
        names = {_TRIAL_KEY: printable(", ".join(match))}
    else:
        gotchas = graph.active_gotchas if graph else []
        rules = rules_of(gotchas)
        names = {gotcha.path: gotcha.name for gotcha in gotchas}

    replayer = Replayer(rules, SymptomFinder.of(None if match else graph))
    notes = (
        NoteTally(GraphSet(graph, memory.loader.personal(graph))) if graph and not match else None
    )
    for step in transcripts.steps():
        replayer.add_step(step)
        if notes:
            notes.add_step(step)

    scores = [_score(name, replayer.scores[key]) for key, name in names.items()]
    return Replay(
        sessions=len(transcripts.sessions),
        calls=replayer.calls,
        gotchas=sorted(scores, key=lambda score: (-score.stops, -score.offers, score.name)),
        recurring=list(replayer.fixes.recurring(graph).values()),
        failures=replayer.failures,
        hidden_failures=replayer.hidden_failures,
        notes=notes.count if notes else 0,
        note_tokens=notes.tokens if notes else 0,
        unread_lines=transcripts.unread_lines,
        unread_files=len(transcripts.unread_files),
        notices=list(_unread_notices(transcripts)),
    )


def _transcript_files(paths: Sequence[str], graph: Graph | None) -> list[str]:
    """The transcripts at `paths`, or with no paths the project's. It is an error to find none."""
    if paths:
        files = transcripts_at(paths)
        cause = f"there is no .jsonl file in {listed([*map(portable, paths)], 3)}"
    else:
        project = _project_folder(graph)
        files = transcripts_of(project)
        cause = f"neither Claude Code nor Codex has a session in {printable(portable(project))}"
    if not files:
        raise OttoError(cause, "name transcripts, or a folder of them: `otto replay PATH...`")
    return files


def _project_folder(graph: Graph | None) -> str:
    """The nearest folder from `.` upward that is the git root or the graph's parent, else `.`."""
    here = os.path.realpath(".")
    candidates = (checkout_root(here), os.path.dirname(graph.root) if graph else None)
    return next((folder for folder in upward(here) if folder in candidates), here)


def _score(name: str, score: Score) -> GotchaScore:
    return GotchaScore(
        name,
        stops=score.stops.total(),  # a counter of the stopped calls, by their outcome
        failed=score.stops[FAILED],
        succeeded=score.stops[WORKED],
        matches=score.matches,
        offers=score.offers,
        examples=score.examples,
    )


def _unread_notices(transcripts: Transcripts) -> Iterator[str]:
    if lines := transcripts.unread_lines:
        yield f"skipped {counted(lines, 'line')}: incomplete, over 8 MiB, or of an unknown kind"
    if files := transcripts.unread_files:
        names = listed([portable(os.path.basename(file)) for file in files], 3)
        cause = "compressed, unreadable, or not from Claude Code or Codex"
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
        if gotcha.stops or gotcha.offers:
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
    if gotcha.stops:
        yield f"  would have stopped {counted(gotcha.stops, 'call')}"
        if gotcha.matches > gotcha.stops:
            yield f" of the {gotcha.matches:,} that it fits"
        yield f": {gotcha.failed:,} went on to fail, {gotcha.succeeded:,} to succeed\n"
    for example in gotcha.examples:
        yield f"    {shorten(example, _MAX_EXAMPLE_LENGTH)}\n"
    if gotcha.offers:
        yield f"  would have been offered for an output {counted(gotcha.offers, 'time')}\n"


COMMAND = Command(
    name="replay",
    run=run,
    summary="show what the recorded mistakes would have stopped in past sessions",
    details="""\
Reads the transcripts of Claude Code and Codex, and tries each gotcha (a note on a mistake
and its fix) on the calls in them. Also counts the notes that would have come with files,
and proposes a gotcha for each failure that recurs. Changes nothing.""",
    examples=("otto replay", 'otto replay --match "uv run *" --unless "*--frozen*"'),
    arguments=(
        argument(
            "paths",
            "transcripts, or folders of them; by default this project's",
            nargs="*",
            metavar="PATH",
            type=str,
        ),
        repeated("--match", "try this glob, in place of the gotchas", "GLOB"),
        repeated("--unless", "with --match: let a command through if it also fits this", "GLOB"),
        switch("--always", "with --match: stop every time, and not only the first time"),
    ),
    formats={"text": _format_text},
)
