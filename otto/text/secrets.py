"""Private keys and access tokens: finding them, and masking them wherever Otto shows text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.faults import Fault
from otto.text.lines import LineCounter
from otto.text.patterns import lazy_pattern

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
# Any shape, each in a group of its own, at the start of a word or after an escape: `\n`, `%20`.
_TOKEN = (
    r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(f"({shape})" for shape in _SHAPES.values())
    + ")"
)
_KEY_BEGIN = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# The first line of a key's text. It may be in quotes, or follow a diff mark, a comment mark or
# a line number.
_FIRST_KEY_LINE = r"""(?x)
    (?: \s+ [A-Z][\w-]+:[ ] [^\n]{0,200} ){0,5}     # headers such as Proc-Type
    (?: [^A-Za-z] | (?<=\\)[rn] ){0,200}?
    (?: MI[GIH] | (?=[A-Za-z0-9+/]{0,15}[A-Z0-9]) [A-Za-z0-9+/\\]{16} ) [A-Za-z0-9+/=\\]*
"""
_FURTHER_KEY_LINES = r"(?:[^A-Za-z]{1,40}?[A-Za-z0-9+/=\\]{24,})*"
_KEY_END = r"-----END[A-Z0-9 ]{0,50}-----"
# The words of placeholders, and the subject of the web token that manuals print.
_PLACEHOLDER = (
    r"EXAMPLE|[Ee]xample|[xX]{8}|0{16}|(?i:your[_-]?(?:api|key|token|secret)|placeholder|redacted)"
    r"|(?i:[_-]your[_-]|[_-]here$)|eyJzdWIiOiIxMjM0NTY3ODkwIi"
)

# Every shape above, and a private key's header, holds a match of one of these hints. A hint starts
# with one literal character, which makes it many times quicker to search for than the shapes are.
_HINTS = [
    (hint[0], lazy_pattern(hint))
    for hint in (
        r"-(?<=(?:sk|at|x.|pi|--)-)"  # this one test dismisses most hyphens
        r"(?:(?<=sk-)(?:ant-|proj-|svcacct-|admin-|or-|\w{32})|(?<=glpat-)|(?<=xox.-)|AgE|BEGIN)",
        r"_(?:pat_|live_|[A-Za-z0-9]{34})",
        r"I(?:A\w{16}|za)",
        r"G(?<=SG)\.",
        r"J(?<=\.eyJ)",
        r"T(?<=/services/T)",
    )
]


class Secret(NamedTuple):
    """Where a secret lies in a text. `kind` is for messages: "a GitHub token"."""

    start: int
    end: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """The secrets in a text, in order. A token may lie inside a private key."""
    for first_char, hint in _HINTS:
        if first_char in text and hint.search(text):
            return sorted([*_tokens(text), *_private_keys(text)])
    return []


def _tokens(text: str) -> Iterator[Secret]:
    kinds = list(_SHAPES)
    for token in re.finditer(_TOKEN, text):
        if token.lastindex and not re.search(_PLACEHOLDER, token[0]):
            yield Secret(token.start(), token.end(), kinds[token.lastindex - 1])


def _private_keys(text: str) -> Iterator[Secret]:
    before_first, *pieces = re.split(f"({_KEY_BEGIN})", text)
    start = len(before_first)
    for header, rest in zip(pieces[::2], pieces[1::2], strict=True):
        if length := _key_length(rest):
            yield Secret(start, start + len(header) + length, "a private key")
        start += len(header) + len(rest)


def _key_length(after_header: str) -> int:
    """How much of the text after a BEGIN line is a key: 0 if a placeholder or no key follows."""
    first_line = re.match(_FIRST_KEY_LINE, after_header)
    if not first_line or re.search(_PLACEHOLDER, first_line[0][-99:]):
        return 0
    if end_line := re.search(_KEY_END, after_header[:20000]):
        return end_line.end()
    further_lines = re.compile(_FURTHER_KEY_LINES).match(after_header, first_line.end())
    return (further_lines or first_line).end()


def mask(text: str) -> str:
    """The text with each secret replaced. Its lines keep their numbers."""
    parts: list[str] = []
    position = 0
    for start, end, _ in find_secrets(text):
        if start >= position:  # otherwise it overlaps the last secret, and shares its mask
            parts += [text[position:start], MASK, "\n" * text.count("\n", start, end)]
        position = max(position, end)
    parts.append(text[position:])
    return "".join(parts)


def secret_faults(text: str) -> list[Fault]:
    """A fault for each secret, which names its kind and never its value."""
    counter = LineCounter(text)
    faults = []
    for secret in find_secrets(text):
        message = f"this line holds what looks like {secret.kind}"
        cure = "revoke it, then write where it is kept in place of its value"
        faults.append(Fault("secret", counter.line_at(secret.start), message, cure))
    return faults
