"""Telling how a file uses a word, in any language, by the look of its lines.

A memory also names libraries, formats and data. Those do not go stale when the code stops
mentioning them, as a name does that the code itself defined.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.drift.references import CODE_SHAPED
from otto.drift.terms import words_in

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
_LONGEST_LINE = 1000


def _lines_with(word: str, data: bytes) -> Iterator[bytes]:
    """The lines of a file that hold a whole word, but for those too long for a person to write."""
    start = data.find(word.encode())
    while start >= 0:
        end = data.find(b"\n", start)
        if end < 0:
            end = len(data)
        line = data[data.rfind(b"\n", 0, start) + 1 : end]
        if len(line) <= _LONGEST_LINE and word in words_in(line):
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
