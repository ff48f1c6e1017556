"""Private keys, tokens and passwords: finding them, and masking them wherever Otto shows text.

`find_secrets` gives what is surely a credential, since the `secret` law must raise no false alarm.
`find_possible_secrets` also gives what may be one, for text that Otto is free not to keep.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.lines import LineCounter
from otto.text.problems import Problem, parse_problem
from otto.text.regex import lazy_pattern

# Credentials that have no shape of their own, and are known by their place: `DB_PW=…`, `-p…`.
#
# `secrets.py` joins these with the tokens, and is what the rest of Otto asks.

# The end of the name of a variable, a key or a flag that holds a credential.
_NAME = r"""
    (?: (?P<password> (?i: pass(?:word|wd|phrase) | (?<=[_-])(?:pass|pw) | (?<=_)pwd ) | 密[码碼]
                    | \b(?:PASS(?!:)|PW) )
      | (?P<token> (?i: secret | (?<!expected[ ])(?<!illegal[ ]) token | (?<=_)auth
                      | (?: (?<=api) | (?<=api[ _-]) | (?<=access[_-]) | (?<=secret[_-])
                          | (?<=private[_-]) | (?<=access) | (?<=secret) | (?<=private) ) key )
                 | (?<=_)KEY )
      | (?i: credentials? | (?<=[_-])key ) | \bKEY )
    (?P<suffix> \d+ | _\w{1,20} )?
"""
# What comes between such a name and its value. `loose` is the way of prose, YAML and source code.
_SEPARATOR = r"""
    (?: =(?![=> ])
      | (?P<loose> \\?["'*`]{0,2}
                   (?: [ ]*(?::=|=>|=(?!=)) | :(?!:) | ： | 是
                     | (?: [ ](?:for|of|to) (?:[ ][\w-]+){1,3} )? [ ]is:?(?=[ ]) )
                   (?:\*\*)? [ ]* (?:\*\*)? )
      | (?P<space> [ ]+(?!-) ) )
"""
_VALUE = r"""
    (?! \((?:secret[ ])?masked\) | (?:True|False|None)\b )
    (?P<value> (?: "(?:[^"\\\n]|\\.){0,500}" | '[^'\n]{0,500}' ) [^\s,;)}`]{0,500}
             | `[^`\n]{1,500}` | (?: \\[ ] | [^\s`] ){1,5000} )
