"""The identifiers, make targets and package scripts that the code holds."""

from __future__ import annotations

import json
import re
import string
from collections.abc import Collection, Iterable, Iterator, Set
from fnmatch import fnmatchcase

from otto.checks.code.references import CODE_SHAPED, MAKE_TARGET, NAME, SCRIPT, Reference
from otto.checks.code.repository import LARGEST_FILE, Worktree

# The terms that a file of code holds: identifiers, make targets and package scripts.
#
# A term is an identifier itself, or a kind and a name: `make target:test`.

# A name that is left only in a manual, a changelog or a lock file is gone from the code.
_NOT_CODE = re.compile(
    r"(?i).*(?:\.(?:md|mdx|mdc|markdown|rst|md\.\w+|adoc|cursorrules|lock|sum|map|svg|log|jsonl|patch|diff"
    r"|png|jpe?g|gif|webp|ico|pdf|woff2?|mp4|zip)|[.-]lock\.\w+|\.min\.\w+|\b(?:change(?:s|log)|news)(?:\.txt)?)"
)
_MAKEFILE = re.compile(r"(?:.*/)?(?:GNUmakefile|[Mm]akefile(?:\.\w+)?|.*\.(?:mk|mak|make))")
# `a b: needs`, and the recipe under it. `a := b` sets a variable.
_MAKE_RULE = re.compile(r"(?m)^([\w./%$][^\n:=#]*)::?(?![:=])(.*(?:\n\t.*)*)")
_FEW = 16  # terms
WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_ONLY_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in range(256))


def term_of(reference: Reference) -> str:
    return reference.text if reference.kind == NAME else f"{reference.kind}:{reference.text}"


def is_code(path: str) -> bool:
    return not _NOT_CODE.fullmatch(path)


def is_readable(data: bytes) -> bool:
    """Whether these bytes are text, by git's own test, and of a size that people write."""
    return len(data) <= LARGEST_FILE and b"\0" not in data[:8000]


def terms_in(path: str, data: bytes, wanted: set[str]) -> set[str]:
    """Those of the wanted terms that a file holds."""
    defined = scripts_in(path, data)
    scripts = wanted.intersection(defined)
    if not defined and _is_package(path):  # in the middle of a merge, it is not JSON
        names = set(re.findall(r'"([^"\n]+)" *:', data.decode(errors="replace")))
        scripts = wanted.intersection(f"{SCRIPT}:{name}" for name in names)
    if _MAKEFILE.fullmatch(path):
        scripts.update(term for term in wanted if _may_be_made(term, defined, data))
    # To look for a few words is quicker than to split the file.
    if len(wanted) <= _FEW and not any(term.encode() in data for term in wanted):
        return scripts
    return scripts | wanted.intersection(words_in(data))


def _may_be_made(term: str, rules: Collection[str], makefile: bytes) -> bool:
    """Whether a target fits a rule such as `test-%:`, or is in a variable, beside `$(STEPS):`."""
    if not term.startswith(f"{MAKE_TARGET}:"):
        return False
    for rule in rules:
        if "%" in rule and name_of(rule) != "%" and fnmatchcase(term, rule.replace("%", "*")):
            return True
    value = rf"(?m)^\w+ *[:+?]?=(?:.*\\\r?\n)*.*(?<![\w./-]){re.escape(name_of(term))}(?!\S)"
    has_variable_rule = any("$" in rule for rule in rules)
    return has_variable_rule and bool(re.search(value.encode(), makefile))


def is_script(term: str) -> bool:
    return ":" in term


def name_of(term: str) -> str:
    """The term as it is written: `test` for `make target:test`."""
    return term.partition(":")[2] or term


def words_in(data: bytes) -> list[str]:
    return data.translate(_ONLY_WORDS).decode().split()


def scripts_in(path: str, data: bytes) -> dict[str, str]:
    """The term of each make target or package script that a file defines, with what it runs."""
    if _is_package(path):
        return _package_scripts(data)
    if _MAKEFILE.fullmatch(path):
        rules = _MAKE_RULE.findall(data.decode(errors="replace").replace("\r", ""))
        return {f"{MAKE_TARGET}:{name}": body for names, body in rules for name in names.split()}
    return {}


def _is_package(path: str) -> bool:
    return path.rpartition("/")[2] == "package.json"


def _package_scripts(data: bytes) -> dict[str, str]:
    """A package's scripts. Its dependencies count too, as `yarn eslint` runs one of those."""
    try:
        package = json.loads(data)
        tools = [*package.get("dependencies", ()), *package.get("devDependencies", ())]
        scripts = dict.fromkeys(tools, "") | package.get("scripts", {})
        return {f"{SCRIPT}:{name}": str(command) for name, command in scripts.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}


# Telling how a file uses a word, in any language, by the look of its lines.
#
# A memory also names libraries, formats and data. Those do not go stale when the code stops
# mentioning them, as a name does that the code itself defined.

