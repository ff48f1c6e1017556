"""Searching code for terms: identifiers, make targets and package scripts.

A term is an identifier as it is, or a kind and a name: `make target:test`.
"""

from __future__ import annotations

import json
import re
import string
from collections.abc import Collection, Iterable, Iterator, Set
from fnmatch import fnmatchcase

from otto.checks.code.references import CODE_SHAPED, MAKE_TARGET, NAME, SCRIPT, Reference
from otto.checks.code.repository import MAX_FILE_BYTES, Worktree

# A name that is left only in a manual, a changelog or a lock file is gone from the code.
_NOT_CODE = re.compile(
    r"(?i).*(?:\.(?:md|mdx|mdc|markdown|rst|md\.\w+|adoc|cursorrules|lock|sum|map|svg|log|jsonl|patch|diff"
    r"|png|jpe?g|gif|webp|ico|pdf|woff2?|mp4|zip)|[.-]lock\.\w+|\.min\.\w+|\b(?:change(?:s|log)|news)(?:\.txt)?)"
)
_MAKEFILE = re.compile(r"(?:.*/)?(?:GNUmakefile|[Mm]akefile(?:\.\w+)?|.*\.(?:mk|mak|make))")
# `a b: needs`, and the recipe under it. `a := b` sets a variable.
_MAKE_RULE = re.compile(r"(?m)^([\w./%$][^\n:=#]*)::?(?![:=])(.*(?:\n\t.*)*)")
_MAX_SUBSTRING_SEARCHES = 16  # for more terms than this, splitting a file into words is quicker
_BINARY_SNIFF_BYTES = 8000  # git takes a file for binary if it has a NUL among these
WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_ONLY_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in range(256))


class TreeTerms:
    """Searches the working tree for terms. `file_by_term` gives a file that has each, or "".

    The arguments are the state saved by an earlier run, so only changed files are read again.
    """

    def __init__(
        self, tree: Worktree, file_by_term: dict[str, str], fingerprints: dict[str, int]
    ) -> None:
        self._tree = tree
        changed = {
            path
            for path, fingerprint in tree.fingerprints.items()
            if fingerprints.get(path) != fingerprint
        }
        changed |= fingerprints.keys() - tree.fingerprints.keys()
        self.file_by_term = {
            term: file for term, file in file_by_term.items() if file not in changed
        }
        unresolved = {term for term, file in file_by_term.items() if not file or file in changed}
        self._record_files_with(unresolved, sorted(changed & tree.fingerprints.keys()))

    def missing(self, terms: Set[str]) -> set[str]:
        """Those of these terms that no code file in the working tree has."""
        unknown = {term for term in terms if term not in self.file_by_term}
        self.file_by_term |= dict.fromkeys(unknown, "")
        self._record_files_with(unknown, self._tree.fingerprints)
        return {term for term in terms if not self.file_by_term[term]}

    def is_mentioned(self, text: str) -> bool:
        wanted = text.encode(errors="replace")
        paths = filter(is_code, self._tree.fingerprints)
        return any(wanted in (self._tree.read(path) or b"") for path in paths)

    def _record_files_with(self, terms: set[str], paths: Iterable[str]) -> None:
        """Record for each term the first of these files that contains it."""
        for path in paths:
            if not terms:
                return
            data = self._tree.read(path) if is_code(path) else None
            if data and is_readable(data):
                found = terms_in(path, data, terms)
                self.file_by_term |= dict.fromkeys(found, path)
                terms = terms - found


def term_of(reference: Reference) -> str:
    return reference.text if reference.kind == NAME else f"{reference.kind}:{reference.text}"


def is_code(path: str) -> bool:
    return not _NOT_CODE.fullmatch(path)


def is_readable(data: bytes) -> bool:
    """Whether these bytes are text, by git's own test, and of a size that people write."""
    return len(data) <= MAX_FILE_BYTES and b"\0" not in data[:_BINARY_SNIFF_BYTES]


def terms_in(path: str, data: bytes, wanted: set[str]) -> set[str]:
    """Those of the `wanted` terms that a file has: as a word, or as a script that it defines."""
    defined = scripts_in(path, data)
    scripts = wanted.intersection(defined)
    if not defined and _is_package_json(path):  # in the middle of a merge, it is not JSON
        json_keys = re.findall(r'"([^"\n]+)" *:', data.decode(errors="replace"))
        scripts = wanted.intersection(f"{SCRIPT}:{key}" for key in json_keys)
    if _MAKEFILE.fullmatch(path):
        scripts.update(term for term in wanted if _matches_dynamic_rule(term, defined, data))
    if len(wanted) <= _MAX_SUBSTRING_SEARCHES and not any(term.encode() in data for term in wanted):
        return scripts
    return scripts | wanted.intersection(words_in(data))


