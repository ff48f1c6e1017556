"""Whether a tool call breaks a rule: its `match`, under `branch`, `adds`, `needs` and `then`.

The hooks, `trip` and `replay` all decide here. Whatever is not known keeps a rule quiet.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from otto.graph.files import relative
from otto.text.globs import fnmatch_patterns
from otto.tripwires.action import Action
from otto.tripwires.checkouts import Checkouts
from otto.tripwires.effects import branch_after, edits_by, worktree_added
from otto.tripwires.patterns import Glob, globs_of
from otto.tripwires.result import FAILED, UNFINISHED, Result
from otto.tripwires.shell_command import ShellCommand, folders_of, guarded_by, resolve
from otto.tripwires.tool_input import Edit
from otto.tripwires.work import START, Work

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from otto.tripwires.rules import Nearby, Rule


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
        self._cwd = cwd
        self._tool_edits = edits
        self._hits_by_globs: dict[tuple[str, ...], list[tuple[ShellCommand, str]]] = {}

    def why_stopped(self, rule: Rule, work: Work) -> list[str] | None:
        """The evidence for each of a rule's conditions, if it stops the call. Otherwise None."""
        for command, place, evidence in self._hits(rule):
            if not rule["needs"]:
                return evidence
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
        later = self._commands[max(map(self._commands.index, hits)) :]
        return [glob for glob in rule["then"] if not self._runs(glob, later)]

    def record(self, work: Work, near: Nearby, result: Result, now: float) -> None:
        """Add what the finished call did to `work`: its edits, and its runs of needs and duties."""
        for glob in near.followers if work.duties else ():
            if self._runs(glob, self._commands):
                work.discharge(glob)
        if result.status == UNFINISHED or (self._tool_edits and result.status == FAILED):
            return
        for command in self._commands:
            for edit in self._edits_by(command) if near.may_edit else ():
                if project := self.checkouts.project_at(edit.file):
                    work.add_edit(project, edit.file)
            for need in near.needs:
                if self._runs(need, [command]) and self._has_succeeded(command, result):
                    work.add_success(self._project_of_run(command), need, now)

    def add_duty(self, work: Work, key: str, rule: Rule, result: Result) -> bool:
        """Add to `work` what a rule's `then` asks for after the finished call. False if nothing."""
        if globs := self.left_to_run(rule, result):
            work.add_duty(key, globs, rule["always"])
        return bool(globs)

    def _has_succeeded(self, command: ShellCommand, result: Result) -> bool:
        if self._tool_edits:
            return result.status not in (FAILED, UNFINISHED)
        from otto.tripwires.failures import shell_call_of  # slow to import, and not for an edit

        return shell_call_of(self._line, result, self._is_powershell).has_succeeded(command)

    def switches(self, before: ShellCommand | None = None) -> dict[str, str]:
        """The branch that the line switches each checkout to, or "" where that is not known."""
        branches = {}
        for command in self._commands:
            if command is before:
                break
            branch = branch_after(command)
            if branch is not None and (folder := self._folders[command]):
                is_file = branch and command.name == "git checkout"
                if not (is_file and os.path.isfile(os.path.join(folder, branch))):
                    branches[self.checkouts.top_of(folder)] = branch
        return branches

    def added_worktrees(self) -> dict[str, str]:
        """The branch of each worktree of the project that the line adds, by its folder."""
        worktrees = {}
        for command in self._commands:
            added = worktree_added(command)
            if added and self.checkouts.project_at(folder := self._folders[command]):
                worktrees[self._known_path(resolve(added[0], folder))] = added[1]
        return {folder: branch for folder, branch in worktrees.items() if folder}

    def tops_of(self, names: set[str]) -> set[str]:
        """The checkouts that the commands with these names, such as `git commit`, act on."""
        folders = [self._folders[command] for command in self._commands if command.name in names]
        return {self.checkouts.top_of(folder) for folder in folders}

    def _hits(self, rule: Rule) -> Iterator[tuple[ShellCommand, str, list[str]]]:
        """Each command that fits `match`, `branch` and `adds`, where it acts, and the evidence."""
        is_about_project = rule["needs"] or rule["then"] or rule["adds"]
        for command, word in self._glob_hits(rule):
            if not (is_about_project or rule["branch"]):
                yield command, "", []
                continue
            # A command that fits by a file which it only runs acts on its working folder.
            is_edit = bool(word) and (self.action.is_path or word not in command.executed_files())
            file = self._path_of(word, command) if is_edit else ""
            place = file if is_edit else self._folders[command]
            if not place or (is_about_project and not self.checkouts.project_at(place)):
                continue
            evidence = []
            if rule["branch"]:
                branch = self._branch_at(command, place, is_edit)
                if not _fits_branch(branch, rule["branch"]):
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

    def _branch_at(self, command: ShellCommand, place: str, is_file: bool) -> str:
        """The branch of the checkout at `place` when a command starts. Empty if not known."""
        top = self.checkouts.top_of_file(place) if is_file else self.checkouts.top_of(place)
        if not top:
            return ""
        if top in (switched := self.switches(before=command)):
            return switched[top]
        if self.checkouts.has_run and top in self.switches():  # the disk shows a later branch
            return ""
        return self.checkouts.branch_of(top)

    def _added_text(self, texts: list[str], command: ShellCommand, file: str) -> str:
        """The first text that a file has more often after a command than before, or "".

        With no `file`, any that the command edits will do.
        """
        for text in texts:
            added: Counter[str] = Counter()  # by file
            for edit in self._edits_by(command):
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
        earlier = () if self._tool_edits else self._commands[: self._commands.index(command)]
        runs = [run for run in self._runs(need, earlier) if self._project_of_run(run) == project]
        guards = [run for run in runs if command in guarded_by(run, self._commands)]
        exempt = _exempt_files(rule)
        success = work.success_of(project, need)
        # A session that has edited only exempt files has nothing to check.
        baseline = success or (work.success_of(project, START) if exempt else None)
        if guards:
            edited = self._files_edited(earlier[earlier.index(guards[-1]) + 1 :], project)
            changed = self.checkouts.changed_files(project, edited, since=None)
        elif baseline:
            edited = baseline["edited"] + self._files_edited(earlier, project)
            changed = self.checkouts.changed_files(project, edited, baseline["time"])
        else:
            changed = iter([project])
        paths = (relative(file, project) for file in changed)
        file = next((path for path in paths if not _fits_any(exempt, path)), "")
        if not file:
            return ""
        if runs and not guards:
            return "is in this line, but not before `&&`, so the line would go on if it failed"
        if guards or success:
            return f"has not succeeded since {file} changed"
        return "has not succeeded in this session"

    def _files_edited(self, commands: Sequence[ShellCommand], project: str) -> list[str]:
        files = [edit.file for command in commands for edit in self._edits_by(command)]
        return [file for file in files if self.checkouts.project_at(file) == project]

    def _runs(self, glob: str, commands: Sequence[ShellCommand]) -> list[ShellCommand]:
        """Those of `commands` that run what a glob of `needs` or `then` names."""
        globs = () if self._tool_edits else globs_of([glob])
        return [command for command in commands if self.action.parts[command].runs(globs)]

    def _project_of_run(self, command: ShellCommand) -> str:
        """The checkout in which a need ran. In an unknown folder, it is taken to be the agent's."""
        folder = self._folders[command] or self.checkouts.real_path(self._cwd)
        return self.checkouts.project_at(folder)

    def _edits_by(self, command: ShellCommand) -> list[Edit]:
        """A command's edits, with real paths, less those whose file is not known."""
        if self._tool_edits:
            edits = [edit for edit in self._tool_edits if edit.file in command.arguments]
        else:
            edits = edits_by(command)
        edits = [Edit(self._path_of(edit.file, command), edit.old, edit.new) for edit in edits]
        return [edit for edit in edits if edit.file]

    def _path_of(self, word: str, command: ShellCommand) -> str:
        """The real path of a file that a command names. Empty if it is not known."""
        if self._tool_edits:  # no shell reads the name, so a `$` is only a character
            return self.checkouts.real_path(os.path.join(self._cwd, word))
        return self._known_path(resolve(word, self._folders[command] or "$UNKNOWN"))

    @cached_property
    def _folders(self) -> dict[ShellCommand, str]:
        """The real path of the folder that each command acts on, or "" if it is not known."""
        return {
            command: "" if command.acts_elsewhere() else self._known_path(command.folder_in(folder))
            for command, folder in folders_of(self._commands, self._cwd)
        }

    def _known_path(self, path: str) -> str:
        """The real path, or "" if it depends on a variable or on a command's output."""
        is_unknown = "$" in path.removeprefix(self._cwd) or "\0" in path
        return "" if is_unknown else self.checkouts.real_path(path)


def _exempt_files(rule: Rule) -> list[Glob]:
    """The `unless` globs that name files whose edits make no need due: `*.md`, or `docs/*`."""
    globs = globs_of(rule["unless"]) if rule["needs"] else []
    return [glob for glob in globs if glob.is_for_files or re.fullmatch(r"\S*/\*+", glob.text)]


def _fits_any(globs: list[Glob], file: str) -> bool:
    return bool(file) and any(glob.fits_file(file) for glob in globs)


def _fits_branch(branch: str, globs: list[str]) -> bool:
    patterns = [pattern for glob in globs for pattern in fnmatch_patterns(glob)]
    return bool(branch) and any(fnmatchcase(branch, pattern) for pattern in patterns)


def _count(text: str, content: str) -> int:
    """How often a text is in a file's content, whichever line ends that has."""
    return content.replace("\r\n", "\n").count(text)