_COMMENT = re.compile(r"^\s*(?:\*|--|;|<!--)\s.*|(?:^|\s)(?://|/\*|#(?![a-z\[])).*")
_STRING = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_STRING_VALUE = re.compile(r'(?<="): *"[^"]*"')
_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:import (?:type )?[({][^)}]*|from \S+ import \([^)]*"  # over several lines
    r"|(?:import|from|use|using) [^=\n]*$)"
)
# Brackets, quotes and the like, or a line of few words, as a field or a member of an enum has.
_CODE_SIGN = re.compile(r"""[=(:{;"'<]|^\s*\S+(?:\s+\S+){0,2}\s*$""")
_KEYWORD = r"class|def|func|function|fn|fun|type|interface|struct|enum|trait|module|const|let|var"
_MAX_LINE_LENGTH = 1000


def _lines_with(word: str, data: bytes) -> Iterator[bytes]:
    """The lines of a file that hold a whole word, but for those too long for a person to write."""
    start = data.find(word.encode())
    while start >= 0:
        end = data.find(b"\n", start)
        if end < 0:
            end = len(data)
        line = data[data.rfind(b"\n", 0, start) + 1 : end]
        if len(line) <= _MAX_LINE_LENGTH and word in words_in(line):
            yield line
        start = data.find(word.encode(), end)


def is_used(word: str, data: bytes) -> bool:
    """Whether a word stands in code, and not only in comments, prose or rows of data."""
    return any(map(_CODE_SIGN.search, _code_with(word, data)))


def is_defined(word: str, data: bytes) -> bool:
    """Whether a file seems to define a name: it neither imports it, nor only takes it from a value.

    A plain word, such as `retry`, could be anything, and needs a line that plainly declares it.
    """
    imports = _IMPORT.findall(data.decode(errors="replace"))
    if word in words_in(" ".join(imports).encode()):
        return False
    if _is_declared(word, data):
        return True
    lines = [_without_strings(code, word) for code in _code_with(word, data)]
    is_lone_key = len(lines) == 1 and re.fullmatch(rf"\s*{word}: .*,\s*", lines[0])
    if is_lone_key or not CODE_SHAPED.fullmatch(word):
        return False
    # A variable of the environment is the code's own, though it is taken from `process.env`.
    is_constant = word.isupper() and "_" in word
    use = rf"\b{word}\b" if is_constant else rf"(?<![\w.]){word}\b"
    return any(re.search(use, line) for line in lines) and is_used(word, data)


def _is_declared(word: str, data: bytes) -> bool:
    """Whether a line plainly declares a name."""
    declaration = rf"""(?x)
        \b (?:{_KEYWORD}) [ ]+ (?: \(.*?\) [ ]* | self\. )? {word} \b   # def self.word
      | ^ \s* (?:public|private|protected|internal) [ ] [^=(]* [ ] {word} \b
      | ^ \s* (?: \w+ [ ]+ )* {word} \(.*\) .* \{{                      # void word() {{
      | ^ \s* (?: \w+ [ ]+ | self\. | this\. )* {word} [ ]* = [^=]
      | ^ \s* (?=[A-Z]) {word} , \s* $                                  # a member of an enum
    """
    lines = (_without_strings(code, word) for code in _code_with(word, data))
    return any(re.search(declaration, line) for line in lines)


def _without_strings(code: str, word: str) -> str:
    """A string is kept only if it is the word alone, as a key is, and is no value in data."""
    code = _STRING_VALUE.sub(":", code)
    return _STRING.sub(lambda string: f"({word})" if string[0][1:-1] == word else "", code)


def _code_with(word: str, data: bytes) -> Iterator[str]:
    for line in _lines_with(word, data):
        code = _COMMENT.sub("", line.decode(errors="replace"))
        if word in code:
            yield code


# Which terms the working tree holds now.


class TreeTerms:
    """For each term that was asked about: a file that holds it, or `` if none does.

    `homes` and `fingerprints` are from an earlier run, so only changed files are read again.
    """

    def __init__(self, tree: Worktree, homes: dict[str, str], fingerprints: dict[str, int]) -> None:
        self._tree = tree
        changed = {
            path
            for path, fingerprint in tree.fingerprints.items()
            if fingerprints.get(path) != fingerprint
        }
        changed |= fingerprints.keys() - tree.fingerprints.keys()
        self.homes = {term: home for term, home in homes.items() if home not in changed}
        doubtful = {term for term, home in homes.items() if not home or home in changed}
        self._search(doubtful, sorted(changed & tree.fingerprints.keys()))

    def missing(self, terms: Set[str]) -> set[str]:
        """Those of the terms that no file holds."""
        unknown = {term for term in terms if term not in self.homes}
        self.homes |= dict.fromkeys(unknown, "")
        self._search(unknown, self._tree.fingerprints)
        return {term for term in terms if not self.homes[term]}

    def is_mentioned(self, text: str) -> bool:
        """Whether any file of code holds this very text."""
        wanted = text.encode(errors="replace")
        paths = filter(is_code, self._tree.fingerprints)
        return any(wanted in (self._tree.read(path) or b"") for path in paths)

    def _search(self, terms: set[str], paths: Iterable[str]) -> None:
        """Give each term the first of these files that holds it."""
        for path in paths:
            if not terms:
                return
            data = self._tree.read(path) if is_code(path) else None
            if data and is_readable(data):
                found = terms_in(path, data, terms)
                self.homes |= dict.fromkeys(found, path)
                terms = terms - found
