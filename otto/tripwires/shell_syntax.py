"""Splitting a POSIX or PowerShell script into statements. Nothing is run or expanded."""

from __future__ import annotations

import re
from functools import cached_property


class Dialect:
    """A shell's token patterns. `_Reader` dispatches on the name of the group that matched.

    They cover only as much grammar as decides what is a command. Each pattern matches at any
    position, and is compiled on first use.
    """

    # The next token of a script. `plain` is a run of words with no special characters; it ends
    # at the word `in`, after which a `case` has its patterns.
    token_source: str
    # The next piece of any other word. It is `end` where the word is over.
    word_source: str
    # The next piece of text between double quotes, or of a here-document that is expanded.
    string_source: str
    # The next piece of what is in `${...}`. It is `end` at the closing brace.
    parameter_source = ""

    @cached_property
    def token(self) -> re.Pattern[str]:
        return re.compile(self.token_source, re.VERBOSE)

    @cached_property
    def word_piece(self) -> re.Pattern[str]:
        return re.compile(self.word_source, re.VERBOSE | re.DOTALL)

    @cached_property
    def string_piece(self) -> re.Pattern[str]:
        return re.compile(self.string_source, re.VERBOSE | re.DOTALL)

    @cached_property
    def parameter_piece(self) -> re.Pattern[str]:
        return re.compile(self.parameter_source, re.VERBOSE | re.DOTALL)


_ARITHMETIC = r"\(\( (?: [^()] | \([^()]*\) ){0,500} \)\)"
# The start of `A[1<<1]=x`, in which `<<` is arithmetic too.
_SUBSCRIPT = r"\w+\[ [^\]\n]{0,200} \] (?=\+?=)"
# A whole word with nothing special in it. In `2>x`, the digit is no word.
_PLAIN = rf"""(?! \d[<>] | {_SUBSCRIPT} ) [^\s;|&()<>'"`\\$]+ (?= [\s;|&)<>] | \Z )"""


class _Posix(Dialect):
    token_source = rf"""
        (?: [^\S\n] | \\\r?\n )*
        (?: (?P<comment> \#.* )
          | (?P<expression> {_ARITHMETIC} | \[\[ \s .{{0,500}}? \s \]\] )
          | (?P<heredoc> \d?<<-?(?!<) )
          | (?P<duplication> \d?[<>]&[\d-] )
          | (?P<redirect> \d?(?: <<< | >[>|&]? | < )(?!\() | &>>? )
          | (?P<definition> \(\s?\) )
          | (?P<operator> && | \|[|&]? | ;;?&? | [&()\n] )
          | (?P<plain> in(?=\s) | {_PLAIN} (?: (?<![ ]in) [ ] (?![\#\[]) {_PLAIN} ){{0,50}} )
          | (?P<word> (?=.) )
          | (?P<end> \Z ) )
    """
    # A backslash between letters is kept: it is more likely in a Windows path than an escape.
    word_source = rf"""
        (?P<subscript> {_SUBSCRIPT} | \$\[ [^\]\n]{{0,200}} \] )
      | (?P<literal> [^\s;|&()<>'"`\\$]+ | (?<=[\w:.])\\(?=[\w.]) )
      | '(?P<quoted> [^']* )'
      | \$'(?P<escapes> (?:[^'\\]|\\.)* )'
      | (?P<string> \$?" )
      | (?P<continuation> \\\r?\n )
      | \\(?P<escaped> . )
      | (?P<expansion> \${_ARITHMETIC} | (?<==)\( (?:[^()]|\([^()]*\))* \) )
      | (?P<parameter> \$\{{ )
      | (?P<substitution> [$<>]\( )
      | `(?P<backticks> (?:[^`\\]|\\.)* )`
      | (?P<stray> ['`\\$] )
      | (?P<end> )
    """
    string_source = rf"""
        (?P<literal> [^"`\\$]+ )
      | (?P<continuation> \\\r?\n )
      | \\(?P<escaped> ["`\\$] )
      | (?P<expansion> \${_ARITHMETIC} )
      | (?P<parameter> \$\{{ )
      | (?P<substitution> \$\( )
      | `(?P<backticks> (?:[^`\\]|\\.)* )`
      | (?P<quote> " )
      | (?P<stray> . )
      | (?P<end> )
    """
    parameter_source = rf"""
        (?P<literal> [^}}'"`\\$]+ | '[^']*' | \\. )
      | (?P<string> " )
      | (?P<expansion> \${_ARITHMETIC} )
      | (?P<parameter> \$\{{ )
      | (?P<substitution> \$\( )
      | `(?P<backticks> (?:[^`\\]|\\.)* )`
      | (?P<end> \}} | \Z )
      | (?P<stray> . )
    """


