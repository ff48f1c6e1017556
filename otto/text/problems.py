"""What is wrong with a file or a graph."""

from typing import NamedTuple

from otto.text.decoding import invalid_byte_in

# The kinds of problem under the `frontmatter` law.
ABSENT = "absent"  # the file has no frontmatter
UNCLOSED = "unclosed"  # the block has no closing line
MALFORMED = "malformed"  # the text is not YAML
UNSUPPORTED = "unsupported"  # it is YAML, but uses a feature or a size that Otto does not read
MISSING_KEY = "missing key"
WRONG_TYPE = "wrong type"  # a list where text is wanted, or the reverse

ERROR = "error"
WARNING = "warning"


class Finding(NamedTuple):
    """One broken law. `path` is relative to the graph, and `line` counts from 1."""

    law: str
    level: str
    path: str
    line: int
    message: str
    cure: str


class Problem(NamedTuple):
    """What the parser or a law has found. It becomes a `Finding` once settings give it a level."""

    path: str
    line: int
    message: str
    cure: str
    law: str = ""  # given by the parser; a law need not name itself
    kind: str = ""  # under the `frontmatter` law, one of the kinds above
    key: str = ""  # the frontmatter key that it is about
    is_warning: bool = False  # even though the law's level is error
    excess: float = 0  # how far a cap is exceeded


def parse_problem(
    law: str, line: int, message: str, cure: str, kind: str = "", key: str = ""
) -> Problem:
    """A problem met while parsing a text. Its path is filled in when it is reported."""
    return Problem("", line, message, cure, law, kind, key)


def encoding_problems(data: bytes) -> list[Problem]:
    if invalid := invalid_byte_in(data):
        return [parse_problem("encoding", invalid.line, invalid.message, invalid.cure)]
    return []


def count_errors(findings: list[Finding]) -> int:
    return sum(finding.level == ERROR for finding in findings)