def _matches_dynamic_rule(term: str, rules: Collection[str], makefile: bytes) -> bool:
    """Whether a make target fits a pattern rule (`test-%:`) or a variable's rule (`$(STEPS):`)."""
    if not term.startswith(f"{MAKE_TARGET}:"):
        return False
    for rule in rules:
        is_pattern = "%" in rule and name_of(rule) != "%"  # a bare `%:` would fit every target
        if is_pattern and fnmatchcase(term, rule.replace("%", "*")):
            return True
    # An assignment, perhaps over several lines, whose value lists the target.
    value = rf"(?m)^\w+ *[:+?]?=(?:.*\\\r?\n)*.*(?<![\w./-]){re.escape(name_of(term))}(?!\S)"
    has_variable_rule = any("$" in rule for rule in rules)
    return has_variable_rule and bool(re.search(value.encode(), makefile))


def is_script(term: str) -> bool:
    """Whether a term is a make target or a package script, and not an identifier."""
    return ":" in term


def name_of(term: str) -> str:
    """The term as it is written: `test` for `make target:test`."""
    return term.partition(":")[2] or term


def words_in(data: bytes) -> list[str]:
    return data.translate(_ONLY_WORDS).decode().split()


def scripts_in(path: str, data: bytes) -> dict[str, str]:
    """The term of each make target or package script that a file defines, with what it runs."""
    if _is_package_json(path):
        return _package_scripts(data)
    if _MAKEFILE.fullmatch(path):
        rules = _MAKE_RULE.findall(data.decode(errors="replace").replace("\r", ""))
        return {f"{MAKE_TARGET}:{name}": body for names, body in rules for name in names.split()}
    return {}


def _is_package_json(path: str) -> bool:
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


# How a file uses a word is guessed from the look of its lines, in any language. A memory also names
# libraries, formats and data. Unlike a name that the code defined, those do not go stale when the
# code stops mentioning them.

_COMMENT = re.compile(r"^\s*(?:\*|--|;|<!--)\s.*|(?:^|\s)(?://|/\*|#(?![a-z\[])).*")
_STRING = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_JSON_VALUE = re.compile(r'(?<="): *"[^"]*"')  # the value in `"key": "value"`
_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:import (?:type )?[({][^)}]*|from \S+ import \([^)]*"  # over several lines
    r"|(?:import|from|use|using) [^=\n]*$)"
)
# Brackets, quotes and the like, or a line of few words, as a field or a member of an enum has.
_CODE_SIGN = re.compile(r"""[=(:{;"'<]|^\s*\S+(?:\s+\S+){0,2}\s*$""")
_KEYWORD = r"class|def|func|function|fn|fun|type|interface|struct|enum|trait|module|const|let|var"
_MAX_LINE_LENGTH = 1000


def _lines_with(word: str, data: bytes) -> Iterator[bytes]:
    """The lines of a file that contain a whole word, except very long, generated ones."""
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
    """Whether a word appears in code, and not only in comments, prose or rows of data."""
    return any(map(_CODE_SIGN.search, _code_with(word, data)))


def is_defined(word: str, data: bytes) -> bool:
    """Whether a file seems to define a name, rather than import it or read it as an attribute.

    A plain word, such as `retry`, could be anything, so it needs an explicit declaration.
    """
    imports = _IMPORT.findall(data.decode(errors="replace"))
    if word in words_in(" ".join(imports).encode()):
        return False
    lines = [_without_strings(code, word) for code in _code_with(word, data)]
    if _is_declared(word, lines):
        return True
    # A single `timeout_ms: 5,` is more likely an option that is passed to a library.
    is_lone_key = len(lines) == 1 and re.fullmatch(rf"\s*{word}: .*,\s*", lines[0])
    if is_lone_key or not CODE_SHAPED.fullmatch(word):
        return False
    # An environment variable is the code's own, though it is read from `process.env`.
    is_constant = word.isupper() and "_" in word
    use_pattern = rf"\b{word}\b" if is_constant else rf"(?<![\w.]){word}\b"
    return any(re.search(use_pattern, line) for line in lines) and is_used(word, data)


def _is_declared(word: str, lines: list[str]) -> bool:
    declaration = rf"""(?x)
        \b (?:{_KEYWORD}) [ ]+ (?: \(.*?\) [ ]* | self\. )? {word} \b   # def self.word
      | ^ \s* (?:public|private|protected|internal) [ ] [^=(]* [ ] {word} \b
      | ^ \s* (?: \w+ [ ]+ )* {word} \(.*\) .* \{{                      # void word() {{
      | ^ \s* (?: \w+ [ ]+ | self\. | this\. )* {word} [ ]* = [^=]
      | ^ \s* (?=[A-Z]) {word} , \s* $                                  # a member of an enum
    """
    return any(re.search(declaration, line) for line in lines)


def _without_strings(code: str, word: str) -> str:
    """A line of code without its string literals, since a word in a message defines nothing.

    A string that is just `word` may be a key, so it stays, unless it is the value in a JSON pair.
    Parentheses replace its quotes, to keep it apart from its neighbours: `d["id"]` gives `d[(id)]`.
    """
    code = _JSON_VALUE.sub(":", code)
    return _STRING.sub(lambda string: f"({word})" if string[0][1:-1] == word else "", code)


def _code_with(word: str, data: bytes) -> Iterator[str]:
    """The lines that contain a word outside a comment, with their comments removed."""
    for line in _lines_with(word, data):
        code = _COMMENT.sub("", line.decode(errors="replace"))
        if word in code:
            yield code