class _PowerShell(Dialect):
    token_source = r"""
        (?: [^\S\n] | `\r?\n )*
        (?: (?P<comment> \#.* | <\# [\s\S]*? (?:\#>|\Z) )
          | (?P<duplication> [\d*]?>&\d )
          | (?P<redirect> [\d*]?>>? | < )
          | (?P<assignment> \$[\w:]+ [ ]* \+?= )
          | (?P<operator> && | \|\|? | [;{})\n] )
          | (?P<plain> & )
          | (?P<word> (?=.) )
          | (?P<end> \Z ) )
    """
    word_source = r"""
        (?P<literal> [^\s;|&(){}<>'"`$@]+ | \$\{ [^{}]* \} )
      | @'\r?\n (?P<here_string> .*? ) (?: \n'@ | \Z )
      | @"\r?\n (?P<expanded_here_string> .*? ) (?: \n"@ | \Z )
      | '(?P<quoted> [^']* )'
      | (?P<string> " )
      | (?P<continuation> `\r?\n )
      | `(?P<escaped> . )
      | (?P<substitution> [$@]?\( )
      | (?P<stray> ['`$@] )
      | (?P<end> )
    """
    string_source = r"""
        (?P<literal> [^"`$]+ )
      | `(?P<escaped> . )
      | (?P<substitution> \$\( )
      | (?P<quote> " )
      | (?P<stray> . )
      | (?P<end> )
    """


POSIX = _Posix()
POWERSHELL = _PowerShell()


SUBSTITUTION = "$()"  # the placeholder that replaces a command substitution in a word
_MAX_NESTING = 20
_MAX_SUBSHELLS = 20  # levels of nesting that are tracked
# The `start|stop)` that opens a branch of a `case`, after any blank lines and comments.
_CASE_PATTERN = r"(?:\s|#.*\n)*(?![\s#]|esac\b)\(?[^()\n]{1,200}\)"
_CASE_BREAKS = (";;", ";&", ";;&")


def statements_in(script: str, dialect: Dialect) -> list[ShellStatement]:
    """Every statement of a script. Those in a substitution come before the one containing it."""
    reader = _Reader(script, dialect, statements=[], depth=0)
    reader.read_statements()
    return reader.statements


class ShellStatement:
    """The words between two operators, before any interpretation of the program."""

    def __init__(self, previous: ShellStatement | None = None) -> None:
        self.words: list[str] = []  # without their quotes and escapes
        self.typed_words: list[str] = []  # as they were typed
        self.redirects: list[tuple[str, str]] = []  # such as (">>", "log") and ("2>&1", "")
        self.input = ""  # its here-document or here-string
        self.previous = previous  # the one before it, in the same script or substitution
        self.operator = ""  # the one after it, such as `&&`
        self.subshells: tuple[int, ...] = ()  # the offset of each `(` or `$(` that it is within


class _Heredoc:
    """A here-document whose operator, such as `<<-'END'`, has been read, but not yet its body."""

    def __init__(
        self, statement: ShellStatement, operator: str, delimiter: str, written: str
    ) -> None:
        self.statement = statement
        self.delimiter = delimiter
        self.margin = "\t" if operator.endswith("-") else ""  # that may precede the delimiter
        self.is_expanded = written == delimiter  # substitutions run, since nothing is quoted


