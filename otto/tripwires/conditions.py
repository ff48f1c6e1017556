"""Whether a tool call breaks a rule: its `match`, under `branch`, `adds`, `needs` and `then`.

The hooks, `trip` and `replay` all decide here. Whatever is not known keeps a rule quiet.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from otto.graph.files import relative
from otto.text.globs import fits_branch
from otto.tripwires.action import Action
from otto.tripwires.checkouts import Checkouts
from otto.tripwires.effects import Effects
from otto.tripwires.patterns import Glob, globs_of
from otto.tripwires.result import FAILED, UNFINISHED, Result
from otto.tripwires.shell_command import Guards, ShellCommand, is_checked
from otto.tripwires.tool_input import Edit
from otto.tripwires.work import Work

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from otto.tripwires.rules import Nearby, Rule

_MAX_HITS = 5  # of a line, that are checked for open needs, besides its last. Each may run git.


class ToolCall:
    """A command line, or the `edit_action` of a file tool's `edits`, parsed once for many rules.

    If `only` is given, the line's other commands cannot match.
    """

    def __init__(
        self,
        line: str,
        cwd: str,
        checkouts: Checkouts,
        *,
        is_powershell: bool = False,
        edits: Sequence[Edit] = (),
        only: Sequence[ShellCommand] | None = None,
    ) -> None:
        self.action = Action(line, is_powershell, only)
        self.checkouts = checkouts
        self._commands = tuple(self.action.parts)
        self._line = line
        self._is_powershell = is_powershell
        self._is_file_tool = bool(edits)
        self.effects = Effects(self._commands, cwd, checkouts, edits)
        self._hits_by_globs: dict[tuple[str, ...], list[tuple[ShellCommand, str]]] = {}

    def why_stopped(self, rule: Rule, work: Work) -> list[str] | None:
        """The evidence for each of a rule's conditions, if it stops the call. Otherwise None."""
        if not rule["needs"]:
            return next((evidence for _, _, evidence in self._hits(rule)), None)
        hits = list(self._hits(rule))
        for command, place, evidence in hits[:_MAX_HITS] + hits[_MAX_HITS:][-1:]:
            if open_needs := self._open_needs(rule, command, place, work):
                return evidence + open_needs
        return None

    def left_to_run(self, rule: Rule, result: Result | None = None) -> list[str]:
        """The globs of a rule's `then` that the call makes due, and does not go on to run.

        Given the call's `result`, a command that did not succeed makes nothing due.
        """
        hits = [command for command, _, _ in self._hits(rule)] if rule["then"] else []
        hits = [hit for hit in hits if not result or self._has_succeeded(hit, result)]
        if not hits:
            return []
        later = self._commands[max(self.effects.positions[hit] for hit in hits) :]
        return [glob for glob in rule["then"] if not self._discharges(glob, later)]

    def record(self, work: Work, near: Nearby, result: Result, now: float) -> None:
        """Add what the finished call did to `work`: its edits, and its runs of needs and duties."""
        for glob in near.followers if work.duties else ():
            if self._discharges(glob, self._commands):
                work.discharge(glob)
        if result.status == UNFINISHED or (self._is_file_tool and result.status == FAILED):
            return
        for command in self._commands:
            for edit in self.effects.edits_by(command) if near.may_edit else ():
                if project := self.checkouts.project_at(edit.file):
                    work.add_edit(project, edit.file, edit.is_removal)
            if command.name == "git stash":
                work.disregard_times(self.effects.project_of_run(command), now)
            for need in near.needs:
                if self._runs(need, [command]) and self._has_succeeded(command, result):
                    work.add_success(self.effects.project_of_run(command), need, now)

    def add_duty(self, work: Work, key: str, rule: Rule, result: Result) -> bool:
        """Add to `work` what a rule's `then` asks for after the finished call. False if nothing."""
        if globs := self.left_to_run(rule, result):
            work.add_duty(key, globs, rule["always"])
        return bool(globs)

    def _has_succeeded(self, command: ShellCommand, result: Result) -> bool:
        if self._is_file_tool:
            return result.status not in (FAILED, UNFINISHED)
        from otto.tripwires.failures import shell_call_of  # slow to import, and not for an edit

        return shell_call_of(self._line, result, self._is_powershell).has_succeeded(command)

    def _hits(self, rule: Rule) -> Iterator[tuple[ShellCommand, str, list[str]]]:
        """Each command that fits `match`, `branch` and `adds`, where it acts, and the evidence."""
        is_about_project = rule["needs"] or rule["then"] or rule["adds"]
        for command, word in self._glob_hits(rule):
            if not (is_about_project or rule["branch"]):
                yield command, "", []
                continue
            # A command that fits by a file which it only runs acts on its working folder.
            is_edit = bool(word) and (self.action.is_path or word not in command.executed_files())
            if word and not is_edit and rule["then"] and _fits_only_by_suffix(word, rule["match"]):
                continue  # "test after changing *.py" does not mean after `python a.py`
            file = self.effects.path_of(word, command) if is_edit else ""
            place = file if is_edit else self.effects.folders[command]
            if not place or (is_about_project and not self.checkouts.project_at(place)):
                continue
            evidence = []
            if rule["branch"]:
                branch = self.effects.branch_at(command, place, is_edit)
                if not fits_branch(branch, rule["branch"]):
                    continue
                evidence.append(f"the branch is {branch}")
            if rule["adds"]:
                text = self._added_text(rule["adds"], command, file)
                if not text:
                    continue
                evidence.append(f"it adds `{text}`")
            yield command, place, evidence

    def _glob_hits(self, rule: Rule) -> list[tuple[ShellCommand, str]]:
        """The `Action.hits` of a rule's `match` and `unless`, which several rules may share.

        With `needs`, a glob such as `*.md` is about edits: it excuses no `gh pr create -F body.md`.
        """
        key = (*rule["match"], "needs" if rule["needs"] else "", *rule["unless"])
        if key not in self._hits_by_globs:
            exempt = _exempt_files(rule)
            unless = [glob for glob in globs_of(rule["unless"]) if glob not in exempt]
            hits = self.action.hits(globs_of(rule["match"]), unless)
            self._hits_by_globs[key] = [hit for hit in hits if not _fits_any(exempt, hit[1])]
        return self._hits_by_globs[key]

    def _added_text(self, texts: list[str], command: ShellCommand, file: str) -> str:
        """The first text that a file has more often after a command than before, or "".

        With no `file`, any that the command edits will do.
        """
        for text in texts:
            added: Counter[str] = Counter()  # by file
            for edit in self.effects.edits_by(command):
                if file in ("", edit.file) and self.checkouts.project_at(edit.file):
                    old = self.checkouts.text_before(edit.file) if edit.old is None else edit.old
                    added[edit.file] += _count(text, edit.new) - _count(text, old)
            if any(count > 0 for count in added.values()):
                return text
        return ""

    def _open_needs(self, rule: Rule, command: ShellCommand, place: str, work: Work) -> list[str]:
        """A sentence for each need that is open when a command starts."""
        if any(self._runs(need, [command]) for need in rule["needs"]):
            return []  # to stop a need would leave no way to meet it
        project = self.checkouts.project_at(place)
        whys = {need: self._why_open(need, rule, command, project, work) for need in rule["needs"]}
        return [f"`{need}` {why}" for need, why in whys.items() if why]

    def _why_open(
        self, need: str, rule: Rule, command: ShellCommand, project: str, work: Work
    ) -> str:
        """Why a need is open when a command starts, or "" if it is met."""
        earlier = () if self._is_file_tool else self._commands[: self._commands.index(command)]
        runs = [
            run for run in self._runs(need, earlier) if self.effects.project_of_run(run) == project
        ]
        chains = Guards(self._commands)
        guards = [run for run in runs if chains.guards(run, command) or is_checked(run)]
        exempt = _exempt_files(rule)
        success = work.success_of(project, need)
        edited: dict[str, bool]
        if guards:
            edited, since = {}, None
            earlier = earlier[earlier.index(guards[-1]) + 1 :]
        elif success:
            edited, since = work.edited_since(project, success["version"]), success["time"]
        else:
            edited, since = work.edited_since(project, 0), 0
        # Where the session has edited files, and all are exempt, there is nothing to check.
        file = ""
        if guards or success or (exempt and edited):
            edited |= self.effects.files_edited(earlier, project)
            changed = self.checkouts.changed_files(project, edited, since)
            paths = (relative(path, project) for path in changed)
            file = next((path for path in paths if not _fits_any(exempt, path)), "")
            if not file:
                return ""
        if runs and not guards:
            return "is in this line, but not before `&&`, so the line would go on if it failed"
        if guards or success:
            return f"has not succeeded since {file} changed"
        return "has not succeeded in this session"

    def _discharges(self, glob: str, commands: Sequence[ShellCommand]) -> bool:
        """Whether the commands run what a glob of `then` names, and not for another repository."""
        runs = self._runs(glob, commands)
        return any(not self.effects.acts_on_other_repository(run) for run in runs)

    def _runs(self, glob: str, commands: Sequence[ShellCommand]) -> list[ShellCommand]:
        """Those of `commands` that run what a glob of `needs` or `then` names."""
        globs = () if self._is_file_tool else globs_of([glob])
        return [command for command in commands if self.action.parts[command].runs(globs)]


def _exempt_files(rule: Rule) -> list[Glob]:
    """The `unless` globs that name files whose edits make no need due: `*.md`, or `docs/*`."""
    globs = globs_of(rule["unless"]) if rule["needs"] else []
    return [glob for glob in globs if glob.is_for_files or re.fullmatch(r"\S*/\*+", glob.text)]


def _fits_any(globs: list[Glob], file: str) -> bool:
    return bool(file) and any(glob.fits_file(file) for glob in globs)


def _fits_only_by_suffix(file: str, match: list[str]) -> bool:
    """Whether each glob that fits a file is for a kind of file, as `src/*.py` is."""
    fitting = [glob for glob in globs_of(match) if glob.fits_file(file)]
    return all(re.search(r"\*\.\w+$", glob.text) for glob in fitting)


def _count(text: str, content: str) -> int:
    """How often a text is in a file's content, whichever line ends that has."""
    return content.replace("\r\n", "\n").count(text)
