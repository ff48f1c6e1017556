"""The links in a piece of prose."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from otto.text.display import printable
from otto.text.markdown import BLANK

# The first group is the usual link, a bare name, which needs no second look.
_WIKILINK = re.compile(
    r"\[\[(?<!\\\[\[)(?:((?!reply_to)[A-Za-z][\w-]*)\]\](?!\()|([^\[\]\n]+)\]\])"
)
_NOT_A_NAME = r"""(?x)
    [-+\d.\s]+ (?: , [-+\d.\s]* )+ $    # [[1, 2]], a list of numbers
  | \s* (?: "[^"]*" | '[^']*' ) \s* (?: , | $ )   # [["id"]], a list of strings
  | [^\#]* \s \#\d+ \s* $               # [[task #12]], a reference to a ticket
  | :\^?\w+: $                          # [[:space:]], a character class
  | \s (?: [-!] | [^$]* \$ ) .* \s $    # [[ -f $x ]], a shell test
  | reply_to(?:_current$|:) | \{\{ | \.\.\.\w   # OpenClaw's directive, a template, [[...route]]
  | [.…\s]* $                           # [[...]], a placeholder
"""
_FILE_LINK = r"""(?mx)
    (?: \]\( | ^[ ]{0,3} \[ [^\]\n]{1,500} \]: ) [ ]{0,9} <?
    ( [^\n<>\[\]:\#?\0]{1,500}? \.md ) (?= [\#)>] | [ ]+["'] | [ ]*$ )
"""


def wikilinks(prose: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The target of each wikilink, with any `#heading` or `^block`, and the line of each."""
    targets, lines, line, at = [], [], 1, 0
    for found in _WIKILINK.finditer(prose):
        if target := found[1] or _target(found):
            start = found.start()
            line += prose.count("\n", at, start)
            at = start
            targets.append(target)
            lines.append(line)
    return tuple(targets), tuple(lines)


def wikilink_spans(prose: str) -> Iterator[tuple[int, str]]:
    """The offset and text of each wikilink's target."""
    for found in _WIKILINK.finditer(prose):
        if (target := found[1] or _target(found)) and target in found[0]:
            yield found.start() + found[0].index(target), target


def labelled_spans(prose: str) -> Iterator[tuple[int, int, str, str, str]]:
    """The start and end of what is in each wikilink's brackets, and its target, bar and label."""
    for found in _WIKILINK.finditer(prose):
        if found[1] or _target(found):
            first, bar, second = [*re.split(r"(\\?\|)", found[0][2:-2], maxsplit=1), "", ""][:3]
            yield found.start() + 2, found.end() - 2, first, bar, second


def labelled_wikilinks(prose: str) -> Iterator[tuple[str, int]]:
    """Each wikilink as `target|label`, since Dendron has them the other way round, and its line."""
    line, at = 1, 0
    for start, _, first, _, second in labelled_spans(prose):
        line, at = line + prose.count("\n", at, start), start
        yield printable("|".join(filter(None, (first.strip(), second.strip())))), line


def _target(found: re.Match[str]) -> str:
    """What a pair of double brackets points to, or nothing if it is not a link."""
    text, start, end = found.string, found.start(), found.end()
    target = found[2].partition("|")[0].removesuffix("\\")
    is_subscript = target.isdigit() and re.match(r"[\w)\]]", text[start - 1 : start], re.ASCII)
    is_link_text = re.match(r"\([^\s()]*[:/.#][^\s)]*[\s)]", text[end : end + 2000])  # [[1]](url)
    if is_subscript or is_link_text or BLANK in target or re.match(_NOT_A_NAME, target[:1000]):
        return ""
    return printable(target.strip())


def file_links(prose: str) -> Iterator[tuple[str, int]]:
    """The path and line of each markdown link to a local `.md` file."""
    line, at = 1, 0
    for start, _, path in file_link_spans(prose):
        line, at = line + prose.count("\n", at, start), start
        yield path, line


def file_link_spans(prose: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of the path in each of those, and that path."""
    return ((*found.span(1), unquote(found[1])) for found in re.finditer(_FILE_LINK, prose))


def unquote(path: str) -> str:
    if "%" not in path:
        return path
    from urllib import parse  # slow to import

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
