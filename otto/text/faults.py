"""What was wrong with a file as it was read."""

from typing import NamedTuple

from otto.text.decoding import invalid_byte_in

# The kinds of fault under the `frontmatter` law.
ABSENT = "absent"  # the file has no frontmatter
UNCLOSED = "unclosed"  # the block has no closing line
MALFORMED = "malformed"  # the text is not YAML
UNSUPPORTED = "unsupported"  # it is YAML, but uses a feature or a size that Otto does not read
MISSING_KEY = "missing key"
WRONG_TYPE = "wrong type"  # a list where text is wanted, or the reverse


class Fault(NamedTuple):
    """A breach of `law` at a line of one file.

    `kind` and the frontmatter `key` are for code, which should never parse the message.
    """

    law: str
    line: int
    message: str
    cure: str
    kind: str = ""
    key: str = ""


def encoding_faults(data: bytes) -> list[Fault]:
    """A fault for the first invalid byte of a file, if it has one."""
    invalid = invalid_byte_in(data)
    return [Fault("encoding", invalid.line, invalid.message, invalid.cure)] if invalid else []