"""
_NAMED = lazy_pattern(f"(?x){_NAME}{_SEPARATOR}{_VALUE}")
# After a space, the name has to be that of a flag or a setting.
_BEFORE_SPACED_NAME = r"(?:(?<![\w-])--[\w-]{0,40}|\b(?:set|setenv|setx|config) \S{0,100})\Z"
_SAME_COMMAND = r"(?=[ ]) [^|;&`\n]{0,500}? [ ]"
# The programs that take a password in an option of their own, by a word that they start with.
# Each has what leads from that word to the option, and then the option.
_OPTIONS = {
    "curl": (_SAME_COMMAND, r"(?: -[A-Za-z]{0,5}[uU][ ]* | --(?:proxy-)?user[ =] ) (?=\S*:)"),
    "mysql": (rf"(?:dump|admin|sh)? {_SAME_COMMAND}", "-p"),
    "mariadb": (rf"(?:-dump|-admin)? {_SAME_COMMAND}", "-p"),
    "sqlcmd": (_SAME_COMMAND, "-P[ ]*"),
    "sshpass": ("[ ]+", "-p[ ]*"),
    "login": (rf"(?=[^|;&`\n]{{0,500}} [ ](?:-u|--username)\b) {_SAME_COMMAND}", "-p[ ]*"),
    "mongo": (rf"(?:sh|dump|restore|export|import)? {_SAME_COMMAND}", "-p[ ]*"),
    "redis-cli": (_SAME_COMMAND, "-a[ ]+"),
}
_PIPED = r"echo (?:[ ]-n)? [ ] (?=[^|\n]{1,200} \| [^|;&\n]{0,200} --password-stdin)"
_IN_HEADER = lazy_pattern(
    rf"(?x) (?: (?i:authorization:[ ](?:bearer|basic|token)) | \bBearer ) [ ] (?P<token>) {_VALUE}"
)
_IN_URL = lazy_pattern(
    r"://(?P<user>[^\s/:@]{0,100}):(?P<password>)(?P<value>[^\s/]{1,200})@(?P<host>[\w.-]*)"
)
# Each pattern, by the lower-case word at which it is tried. To find a word is far quicker than to
# search with a pattern, and most texts have none.
_BY_NAME = [
    *((word, _NAMED) for word in ("pass", "pw", "secret", "token", "key", "credential", "auth")),
    *((word, _IN_HEADER) for word in ("authorization:", "bearer ")),
    ("vault login ", lazy_pattern(rf"(?x) vault[ ]login[ ] (?!-) (?P<password>) {_VALUE}")),
]
_PROGRAM = r"(?x) (?<![\w-]) (?<!name[ ])"  # in `--name mysql` it is a container's name
_BY_OPTION = [
    *(
        (program, lazy_pattern(f"{_PROGRAM} {program} {lead} {option} (?P<password>) {_VALUE}"))
        for program, (lead, option) in _OPTIONS.items()
    ),
    ("echo", lazy_pattern(f"{_PROGRAM} {_PIPED} (?P<password>) {_VALUE}")),
]
# The start of any of those options. Most texts have none, which spares looking for each program.
_ANY_OPTION = lazy_pattern(r"-(?<= -)(?:[pPa]|[A-Za-z]{0,5}[uU]|-(?:proxy|user|password-stdin))")
# Places that are too unsure for a finding, such as those of `mysqlcheck -p…` and `az login -p …`.
_UNSURE = [
    *(
        (program, lazy_pattern(rf"(?x) \b{program} [^|;\n]{{0,500}}? [ ] {option} {_VALUE}"))
        for program, (_, option) in _OPTIONS.items()
    ),
    ("basic ", lazy_pattern(rf"(?x) \bBasic[ ] {_VALUE}")),
]
_UNSURE_IN_URL = lazy_pattern(r"://[^\s/:@]{0,100}:(?P<value>\S{1,200})@")
# A value at its longest: quotes may hold a line break, and a backtick may be part of a word.
_MAX_VALUE_LENGTH = lazy_pattern(r""""(?:[^"\\]|\\.){0,500}"|'[^']{0,500}'|(?:[^\s`]|`\w){0,500}""")

# A variable, a template, a path, an address, a port, or a value that was cut short.
_NOT_LITERAL = r"""(?x)
    ^[$<{%\[(/~.*@\\#\s-] | [${][{(] | \.\.\.|… | \*\* | \*$ | :// | ^[\d:./]+$
  | ^[A-Z\d]+(?:_[A-Z\d]+)+$
"""
# What source code would assign: a call, an attribute, or an expression.
_CODE = r"[<(\[{=!$](?!$)|^[A-Za-z_]\w*(?:[./]\w+)+$"
_PLACEHOLDER_PASSWORD = (
    r"(?i)your|example|change|replace|here$|xxx|redacted|placeholder|abcd|asdf|12345"
)
# What the passwords of manuals and of test servers are made of, as `my-secret-pw1` is.
_STOCK = r"(?:p[a@][s$5]{2}(?:w[o0]?r?d)?|s[e3]cr[e3]t|token|test|dummy|fake|sample|local|dev|pw)"
_HAS_STOCK_WORD = rf"(?i)(?<![a-z]){_STOCK}(?![a-z])|^[a-z]+123\W?$"
# A word of a program or of a sentence, such as `base64` or `sha256-hashed`.
_ORDINARY = r"""(?x) (?i:base|argon|pbkdf|oauth)\d\w* | [A-Za-z]{1,3}-?\d+ | [A-Za-z]+!*
    | (?:[A-Z]?[a-z]+\d*|[A-Z]+\d*|\d+) (?: [-_/:.] (?:[A-Z]?[a-z]+\d*|[A-Z]+\d*|\d+[a-z]*) )+"""
