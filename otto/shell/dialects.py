"""The grammars of POSIX shells and of PowerShell, as far as they decide what is a command."""

from __future__ import annotations

import re
from functools import cached_property


class Dialect:
    """A shell's patterns. `syntax.py` acts on the name of the group that matched.

    Each pattern matches at any position, and is compiled only when a line needs it.
    """

    # What comes next in a script. `plain` is some words with nothing special in them; it ends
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