class _Reader:
    """A single-pass parser. It accepts any text: whatever is unclosed ends where the text does."""

    def __init__(
        self, text: str, dialect: Dialect, statements: list[ShellStatement], depth: int
    ) -> None:
        self.statements = statements
        self._text = text
        self._dialect = dialect
        self._depth = depth
        self._position = 0
        self._subshells: list[int] = []  # the offset of each `(` or `$(` that is open
        # The here-documents that begin on the next line.
        self._heredocs: list[_Heredoc] = []

    def read_statements(self, in_parentheses: bool = False) -> None:
        """Read to the end of the text, or past the parenthesis that closes a substitution."""
        statement = ShellStatement()
        outer_subshells = len(self._subshells)
        while True:
            kind, text = self._next(self._dialect.token)
            if kind not in ("operator", "end"):
                self._add_token(statement, kind, text)
                continue
            if text == ")" and in_parentheses and len(self._subshells) == outer_subshells:
                kind, text = "end", ""
            statement = self._finish(statement, text)
            if kind == "end":
                return
            if text == "\n":
                self._read_heredocs()
            elif text == "(":
                self._subshells.append(self._position)
            elif text == ")" and self._subshells:
                self._subshells.pop()
            elif text in _CASE_BREAKS:
                self._skip_case_pattern()

    def _next(self, pattern: re.Pattern[str]) -> tuple[str, str]:
        """Consume a match of one of the dialect's patterns. Returns its group's name and text."""
        match = pattern.match(self._text, self._position)
        assert match and match.lastgroup
        self._position = match.end()
        return match.lastgroup, match[match.lastgroup]

    def _add_token(self, statement: ShellStatement, kind: str, text: str) -> None:
        """Add a token to the statement. Comments and PowerShell's `$name =` add nothing."""
        if kind == "plain":  # one or more words with no special characters
            words = text.split(" ")
            statement.words += words
            statement.typed_words += words
            if words[-1] == "in" and statement.typed_words[-3:-2] == ["case"]:
                statement.words, statement.typed_words = [], []  # `case X in` runs nothing
                self._skip_case_pattern()
        elif kind == "word":  # any other word, which is still to be read
            start = self._position
            statement.words.append(self._read_pieces(self._dialect.word_piece))
            statement.typed_words.append(self._text[start : self._position])
        elif kind == "expression":  # `((...))` or `[[ ... ]]`, in which only substitutions run
            self._expand(text)
        elif kind == "definition":  # the words before `()` name a function, and do not call it
            statement.words, statement.typed_words = [], []
        elif kind == "duplication":  # such as `2>&1`
            statement.redirects.append((text, ""))
        elif kind in ("redirect", "heredoc"):
            self._read_redirect(statement, kind, text)

    def _finish(self, statement: ShellStatement, operator: str) -> ShellStatement:
        """End a statement at an operator, and return the next one to fill."""
        if operator == "|&":
            operator = "|"
        if statement.words or statement.redirects:
            statement.operator = operator
            statement.subshells = tuple(self._subshells[:_MAX_SUBSHELLS])
            self.statements.append(statement)
            return ShellStatement(previous=statement)
        if statement.previous and statement.previous.operator == ")":
            statement.previous.operator = operator  # as in `(make) | tail`
        return statement

    def _read_redirect(self, statement: ShellStatement, kind: str, operator: str) -> None:
        """Read the word after a redirection: a file, a here-document's delimiter or input text."""
        while self._text.startswith((" ", "\t"), self._position):
            self._position += 1
        start = self._position
        target = self._read_pieces(self._dialect.word_piece)
        if kind == "heredoc":
            written = self._text[start : self._position]
            self._heredocs.append(_Heredoc(statement, operator, target, written))
        if operator.endswith("<<<"):
            statement.input = target
        else:
            statement.redirects.append((operator, target))

    def _read_heredocs(self) -> None:
        for heredoc in self._heredocs:
            text = self._read_lines_until(heredoc.delimiter, heredoc.margin)
            if heredoc.is_expanded:
                text = self._expand(text)
            heredoc.statement.input = text
        self._heredocs.clear()

    def _read_lines_until(self, delimiter: str, margin: str) -> str:
        """Consume a here-document and return its body. `margin` may indent its delimiter line."""
        start = self._position
        while self._position < len(self._text):
            line_start = self._position
            self._position = self._text.find("\n", line_start) + 1 or len(self._text)
            line = self._text[line_start : self._position].lstrip(margin).rstrip()
            if line == delimiter:
                return self._text[start:line_start]
            if self._depth and line.startswith(f"{delimiter})"):  # as in `$(cat <<EOF ... EOF)`
                self._position = self._text.index(f"{delimiter})", line_start) + len(delimiter)
                return self._text[start:line_start]
        return self._text[start:]

    def _skip_case_pattern(self) -> None:
        if pattern := re.compile(_CASE_PATTERN).match(self._text, self._position):
            self._position = pattern.end()

    def _read_pieces(self, pattern: re.Pattern[str], until: str = "end") -> str:
        """Read a word, a string or the inside of `${...}`, up to the group `until` or `end`."""
        pieces: list[str] = []
        while True:
            kind, text = self._next(pattern)
            if kind == "end" or kind == until:
                return "".join(pieces)
            pieces.append(self._value_of(kind, text))

    def _expand(self, text: str) -> str:
        """Parse the substitutions in text such as a here-document, and return its value."""
        return self._nested(text)._read_pieces(self._dialect.string_piece)

    def _value_of(self, kind: str, text: str) -> str:
        """The text that a piece adds to its word. Also parses any statements nested in it."""
        if kind == "continuation":  # an escaped newline
            return ""
        if kind == "escapes":  # the inside of `$'...'`
            return text.replace("\\n", "\n").replace("\\'", "'")
        if self._depth >= _MAX_NESTING:
            return text
        if kind == "string":
            return self._read_pieces(self._dialect.string_piece, until="quote")
        if kind == "substitution":
            self._depth += 1
            outer_subshells = len(self._subshells)
            self._subshells.append(self._position)
            self.read_statements(in_parentheses=True)
            del self._subshells[outer_subshells:]
            self._depth -= 1
            return SUBSTITUTION
        if kind == "parameter":
            self._depth += 1
            inside = self._read_pieces(self._dialect.parameter_piece)
            self._depth -= 1
            return "${" + inside + "}"
        if kind == "backticks":  # each level of nesting adds a backslash
            self._nested(re.sub(r"\\([`\\$])", r"\1", text)).read_statements()
            return SUBSTITUTION
        if kind in ("expansion", "subscript"):  # skip one character, or `$((` would match again
            return text[0] + self._expand(text[1:])
        if kind == "expanded_here_string":
            return self._expand(text)
        return text

    def _nested(self, text: str) -> _Reader:
        """A reader for a part of the text, which appends to the same list of statements."""
        reader = _Reader(text, self._dialect, self.statements, self._depth + 1)
        reader._subshells = [*self._subshells[:_MAX_SUBSHELLS], self._position]
        return reader
