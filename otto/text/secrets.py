"""Private keys, tokens and passwords: finding them, and masking them wherever Otto shows text.

`find_secrets` gives what is surely a credential, since the `secret` law must raise no false alarm.
`find_possible_secrets` also gives what may be one, for text that Otto is free not to keep.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.credentials import GENERATED, credential_places, credential_span, possible_values
from otto.text.lines import LineCounter
from otto.text.problems import Problem, parse_problem
from otto.text.regex import lazy_pattern

MASK = "(secret masked)"
PLAIN_MASK = "(masked)"  # for what may or may not be a secret
_SHAPES = {
    "an AWS access key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a GitHub token": (
        r"gh[pousr]\\?_[A-Za-z0-9]{36,}|ghs_[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|github_pat_\w{40,}"
    ),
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
# A token may go on past its known shape, in further parts.
_FURTHER_PARTS = lazy_pattern(r"(?a)(?:[._-]{1,4}[A-Za-z0-9]+)*")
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
        r"_(?:pat_|live_|(?<=ghs_)|[A-Za-z0-9]{34})",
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
    secrets = _tokens_and_keys(text)
    covered = {offset for start, end, _ in secrets for offset in range(start, end)}
    for start, end in set(filter(None, map(credential_span, credential_places(text)))):
        if covered.isdisjoint(range(start, end)):
            secrets.append(Secret(start, end, "a password or a key"))
    return sorted(secrets)


def find_possible_secrets(text: str) -> list[Secret]:
    """Known tokens and keys, plus each word that looks random or stands where a secret would.

    Those extra words have an empty `kind`. The results are in order, and may overlap.
    """
    secrets = _tokens_and_keys(text)
    starts = {secret.start for secret in secrets}
    spans = list(possible_values(text))
    spans += [word.span() for word in re.finditer(GENERATED, text)]
    return sorted(secrets + [Secret(start, end, "") for start, end in spans if start not in starts])


def _tokens_and_keys(text: str) -> list[Secret]:
    for first_char, hint in _HINTS:  # a quick filter, since most texts have neither
        if first_char in text and hint.search(text):
            return [*_tokens(text), *_private_keys(text)]
    return []


def _tokens(text: str) -> Iterator[Secret]:
    """The tokens of a known shape, such as GitHub's, that are not placeholders."""
    kinds = list(_SHAPES)  # `_TOKEN` has one group for each, in this order
    for token in re.finditer(_TOKEN, text):
        if token.lastindex and not re.search(_PLACEHOLDER, token[0]):
            end = (_FURTHER_PARTS.match(text, token.end()) or token).end()
            yield Secret(token.start(), end, kinds[token.lastindex - 1])


def _private_keys(text: str) -> Iterator[Secret]:
    before_first, *pieces = re.split(f"({_KEY_BEGIN})", text)
    start = len(before_first)
    for header, rest in zip(pieces[::2], pieces[1::2], strict=True):
        if length := _key_length(rest):
            yield Secret(start, start + len(header) + length, "a private key")
        start += len(header) + len(rest)


def _key_length(after_header: str) -> int:
    """How much of the text after a BEGIN line is a key: 0 if a placeholder or no key follows.

    The key runs through its END line or, without one, as far as the lines look like base64.
    """
    first_line = re.match(_FIRST_KEY_LINE, after_header)
    if not first_line or re.search(_PLACEHOLDER, first_line[0][-99:]):  # not its headers
        return 0
    if end_line := re.search(_KEY_END, after_header[:20000]):
        return end_line.end()
    further_lines = re.compile(_FURTHER_KEY_LINES).match(after_header, first_line.end())
    return (further_lines or first_line).end()


def mask(text: str) -> str:
    """The text with each secret replaced. Its lines keep their numbers."""
    return _with_masks(text, find_secrets(text))


def mask_possible(text: str) -> str:
    """Like `mask`, for all that may be a secret: `mysql -pwombat` gives `mysql -p(masked)`."""
    return _with_masks(text, find_possible_secrets(text))


def _with_masks(text: str, secrets: list[Secret]) -> str:
    parts: list[str] = []
    position = 0
    for start, end, kind in secrets:
        if start >= position:  # otherwise it overlaps the last secret, and shares its mask
            replacement = MASK if kind else PLAIN_MASK
            parts += [text[position:start], replacement, "\n" * text.count("\n", start, end)]
        position = max(position, end)
    parts.append(text[position:])
    return "".join(parts)


def secret_problems(text: str) -> list[Problem]:
    """A problem for each secret, which names its kind and never its value."""
    counter = LineCounter(text)
    problems = []
    for secret in find_secrets(text):
        message = f"this line holds what looks like {secret.kind}"
        cure = "revoke it, then write where it is kept in place of its value"
        problems.append(parse_problem("secret", counter.line_at(secret.start), message, cure))
    return problems
