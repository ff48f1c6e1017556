"""Parsing a node's references to the code, and telling which of them it says are gone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.checks.code.stale import KNOWN_GONE
from otto.graph.instructions import includes_in, rule_folder_of, written_globs
from otto.graph.node import NodeInfo, stem_of
from otto.graph.parsing import STRUCK
from otto.text.commonmark import code_ranges
from otto.text.dates import day_in, first_day_in
from otto.text.frontmatter import body_offset, locate_block
from otto.text.markdown import prose
from otto.text.secrets import find_secrets
from otto.text.sections import sections_of

# The kinds of reference.
PATH = "path"  # from any folder: `src/app.py`, `app.py`, `src/`
LINK = "link"  # the target of a markdown link
INCLUDE = "include"  # the path after an `@`
MODULE = "module"  # `shop.billing`, for shop/billing.py
GLOB = "glob"  # from any folder, as a gotcha's `match` is
RULE_GLOB = "rule glob"  # from the folder that a rule file is for
NAME = "name"  # an identifier
MAKE_TARGET = "make target"
SCRIPT = "package script"
FILE_KINDS = (PATH, LINK, INCLUDE, MODULE, GLOB, RULE_GLOB)

_MAX_CODE_CHARS = 300  # characters of a code span or a command, past which it is a listing or data
# The opening line of a fenced code block, and its language.
_FENCE = re.compile(r"[^`~\n]*(?:```+|~~~+) *(\w*)[^`\n]*\n")
_SHELLS = ("bash", "sh", "shell", "zsh", "console")
# The path in `[label](path)` or `[label]: path`, but not a URL.
_LINK_TARGET = re.compile(r"(?m)(?:\]\(|^ {0,3}\[[^\]\n]+\]: +)<?([^\s<>()#?:\0]+)(?![^\s>)#?])")
# A link's label that repeats the end of its target: `[app.py](../src/app.py)`.
_PATH_AS_LABEL = re.compile(r"\[([\w./-]+)\](?=\([^\s():]*\1[#)])")
_URL = re.compile(r"\w+://\S+")
# A path or a glob, but not one that touches a placeholder such as `$HOME`, `<name>` or `{a,b}`,
# nor one on another machine or in another revision, after `host:` or `v1.0:`.
_PATH = re.compile(r"""(?x)
    (?<![\w/.*@+~$<>{}\\-]) (?<!\w:)
    (?: [\w.*@+/-] | (?<=/) (?: [\[(]+ [\w.@-]+ [\])]+ | \$ (?=[a-z]) ) )+
    (?![\w/.*@+$<{\\-])
""")
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w*|[A-Z][a-z]+file")
_PATH_WITH_SPACES = re.compile(r"[\w.-]+/[\w ./-]* [\w ./-]*\.\w+")
# `shop.billing`: alone, after `python -m`, or in an import.
_DOTTED_MODULE = re.compile(r"(?:^|-m |from |import )([a-z_]\w*(?:\.[A-Za-z_]\w*)+)(?![^\s(:])")
# An identifier of three or more characters that is not part of a path, a flag or a placeholder.
_WORD = re.compile(r"(?<![\w/$<{@-])[A-Za-z_]\w{2,}(?![\w/*-])", re.ASCII)
# A word that cannot be prose: `parse_args`, `parseArgs`, `ArgParser`, `HTTPServer`.
CODE_SHAPED = re.compile(r"\w*(?:_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2})\w*")
_ONE_NAME = re.compile(r"[\w.:#]+(?:\(.*\))?")  # `retry`, `Cart.add(item)`, `Cart::new`
_MAKE = re.compile(r"(?<![\w./-])g?make((?: +[\w./=:%-]+)+)")
# `npm run build` or `pnpm --filter web test`: the package manager, its options and the script.
_PACKAGE_SCRIPT = re.compile(r"""(?x) (?<![\w./-])
    (?: npm | pnpm | yarn | bun )
    (?: [ ]+ (?:--filter|-F|--prefix|--cwd|--dir|-C|--workspace|workspace) [ =] \S+
      | [ ]+ -[\w-]+ ){0,5}
    [ ]+ (?P<run> run(?:-script)? [ ]+ (?: -[\w-]+ [ ]+ )* )?
    (?P<name> \w (?: [\w:.-]* \w )? ) (?![\w:.-]*[\w*<{$])
""")
# A gotcha's globs, and the examples that test them.
_GLOB_KEYS = ("match", "unless", "needs", "then", "fires_on", "quiet_on")


class Reference(NamedTuple):
    """A reference as it is written, and its offset in the node's text.

    `is_alone` is true if it is a whole link, code span, include or glob, and not part of a command.
    `is_in_globs` is true if it is in `paths`, or in a gotcha's globs or their examples.
    """

    kind: str
    text: str
    start: int
    is_alone: bool = False
    is_in_globs: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def references_in(node: NodeInfo, text: str, has_includes: bool) -> list[Reference]:
    """The references in a node's text, in order, without any that overlap a secret.

    One word may give several, each of another kind. With `has_includes`, `@path` is one too.
    """
    offset = body_offset(text)
    found = [*_in_frontmatter(node, text), *_shifted(_in_body(text[offset:]), offset)]
    if has_includes:
        for path, start in includes_in(text):
            is_unescaped = text.startswith(path, start)  # a space is written `\ `
            found.append(Reference(INCLUDE, path, start, is_alone=is_unescaped))
    references = list(dict.fromkeys(found))
    for start, end, _ in find_secrets(text):
        references = [other for other in references if other.end <= start or other.start >= end]
    return sorted(references, key=lambda reference: reference.start)


def _in_frontmatter(node: NodeInfo, text: str) -> Iterator[Reference]:
    """The references in the frontmatter's code spans, and the globs of a rule or a node."""
    block = locate_block(text)
    if not block:
        return
    start, end, _ = block
    for span in re.compile(r"`([^`\n]+)`").finditer(text, start, end):
        yield from _shifted(_in_span(span[1]), span.start(1))
    if rule := rule_folder_of(node.path):
        _, folder = rule
        for glob in written_globs(folder, node, text):
            for offset in _value_offsets(glob, folder.key, text):
                yield Reference(RULE_GLOB, glob, offset, is_alone=True)
    else:
        for glob in node.list_of("paths"):
            for offset in _value_offsets(glob, "paths", text) if glob[0] != "!" else ():
                yield Reference(GLOB, glob, offset, is_alone=True, is_in_globs=True)
    if node.tier != "gotcha":
        return
    for key in _GLOB_KEYS:
        for glob in node.list_of(key):
            for offset in _value_offsets(glob, key, text):
                if "{" in glob and "/" in glob and " " not in glob:  # such as `keys/*.{key,pem}`
                    yield Reference(GLOB, glob, offset, is_alone=True, is_in_globs=True)
                for reference in _shifted(_in_command(glob), offset):
                    yield reference._replace(is_in_globs=True)


def _value_offsets(value: str, key: str, text: str) -> Iterator[int]:
    """The offsets at which a whole value appears under one key of the frontmatter."""
    key_and_its_lines = rf"(?m)^ *{key}:.*(?:\n[ -].*)*"
    entry = re.search(key_and_its_lines, text[: body_offset(text)])
    if entry:
        # Between spaces, quotes, commas or brackets, and perhaps after `./`.
        whole = re.compile(rf"(?:[\s\"'\[,]|\./)({re.escape(value)})(?![^\s\"'\],])")
        yield from (match.start(1) for match in whole.finditer(text, *entry.span()))


def _in_body(body: str) -> Iterator[Reference]:
    """The references in a body's shell code blocks, inline code spans and markdown links."""
    for start, end in code_ranges(body):
        if fence := _FENCE.match(body, start, end):
            if fence[1].lower() in _SHELLS:
                yield from _shifted(_in_script(body[fence.end() : end]), fence.end())
        elif body[start] == "`":
            code = body[start:end].strip("`").strip()
            yield from _shifted(_in_span(code), body.index(code, start))
    if "]" in body:
        without_code = prose(body)
        for link in _LINK_TARGET.finditer(without_code):
            yield Reference(LINK, link[1], link.start(1), is_alone=True)
        for label in _PATH_AS_LABEL.finditer(without_code):
            yield Reference(PATH, label[1], label.start(1), is_alone=True)


def _in_script(script: str) -> Iterator[Reference]:
    """The references in a shell code block, outside its comments."""
    for line in re.finditer(r"(?m)^[^#\n]+", script):
        for reference in _shifted(_in_command(line[0]), line.start()):
            yield reference._replace(is_alone=False)


def _in_span(code: str) -> Iterator[Reference]:
    """The references in an inline code span.

    A plain word is a name only if the span is one name: `retry` in `retry(n)`, not in `git retry`.
    """
    if len(code) > _MAX_CODE_CHARS:
        return
    if _PATH_WITH_SPACES.fullmatch(code):
        yield Reference(PATH, code, 0, is_alone=True)
    for reference in _in_command(code):
        # In prose, `*.sql` names a kind of file and not a place.
        if reference.kind != GLOB or "/" in reference.text:
            yield reference
    is_one_name = _ONE_NAME.fullmatch(code)
    for word in _WORD.finditer(_without_urls(code)):
        is_outside_call = "(" not in code[: word.start()]
        if CODE_SHAPED.fullmatch(word[0]) or (is_one_name and is_outside_call):
            yield Reference(NAME, word[0], word.start())


def _in_command(command: str) -> Iterator[Reference]:
    """The paths, globs, modules, make targets and scripts in a command, or in a lone word."""
    if len(command) > _MAX_CODE_CHARS:
        return
    for match in _PATH.finditer(_without_urls(command)):
        word = match[0].rstrip(".")
        has_letters = word.strip("*./")
        if has_letters and ("/" in word or _FILE_NAME.fullmatch(word.rstrip("*"))):
            kind = GLOB if "*" in word else PATH
            yield Reference(kind, word, match.start(), is_alone=word == command)
    for dotted in _DOTTED_MODULE.finditer(command):
        for part in re.finditer(r"\.\w+", dotted[1]):  # `a.b.c` gives `a.b` and `a.b.c`
            yield Reference(MODULE, dotted[1][: part.end()], dotted.start(1))
    for make in _MAKE.finditer(command):
        # A word after an option may be its value, as in `-C docs`.
        for target in re.finditer(r"(?<! -[CfIo]) (\w[\w./-]*)(?!\S)", make[1]):
            yield Reference(MAKE_TARGET, target[1], make.start(1) + target.start(1))
    for script in _PACKAGE_SCRIPT.finditer(command):
        # Without `run`, npm and bun take the word for a command of their own.
        is_builtin = script[0].startswith(("npm", "bun")) and not script["run"]
        if not is_builtin or script[0] in ("npm test", "npm start"):
            yield Reference(SCRIPT, script["name"], script.start("name"))


def _without_urls(code: str) -> str:
    return _URL.sub(lambda url: " " * len(url[0]), code)


def _shifted(found: Iterator[Reference], offset: int) -> Iterator[Reference]:
    for kind, text, start, *flags in found:
        yield Reference(kind, text, start + offset, *flags)


# References that the node itself says are gone. They mislead nobody, so they are not reported.

_KNOWN_GONE_COMMENT = re.compile(rf"<!-- {KNOWN_GONE}: (.*?) -->")
_STRUCK = re.compile(rf"{STRUCK}|<(del|s)>.{{1,2000}}?</\1>")
_PARTICIPLE = "removed|deleted|dropped|retired|deprecated|obsolete|renamed|replaced|superseded|gone"
# A participle counts as a verb, and not before a noun: "was deleted", but not "deleted rows".
_GONE_WORDS = re.compile(rf"""(?ix) \b (?:
      (?: is | are | was | were | be | been | being | got | now | we | have | has )
      [ ] (?:{_PARTICIPLE})
    | (?:{_PARTICIPLE}) (?= $ | [^\w ] | [ ] (?: [^a-z] | \w+ly\b
        | (?: the | our | both | old | and ) \b
        | (?: in | on | at | by | from | to | with | as | since ) \b ) )
    | (?: moved | migrated | merged | split ) [ ] (?: (?:in)?to | from )
    | no [ ] longer | no [ ] more | any ?more | not [ ] exist | \w+n't [ ] exist
    | former(?:ly)? | previously | used [ ] to [ ] (?: be | live )
) \b""")
_PRESENT_PASSIVE = re.compile(r"(?i)\b(?:is|are|be|gets?) (?:\w+ed|split) (?=by|in|from|to|with)")
# Words that mark only what follows them as gone: "the old `x`", "use `y` instead of `x`".
_GONE_BEFORE = re.compile(
    r"(?i)\b(?:old|legacy|was|moved|recreate|replaces|supersedes|instead of|rather than)"
    r"\W*(?: \w+\W*)?$"
)
_HISTORY_TITLE = re.compile(r"""(?ix) \W* (?:
      (?: (?: version | release | change | project | migration ) [ ] )? history
    | change [ ]? log | recent [ ] changes
    | (?: removed | deprecated | retired | obsolete ) (?: [ ] \w+ )?
) \W*""")
# A file name such as `CHANGELOG`, `notes-archive`, `history` or `review-20260304`.
_RECORD_NAME = re.compile(
    r"(?i)(?:^|[-_. ])(?:changelog|archive)$|^history$|(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)"
)
# The end of a sentence, a paragraph, a list's item, a table's row or a heading.
_SENTENCE_BOUNDARY = re.compile(r"""(?mx)
    [.!?] [*)"']* \s+ (?![a-z\s]) | ^\#.*\n
  | \n (?= [ >]* (?: \n | [-*+\#|]+ [ ] | \d+[.)] [ ] | \w+:\s ) )
""")
_CODE_SPAN = re.compile(r"`[^`\n]*`|\]\([^)\n]*\)")
_CONTEXT_WORDS = 6  # on each side, not counting code
_CONTEXT_CHARS = 600  # characters on each side


class KnownGone:
    """The references that a node marks as gone: in words, struck out, or in a history section."""

    def __init__(self, node: NodeInfo, text: str) -> None:
        self._text = text
        self._listed_as_gone = set(node.list_of(KNOWN_GONE))
        for comment in _KNOWN_GONE_COMMENT.finditer(text):
            self._listed_as_gone.update(re.findall(r'"(.*?)"', comment[1]))
        self._gone_ranges = [struck.span() for struck in _STRUCK.finditer(text)]
        self._gone_ranges += [
            (section.start, section.end)
            for section in sections_of(text)
            if _is_history(section.title) and section.level > 1  # level 1 is the node's own title
        ]

    def covers(self, reference: Reference) -> bool:
        """Whether the node lists a reference as gone, or the text around it says that it is."""
        if reference.text in self._listed_as_gone:
            return True
        if any(start <= reference.start < end for start, end in self._gone_ranges):
            return True
        before, after = self._words_around(reference)
        before = _PRESENT_PASSIVE.sub("", before)  # "rows are deleted by `x`" tells of no removal
        # The backtick stands in for the reference, so that no phrase is matched across it.
        return bool(_GONE_WORDS.search(f"{before} ` {after}") or _GONE_BEFORE.search(before))

    def _words_around(self, reference: Reference) -> tuple[str, str]:
        """The words just before and just after a reference in its sentence, without any code."""
        before = self._text[max(0, reference.start - _CONTEXT_CHARS) : reference.start]
        after = self._text[reference.end : reference.end + _CONTEXT_CHARS]
        line_start = self._text.rfind("\n", 0, reference.start) + 1
        if self._text.count("`", line_start, reference.start) % 2:  # it is inside a code span
            before, after = before.rpartition("`")[0], after.partition("`")[2]
        before = _SENTENCE_BOUNDARY.split(_CODE_SPAN.sub("`", before))[-1]
        after = _SENTENCE_BOUNDARY.split(_CODE_SPAN.sub("`", after))[0]
        return " ".join(_words(before)[-_CONTEXT_WORDS:]), " ".join(_words(after)[:_CONTEXT_WORDS])


def is_record(path: str) -> bool:
    """Whether a file's name marks it as a record of the past: it has a date, or is a changelog."""
    name = stem_of(path)
    return bool(day_in(name) or _RECORD_NAME.search(name))


def _words(text: str) -> list[str]:
    """A text's words, with any punctuation reduced to a comma: `gone; see` gives `gone,`, `see`."""
    return [word + "," * bool(mark) for word, mark in re.findall(r"([\w']+)(\s*[^\w\s])?", text)]


def _is_history(title: str) -> bool:
    """Whether a heading is such as `Changelog`, `Removed commands` or `2026-03-04: the move`."""
    return bool(_HISTORY_TITLE.fullmatch(title)) or (
        title[:1].isdigit() and bool(first_day_in(title))
    )
