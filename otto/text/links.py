"""The links in a piece of prose, which is text with its code blanked out."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from otto.text.display import printable
from otto.text.lines import LineCounter
from otto.text.markdown import BLANK, blank
from otto.text.regex import lazy_pattern

# Group 1 is a bare name, which is certainly a link. Group 2 is anything else in double brackets.
_WIKILINK = lazy_pattern(
    r"\[\[(?<!\\\[\[)(?:((?!reply_to)[A-Za-z][\w-]*)\]\](?!\()|([^\[\]\n]+)\]\])"
)
_NOT_A_NAME = lazy_pattern(r"""(?x)
    [-+\d.\s]+ (?: , [-+\d.\s]* )+ $    # [[1, 2]], a list of numbers
  | \s* (?: "[^"]*" | '[^']*' ) \s* (?: , | $ )   # [["id"]], a list of strings
  | [^\#]* \s \#\d+ \s* $               # [[task #12]], a reference to a ticket
  | :\^?\w+: $                          # [[:space:]], a character class
  | \s (?: [-!] | [^$]* \$ ) .* \s $    # [[ -f $x ]], a shell test
  | reply_to(?:_current$|:) | \{\{ | \.\.\.\w   # OpenClaw's directive, a template, [[...route]]
  | [.…\s]* $                           # [[...]], a placeholder
""")
# A bullet, number or emoji, and then a wikilink or a link to a local file.
_INDEX_ENTRY = lazy_pattern(r"[\W\d]{0,8}\[(?:\[|[^\]]*\]\((?!\w+:))")
_URL_IN_PARENTHESES = lazy_pattern(r"\([^\s()]*[:/.#][^\s)]*[\s)]")
# The end of `[text](path.md)` or of `[label]: path.md`, from the closing bracket on.
_FILE_LINK = lazy_pattern(r"""(?mx)
    \] [(:] [ ]{0,9} <?
    ( [^\n<>\[\]:\#?\0]{1,500}? \.md ) (?= [\#)>] | [ ]+["'] | [ ]*$ )
""")
_LABEL = lazy_pattern(r"(?m)^ {0,3}\[[^\]\n]{1,500}\Z")
_MAX_LABEL_LENGTH = 504  # with its indentation and its opening bracket


class LabelledSpan(NamedTuple):
    """Where the inside of `[[target|label]]` lies, and its parts as they are written.

    `bar` is `|`, or `\\|` in a table. Without a label, `bar` and `label` are empty.
    """

    start: int
    end: int
    target: str
    bar: str
    label: str


class FileLinkSpan(NamedTuple):
    """Where the path of a markdown link lies, and that path with its `%20` escapes undone."""

    start: int
    end: int
    path: str


def wikilinks(prose: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The target of each wikilink, with any `#heading` or `^block`, and the line of each."""
    targets = []
    lines = []
    # This runs on every file, and a LineCounter would make it a tenth slower.
    line = 1
    counted_to = 0
    for match in _WIKILINK.finditer(prose):
        if target := match[1] or _target(match):  # group 1 is a plain name: no call is needed
            start = match.start()
            line += prose.count("\n", counted_to, start)
            counted_to = start
            targets.append(target)
            lines.append(line)
    return tuple(targets), tuple(lines)


def wikilink_spans(prose: str) -> Iterator[tuple[int, str]]:
    """The offset and text of each wikilink's target."""
    for match in _WIKILINK.finditer(prose):
        target = _target(match)
        if target and target in match[0]:  # it is not there if `printable` changed it
            yield match.start() + match[0].index(target), target


def labelled_spans(prose: str) -> Iterator[LabelledSpan]:
    """The place and parts of each wikilink, whether or not it has a label."""
    for match in _WIKILINK.finditer(prose):
        if _target(match):
            inside = match[0][2:-2]
            first_bar = re.search(r"\\?\|", inside)
            target, bar, label = inside.partition(first_bar[0] if first_bar else "|")
            yield LabelledSpan(match.start() + 2, match.end() - 2, target, bar, label)


def _target(match: re.Match[str]) -> str:
    """What a `_WIKILINK` match points to, without its label, or "" if it is not a link."""
    plain_name, other_content = match.groups("")
    if plain_name:
        return plain_name
    target = other_content.partition("|")[0].removesuffix("\\")  # in a table, the bar is `\|`
    if BLANK in target or _NOT_A_NAME.match(target[:1000]):
        return ""
    text = match.string
    start, end = match.span()
    if target.isdigit() and re.match(r"[\w)\]]", text[start - 1 : start], re.ASCII):
        return ""  # a subscript, as in `rows[[1]]`
    if _URL_IN_PARENTHESES.match(text, end, end + 2000):
        return ""  # the text of a markdown link, as in `[[1]](https://example.org)`
    return printable(target.strip())


def file_links(prose: str) -> Iterator[tuple[str, int]]:
    """The path and line of each markdown link to a local `.md` file."""
    counter = LineCounter(prose)
    for span in file_link_spans(prose):
        yield span.path, counter.line_at(span.start)


def file_link_spans(prose: str) -> Iterator[FileLinkSpan]:
    """The place and path of each markdown link to a local `.md` file."""
    for match in _FILE_LINK.finditer(prose):
        is_inline = match[0].startswith("](")  # `[text](path.md)`, and not `[label]: path.md`
        if is_inline or _ends_label(prose, match.start()):
            yield FileLinkSpan(match.start(1), match.end(1), unquote(match[1]))


def _ends_label(prose: str, bracket: int) -> bool:
    """Whether the `]` at this offset closes a `[label]` that starts its line."""
    return bool(_LABEL.search(prose, max(0, bracket - _MAX_LABEL_LENGTH), bracket))


def unquote(path: str) -> str:
    if "%" not in path:
        return path
    from urllib import parse  # slow to import, and seldom needed

    return parse.unquote(path)


def split_target(target: str) -> tuple[str, str]:
    """A target's node and its heading or block: `a#b` and `a^b` both give `a` and `b`."""
    if "#" not in target and "^" not in target:
        return target, ""
    node, part = re.split(r"[#^]", target, maxsplit=1)
    return node.strip(), part.lstrip("^").strip()


def beside(source: str, path: str) -> str:
    """Where a relative link in the file `source` leads, as a path from the graph's folder."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), path))


def opens_with_link(line: str) -> bool:
    """Whether a line is an entry of an index, as `- [Deploys](deploy.md): never on Friday` is."""
    return bool(_INDEX_ENTRY.match(line))


# Where the wikilinks of Dendron and Obsidian differ from Otto's.

_DENDRON_SCHEME = "dendron://"
# A comment, a block of maths, or maths in a line, whose dollar signs touch it and are not prices.
_COMMENT_OR_MATHS = lazy_pattern(r"""(?sx)
    %% .*? %%
  | (?<!\\) \$\$ (?: (?!\n\n) . )*? \$\$
  | (?<![\\\w]) \$ (?![\s\d]) [^$\n]{1,500} (?<![\s\\]) \$ (?!\w)
""")


def is_dendron_note(fields: Mapping[str, object]) -> bool:
    """Whether this is the frontmatter that Dendron gives to each of its notes."""
    updated = str(fields.get("updated"))
    is_in_milliseconds = updated.isdigit() and len(updated) == 13
    return "id" in fields and (is_in_milliseconds or {"title", "desc"} <= fields.keys())


def is_label_first(second_part: str, in_dendron_note: bool) -> bool:
    """Whether a wikilink is surely Dendron's `[[label|target]]`, given what follows its bar."""
    second_part = second_part.strip()
    return bool(second_part) and (in_dendron_note or second_part.startswith(_DENDRON_SCHEME))


def foreign_target(first_part: str, second_part: str, in_dendron_note: bool) -> str:
    """The target of `[[first|second]]` in another tool's file. Dendron puts its target second.

    If the order is unknown, both parts are returned as `first|second`.
    """
    if is_label_first(second_part, in_dendron_note):
        return second_part.strip()
    return "|".join(filter(None, (first_part.strip(), second_part.strip())))


def split_vault(target: str) -> tuple[str, str]:
    """A target's vault, if it names one, and the rest: `dendron://main/a` gives `main` and `a`."""
    if not target.startswith(_DENDRON_SCHEME):
        return "", target
    vault, _, rest = target.removeprefix(_DENDRON_SCHEME).partition("/")
    return vault, rest


def without_comments_and_maths(prose: str) -> str:
    """The prose with `%% comments %%` and `$maths$` blanked out. Offsets and line ends stay."""
    if "%%" not in prose and "$" not in prose:
        return prose
    return _COMMENT_OR_MATHS.sub(lambda match: blank(match[0]), prose)
