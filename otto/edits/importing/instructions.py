"""Reading a project's instructions: CLAUDE.md and its like, what they include, and rule files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from otto import files
from otto.catalog.foreign import read_foreign
from otto.edits.importing.files import LeftBehind, SourceFile
from otto.edits.importing.scopes import RULE_FOLDERS, RuleFolder, scope_of
from otto.errors import reason
from otto.layouts import NOTES
from otto.text.decoding import NotText, decode
from otto.text.display import one_line
from otto.text.frontmatter import body_of
from otto.text.markdown import prose
from otto.text.secrets import mask
from otto.text.wording import fenced

MAIN_FILES = (
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
)
_PRIVATE_FILES = ("CLAUDE.local.md", "AGENTS.override.md")
_NAMES = {os.path.basename(path).upper() for path in (*MAIN_FILES, *_PRIVATE_FILES)}
_INCLUDE = re.compile(r"""(?<![^\s(*"'])@([\w~./](?:\\ |[^\s\0#])*\w)""")
_SAME_TEXT = "another file that was imported has the same text"


def is_instruction_file(path: str) -> bool:
    return os.path.basename(path).upper() in _NAMES


def project_of(file: str) -> str:
    """The folder that an instruction file is for. Those in `~/.claude` are for that alone."""
    folder = os.path.realpath(os.path.dirname(os.path.abspath(file)))
    parent, name = os.path.split(folder)
    return parent if name in (".claude", ".github") and not _is_home(parent) else folder


def repository_of(folder: str) -> str | None:
    """The root of its git checkout. A home folder that is one does not count."""
    roots = (above for above in files.upward(folder) if os.path.lexists(f"{above}/.git"))
    return next((root for root in roots if not _is_home(root)), None)


def rule_folder_at(path: str) -> tuple[str, RuleFolder] | None:
    """The project and the kind of the rule folder that is, or holds, this path."""
    for folder in files.upward(os.path.abspath(path)):
        for rules in RULE_FOLDERS:
            if files.portable(folder).replace(os.sep, "/").endswith(f"/{rules.path}"):
                return os.path.realpath(os.path.dirname(os.path.dirname(folder))), rules
    return None


class Instructions:
    """Gathers the instruction files of one project. Paths are from the project's folder."""

    def __init__(self, project: str, target: str) -> None:
        """`target` is the folder of the graph, whose own files are never read."""
        self.project, self._target = project, os.path.realpath(target)
        self.files: list[SourceFile] = []
        self.left_behind: list[LeftBehind] = []
        self._boundary = repository_of(project) or project
        self._seen: set[str] = set()  # real paths
        self._loaded: set[str] = set()  # the texts that are always loaded, each on one line

    def add_all(self) -> None:
        for path in MAIN_FILES:
            if os.path.lexists(file := files.locate(self.project, path)):
                self.add(file)
        self.add_rule_folders()

    def add_rule_folders(self) -> None:
        for rules in RULE_FOLDERS:
            self.add_rules(files.locate(self.project, rules.path), rules)

    def add_rules(self, place: str, rules: RuleFolder) -> None:
        """Add a rule file, or all those under a folder."""
        for file in [place] if os.path.isfile(place) else _files_under(place):
            if file.endswith(rules.suffix):
                self.add(file, rules)
            else:
                self._leave(file, f"its host reads only *{rules.suffix} files there")

    def add(self, file: str, rules: RuleFolder | None = None, is_named: bool = False) -> None:
        """Add a file and what it includes. One that the user named may lie anywhere."""
        pending = [(file, self._read(file, rules, is_named))]
        while pending:
            file, read = pending.pop()
            if read and self._keep(file, read) and _is_markdown(file):
                for path in reversed(list(self._includes(file, read.text))):
                    if included := self._read(path):
                        pending.append((path, with_scope(included, read.is_loaded, read.globs)))

    def name_the_rest(self) -> None:
        """Name the instruction files of the project and its subfolders that were not read."""
        for folder, subfolders, names in os.walk(self.project):
            subfolders[:] = sorted(name for name in subfolders if _is_searched(folder, name))
            rules = rule_folder_at(folder)
            for name in sorted(names if rules else filter(is_instruction_file, names)):
                file = os.path.join(folder, name)
                if os.path.realpath(file) not in self._seen:
                    self._leave(file, self._why_left(file, rules[0] if rules else project_of(file)))

    def _why_left(self, file: str, home: str) -> str:
        """`home` is the folder that the file gives instructions for."""
        if os.path.basename(file) in _PRIVATE_FILES:
            return "it may be private; to import it, name it as the source"
        if home != self.project:
            return "left with the host, which loads it for work in that folder"
        if one_line(files.read_generated(self.project, self._path(file)) or "") in self._loaded:
            return _SAME_TEXT
        return "it is not included by the source; import it by itself"

    def _read(
        self, file: str, rules: RuleFolder | None = None, is_named: bool = False
    ) -> SourceFile | None:
        real = os.path.realpath(file)
        if real in self._seen:
            return None
        self._seen.add(real)
        if not is_named and not files.is_inside(self._boundary, real):
            self._leave(file, "it is outside the project")
            return None
        try:
            data = files.read_unnoticed(real)
            node, raw = read_foreign(NOTES, self._path(file), data), mask(decode(data)[0])
        except (OSError, NotText) as error:
            self._leave(file, reason(error))
            return None
        is_loaded, globs = scope_of(rules, node, raw) if rules else (True, [])
        if rules:
            text = body_of(raw)
        elif _is_markdown(file):
            text = raw
        else:
            text = f"# {node.path}\n\n{fenced(raw, '')}"
        is_announced = not is_loaded and not globs and bool(node.description)
        unscoped = SourceFile(node, raw, text, is_announced=is_announced)
        return with_scope(unscoped, is_loaded, tuple(globs))

    def _keep(self, file: str, read: SourceFile) -> bool:
        """Keep it, unless the same words are loaded already, as a copy for another host is."""
        words = one_line(read.text)
        if read.is_loaded and words and words in self._loaded:
            self._leave(file, _SAME_TEXT)
            return False
        if read.is_loaded:
            self._loaded.add(words)
        self.files.append(read)
        return True

    def _includes(self, file: str, text: str) -> Iterator[str]:
        """The files that `@path` names. Without such a file, `@ana` is a person or a package."""
        for found in _INCLUDE.finditer(prose(text)):
            written = found[1].replace("\\ ", " ")
            folders = (os.path.dirname(file), self.project)  # Cursor starts from the project
            places = [os.path.join(folder, os.path.expanduser(written)) for folder in folders]
            target = next(filter(os.path.isfile, places), None)
            name = os.path.basename(written)
            if written.startswith("~/"):
                self.left_behind.append(LeftBehind(written, "it is outside the project"))
            elif target and (name.startswith(".") or ".local." in name):
                self._leave(target, "it may be private")
            elif target and files.is_inside(self._target, os.path.realpath(target)):
                self._leave(target, "it is in the graph already")
            elif target:
                yield os.path.normpath(target)
            elif _is_markdown(name) or ("/" in written and "." in name):
                self._leave(places[0], "it is included, but does not exist")

    def _leave(self, file: str, why: str) -> None:
        self._seen.add(os.path.realpath(file))
        self.left_behind.append(LeftBehind(self._path(file), why))

    def _path(self, file: str) -> str:
        return files.relative(file, self.project)


def with_scope(file: SourceFile, is_loaded: bool, globs: tuple[str, ...]) -> SourceFile:
    """The file as one that is always loaded, or loaded for these globs, or neither."""
    node = file.node._replace(tier="core" if is_loaded else "unfiled")
    return file._replace(node=node, is_loaded=is_loaded, is_monolith=is_loaded, globs=globs)


def _files_under(top: str) -> Iterator[str]:
    """Those that are not hidden. A symlink to a folder is given as it is, and not entered."""
    for folder, subfolders, names in os.walk(top):
        subfolders.sort()
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        yield from (os.path.join(folder, name) for name in sorted(names + links) if name[0] != ".")


def _is_searched(parent: str, name: str) -> bool:
    """Whether a folder is part of the project, and not a dependency or another checkout."""
    is_hidden = name.startswith(".") and name not in (".claude", ".cursor", ".github")
    is_checkout = os.path.lexists(os.path.join(parent, name, ".git"))
    return not (is_hidden or is_checkout or name in ("node_modules", "site-packages"))


def _is_markdown(file: str) -> bool:
    return file.lower().endswith((".md", ".mdc", ".markdown", ".txt")) or is_instruction_file(file)


def _is_home(folder: str) -> bool:
    return folder == os.path.realpath(os.path.expanduser("~"))