# Letters of both cases and a digit, in no name such as `Int32Array`; or a long hexadecimal number.
GENERATED = r"""(?x) (?<![A-Za-z0-9])
    (?: (?=[A-Za-z]{0,99}\d) (?=[a-z0-9]{0,99}[A-Z]) (?=[A-Z0-9]{0,99}[a-z])
        (?! [a-z]{0,20} (?:[A-Z][a-z]{2,20}\d{0,3}){2,9} (?![A-Za-z0-9]) ) [A-Za-z0-9]{8,}
      | [a-f0-9]{32,} )
"""
# Such a name says where a credential is or what it is called, or is of a key that anyone may see.
_NO_CREDENTIAL = r"(?i)_(?:id|name|file|path|url|hash|ref|arn)$|pub|site_|cache_|idempot"


def credential_places(text: str) -> Iterator[re.Match[str]]:
    """Each place where a credential would stand. Its group `value` is what does stand there."""
    lowered = _lowered(text)
    for word, pattern in _BY_NAME + _BY_OPTION if _ANY_OPTION.search(text) else _BY_NAME:
        if word in lowered:
            yield from _places_at(word, pattern, text, lowered)
    if "@" in text:
        yield from _IN_URL.finditer(text)
    if "密" in text:
        yield from _places_at("密", _NAMED, text, text)


