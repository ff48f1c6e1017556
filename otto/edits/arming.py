"""The keys that arm a gotcha: writing them, and saying when they will not do what is meant."""

import glob
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.document import given_text
from otto.text.display import quoted
from otto.text.fields import Value

SIMPLE_COMMAND = r"(?:\./)?[a-z][\w./-]*(?: [\w./:=@+~*-]+)*"
# A quoted command, and what it must not be run without: "`uv run` without `--frozen`".
_QUOTED_COMMAND = rf"""(?x)
    (?<!\w) (?P<quote>[`"']) (?P<command> (?-x:{SIMPLE_COMMAND}) ) (?P=quote)
    (?: [ ]without[ ] (?:the[ ])? [`"']? (?P<missing> --?\w[\w-]* | [A-Z_]{{2,}}=[\w./-]* ) )?
"""


class Arming(NamedTuple):
    """The keys of a new gotcha."""

    trigger: str | None
    match: Sequence[str]
    unless: Sequence[str]
    always: bool
    symptom: Sequence[str]

    def fields(self) -> dict[str, Value]:
        """The frontmatter for those that are given."""
        fields: dict[str, Value] = {}
        if self.trigger is not None:
            fields["trigger"] = given_text(self.trigger, "trigger")
        for key, texts in (
            ("match", self.match),
            ("unless", self.unless),
            ("symptom", self.symptom),
        ):
            if texts:
                fields[key] = [given_text(text, key) for text in texts]
        if self.always:
            fields["always"] = "true"
        return fields


def globs_for(command: str) -> list[str]:
    """The globs that stop a command, with any further arguments.

    Those for `git push --force` also stop `git push origin --force`, but not `--force-with-lease`.
    """
    exact = glob.escape(command)
    globs = [exact, f"{exact} *"]
    if words_then_flags := re.fullmatch(r"([^-]\S*(?: [^-\s]\S*)*)((?: -\S+)+)", exact):
        words, flags = words_then_flags.groups()
        globs += [f"{words} *{flags}", f"{words} *{flags} *"]
    return globs


def missing_match(name: str, trigger: str) -> str:
    """The notice for a new gotcha without a `match`. It offers one if the trigger has a command."""
    found = re.search(_QUOTED_COMMAND, trigger)
    if not found:
        return (
            f"{name} has no `match`, so it stops no call; if a command or an edit does harm, "
            f"add one with `otto edit {shlex.quote(name)} --set match=GLOB`"
        )
    globs = ", ".join(f'"{text}"' for text in globs_for(found["command"]))
    words = ["otto", "edit", name, "--set", f"match=[{globs}]"]
    if found["missing"]:
        words += ["--set", f"unless=*{found['missing']}*"]
    return f"{name} has no `match`, so it stops no call; this gives it one: {shlex.join(words)}"


def idle_keys(node: Node) -> Iterator[str]:
    """A notice for each of a node's keys that does nothing as it stands."""
    keys = [key for key in ("match", "unless", "always", "symptom") if node.fields.get(key)]
    if keys and node.tier != "gotcha":
        yield f"`{keys[0]}` takes effect only in a gotcha; see `otto mv --tier gotcha`"
    elif "always" in keys and not node.is_always and node.text_of("always").lower() != "false":
        yield f"`always` is {quoted(node.text_of('always'))}, which counts as false; set it to true"
    elif node.is_always and "match" not in keys:
        yield "`always` does nothing without a `match`"
