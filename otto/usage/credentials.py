"""Masking the credentials in a command line or an error.

The `secret` law knows a token by its shape. A password has none, but its place gives it away.
"""

from __future__ import annotations

import re

from otto.text.display import one_line, shorten
from otto.text.secrets import mask
from otto.usage.events import LONGEST_LINE

# The name of a variable, key or flag that holds a credential.
_NAME = r"""(?:
    (?i: pass(?:word|wd|phrase) | secret | (?<!expected[ ])(?<!illegal[ ]) token | credentials?
       | (?:api|access|secret|private)[_-]?key | (?<=[_-])(?:pass|key) | (?<=_)(?:pwd|auth) )
  | \b(?:PASS(?!:)|KEY)
)"""
_SAME_COMMAND = r"\b [^|;\n]{0,500}? [ ]"
# What comes just before a credential.
_LEAD_INS = (
    rf"""{_NAME} (?:\d+|_\w{{1,20}})? \\?["']? (?: [ ]*(?::=|=>|=(?!=)) | :(?!:) ) [ ]*""",
    rf"(?<!\S)--[\w-]{{0,40}}? {_NAME} [ ]+(?!-)",
    rf"\b(?:set|setenv|setx|config)[ ]\S{{0,100}}? {_NAME} [ ]+",
    r"(?: \b(?:Bearer|Basic) | (?i:authorization:[ ](?:bearer|basic|token)) ) [ ]",
    rf"\bcurl {_SAME_COMMAND} (?: -[A-Za-z]{{0,5}}[uU][ ]* | --(?:proxy-)?user[ =] ) (?=\S*:)",
    rf"\b(?:mysql|mariadb)\w* {_SAME_COMMAND} -p",
    rf"\bsqlcmd {_SAME_COMMAND} -P[ ]*",
    r"\bvault [ ]login [ ](?!-)",
    r"\bsshpass [ ]+ -p[ ]*",
    rf"\b(?:login|mongo\w*) {_SAME_COMMAND} -p[ ]*",
    rf"\bredis-cli {_SAME_COMMAND} -a[ ]+",
)
_VALUE = r"""(?! \((?:secret[ ])?masked\) | (?:True|False|None)\b )
    (?: (?: "(?:[^"\\]|\\.)*" | '[^']*' ) [^\s,;)}]* | (?:\\[ ]|\S)+ )"""
_IN_URL = r"(://[^\s/:@]{0,100}:)\S{1,200}(?=@)"


def safe_line(text: str, longest: int = LONGEST_LINE) -> str:
    """A command or an error as one short line without credentials."""
    return shorten(one_line(mask_credentials(text[:20_000])), longest)


def mask_credentials(text: str) -> str:
    """The text without its credentials: `mysql -phunter2` gives `mysql -p(masked)`."""
    text = mask(text).replace("\\\n", " ")
    text = re.sub(_IN_URL, r"\1(masked)", text)
    for lead_in in _LEAD_INS:
        text = re.sub(f"(?x)({lead_in}){_VALUE}", r"\1(masked)", text)
    return text