def possible_values(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of all that may be a credential by its place, for masking it whole."""
    places = list(credential_places(text))
    lowered = _lowered(text)
    for word, pattern in _UNSURE:
        places += _places_at(word, pattern, text, lowered)
    for place in places:
        start, end = place.span("value")
        if not place[0].startswith("://") and (longest := _MAX_VALUE_LENGTH.match(text, start)):
            end = max(end, longest.end())
        yield start, end
    if "@" in text:
        yield from (url.span("value") for url in _UNSURE_IN_URL.finditer(text))


def _lowered(text: str) -> str:
    """The text in lower case, with each character at the same offset."""
    return text.encode("ascii", "replace").lower().decode()


def _places_at(
    word: str, pattern: re.Pattern[str], text: str, lowered: str
) -> Iterator[re.Match[str]]:
    """The matches of a pattern that start where the lower-case text has a word."""
    start = lowered.find(word)
    while start >= 0:
        place = pattern.match(text, start)
        if place and pattern is _NAMED and place["space"]:
            before = text[max(0, start - 110) : start]
            place = place if re.search(_BEFORE_SPACED_NAME, before) else None
        if place:
            yield place
        start = lowered.find(word, place.end("value") if place else start + 1)


def real_value(place: re.Match[str]) -> tuple[int, int] | None:
    """The start and end of the value at a place, unless it may be a placeholder or mere text."""
    written = place["value"]
    quote = written[0] if written[0] in "\"'`" and written[0] in written[1:] else ""
    start = place.start("value") + len(quote)
    value = written[1:].partition(quote)[0] if quote else _unquoted_value(written)
    if place[0].startswith("curl"):  # `user:password`
        start += value.find(":") + 1
        value = value.partition(":")[2]
    return (start, start + len(value)) if _is_real(value, place) else None


def _unquoted_value(written: str) -> str:
    """A value without the punctuation of the sentence, the table or the query that it is in."""
    value = re.split(r"""["'|\\]|[,;](?!\w)|[,;&]\w+=|&&|[^!-~…]""", written)[0]
    return value if "..." in value else value.removesuffix("**").rstrip(".:)]}?")


def _is_real(value: str, place: re.Match[str]) -> bool:
    """Whether the value at a place is surely a credential."""
    groups = place.groupdict()
    name = _name_at(place)
    is_password = groups.get("password") is not None
    if not (is_password or groups.get("token") is not None) or re.search(_NO_CREDENTIAL, name):
        return False
    if _is_placeholder(value) or value == groups.get("user"):
        return False
    # A long key in base64 is cut up by slashes and plus signs.
    whole = re.sub("[/+]", "", value) if re.fullmatch(r"[A-Za-z\d/+=]{32,}", value) else value
    if " " not in value and re.search(GENERATED, whole):
        return True
    if not is_password or groups.get("suffix") or re.search(_HAS_STOCK_WORD, value):
        return False
    has_digit_or_sign = bool(re.search(r"[\d!@#%^&*]", value))
    # In a command, an address or an upper-case variable, what stands there is the value itself.
    if not name or (name.isupper() and not groups["loose"]):
        # A short plain word, such as `postgres`, is mostly the password of a server for tests.
        is_long = bool(re.fullmatch(r"[A-Za-z -]{12,}", value))
        return has_digit_or_sign or is_long or _is_remote(groups.get("host") or "")
    is_text = " " in value or re.fullmatch(_ORDINARY, value) or re.search(_CODE, value)
    return has_digit_or_sign and not is_text


def _name_at(place: re.Match[str]) -> str:
    """The whole name of a variable, a key or a flag. Empty for a place of another kind."""
    if "suffix" not in place.re.groupindex:
        return ""
    before = re.split(r"\W", place.string[max(0, place.start() - 60) : place.start()])[-1]
    return before + re.split(r"\W", place[0])[0]


def _is_placeholder(value: str) -> bool:
    if len(value) < 6 or re.search(_NOT_LITERAL, value) or re.search(_PLACEHOLDER_PASSWORD, value):
        return True
    return len(re.sub(rf"(?i){_STOCK}|[^a-z]", "", value)) < 4


def _is_remote(host: str) -> bool:
    return "." in host and not re.search(r"^127\.|^0\.|local|example|\.(?:test|invalid)$", host)


# Private keys, tokens and passwords: finding them, and masking them wherever Otto shows text.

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
    secrets = _known_shapes(text)
    shaped = {offset for start, end, _ in secrets for offset in range(start, end)}
    for start, end in set(filter(None, map(real_value, credential_places(text)))):
        if shaped.isdisjoint(range(start, end)):
            secrets.append(Secret(start, end, "a password or a key"))
    return sorted(secrets)


def find_possible_secrets(text: str) -> list[Secret]:
    """Also whatever stands in a credential's place, or looks generated. Those have no `kind`."""
    secrets = _known_shapes(text)
    starts = {secret.start for secret in secrets}
    spans = list(possible_values(text))
    spans += [word.span() for word in re.finditer(GENERATED, text)]
    return sorted(secrets + [Secret(start, end, "") for start, end in spans if start not in starts])


def _known_shapes(text: str) -> list[Secret]:
    for first_char, hint in _HINTS:
        if first_char in text and hint.search(text):
            return [*_tokens(text), *_private_keys(text)]
    return []


def _tokens(text: str) -> Iterator[Secret]:
    kinds = list(_SHAPES)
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
    return _replaced(text, find_secrets(text))


def mask_possible(text: str) -> str:
    """Like `mask`, for all that may be a secret: `mysql -pwombat` gives `mysql -p(masked)`."""
    return _replaced(text, find_possible_secrets(text))


def _replaced(text: str, secrets: list[Secret]) -> str:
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
    """A fault for each secret, which names its kind and never its value."""
    counter = LineCounter(text)
    problems = []
    for secret in find_secrets(text):
        message = f"this line holds what looks like {secret.kind}"
        cure = "revoke it, then write where it is kept in place of its value"
        problems.append(parse_problem("secret", counter.line_at(secret.start), message, cure))
    return problems
