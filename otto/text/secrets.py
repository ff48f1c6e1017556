"""Private keys and access tokens: finding them, and masking them wherever Otto shows text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.text.faults import Fault

MASK = "(secret masked)"
_SHAPES = {
    "an AWS access key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a GitHub token": r"gh[pousr]\\?_[A-Za-z0-9]{36,}|github_pat_\w{40,}",
    "a GitLab token": r"glpat-(?=[a-z_-]{0,19}[A-Z0-9])[\w-]{20,}",
    "a Slack token": r"xox[abeprs]-\d[\w-]{15,}",
    "a Slack webhook": r"hooks\.slack\.com/services/T\w{6,}/B\w{6,}/\w{20,}",
    "an Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{20,}",
    "an OpenAI-style key": (
        r"sk-(?:proj|svcacct|admin|or-v1)-(?=[\w-]{0,200}?[A-Za-z0-9]{16})[\w-]{32,}"
        r"|sk-[A-Za-z0-9]{32,}"
    ),
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
    "a Google API key": r"AIza[\w-]{35}",
    "an npm token": r"npm_[A-Za-z0-9]{36,}",
    "a PyPI token": r"pypi-AgE[\w-]{50,}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a JSON web token": r"eyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}",
}
_TOKEN = (
    r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(f"({s})" for s in _SHAPES.values())
    + ")"
)
_KEY_BEGIN = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Its lines may each come in quotes, or after a diff's mark, a comment's or a line number.
_KEY_TEXT = r"""(?x)
    (?: \s+ [A-Z][\w-]+:[ ] [^\n]{0,200} ){0,5}     # headers such as Proc-Type
    (?: [^A-Za-z] | (?<=\\)[rn] ){0,200}?
    (?: MI[GIH] | (?=[A-Za-z0-9+/]{0,15}[A-Z0-9]) [A-Za-z0-9+/\\]{16} ) [A-Za-z0-9+/=\\]*
"""
_KEY_LINES = r"(?:[^A-Za-z]{1,40}?[A-Za-z0-9+/=\\]{24,})*"
_KEY_END = r"-----END[A-Z0-9 ]{0,50}-----"
# The words of placeholders, and the subject of the web token that manuals print.
_DUMMY = (
    r"EXAMPLE|[Ee]xample|[xX]{8}|0{16}|(?i:your[_-]?(?:api|key|token|secret)|placeholder|redacted)"
    r"|(?i:[_-]your[_-]|[_-]here$)|eyJzdWIiOiIxMjM0NTY3ODkwIi"
)

# A piece of every shape above, under the character that it is found by. Searching for one
# character is many times quicker than trying each shape on all the text.
_HINTS = [
    (hint[0], re.compile(hint).search)
    for hint in (
        r"-(?:(?<=sk-)|(?<=glpat-)|(?<=xox.-)|AgE|BEGIN)",
        r"_(?:(?<=gh._)|(?<=gh.\\_)|(?<=npm_)|(?<=hf_)|pat_|live_)",
        r"I(?:A|za)",
        r"G\.",
        r"J(?<=eyJ)",
        r"/services/T",
    )
]


def find_secrets(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each secret, in order."""
    for char, search in _HINTS:
        if char in text and search(text):
            return sorted([*_tokens(text), *_private_keys(text)])
    return []


def _private_keys(text: str) -> Iterator[tuple[int, int, str]]:
    """A header alone, or around a placeholder, is no secret."""
    pieces = re.split(f"({_KEY_BEGIN})", text)
    at = len(pieces[0])
    for header, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        first = re.match(_KEY_TEXT, rest)
        if first and not re.search(_DUMMY, first[0][-99:]):
            lines = re.compile(_KEY_LINES)
            end = re.search(_KEY_END, rest[:20000]) or lines.match(rest, first.end())
            yield at, at + len(header) + (end or first).end(), "a private key"
        at += len(header) + len(rest)


def _tokens(text: str) -> Iterator[tuple[int, int, str]]:
    kinds = list(_SHAPES)
    for token in re.finditer(_TOKEN, text):
        if token.lastindex and not re.search(_DUMMY, token[0]):
            yield (*token.span(), kinds[token.lastindex - 1])


def mask(text: str) -> str:
    """The text with each secret replaced. Its lines keep their numbers."""
    parts: list[str] = []
    at = 0
    for start, end, _ in find_secrets(text):
        if start >= at:
            parts += text[at:start], MASK, "\n" * text.count("\n", start, end)
        at = max(at, end)
    return "".join([*parts, text[at:]])


def secret_faults(text: str) -> list[Fault]:
    faults, line, at = [], 1, 0
    for start, _, kind in find_secrets(text):
        line, at = line + text.count("\n", at, start), start
        cure = "revoke it, then write where it is kept in place of its value"
        faults.append(Fault("secret", line, f"this line holds what looks like {kind}", cure))
    return faults
