"""The names of files in a note's text, and how much of the note is about each.

Most words with a dot or a slash name no file. They are harmless: a name counts only once it is
found to fit one file of the project.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from otto.text.excerpts import Span, block_spans, code_block_spans
from otto.text.frontmatter import body_offset
from otto.text.globs import expand_braces
from otto.text.lines import weight_of
from otto.text.links import unquote

# Whether a name is the subject of a block, is in prose, and is in a heading or the description;
# the offset of its best place in the body, or 0; and how often the note has it.
Mention = tuple[bool, bool, bool, int, int]
# Where a name stands in a body, from the weakest sign that the note is about it to the strongest.
_IN_LIST, _IN_PROSE, _AS_SUBJECT, _IN_HEADING = range(4)

# A run of the characters of a path, with `{a,b}` and a route's `[id]` or `(shop)` in it.
_WORD = r"(?:[\w.@+~$*%/\\-]|\{[\w.,/-]+\}|(?<=[/\\])[\[(]+[\w.@-]+[\])]+)+"
_WORDS = (re.compile(_WORD), re.compile(_WORD, re.ASCII))
# A quick filter: a run with no space, of a path's length, that has a sign of a file's name.
_MAY_HOLD_PATH = re.compile(
    r"(?<![^\s`])(?:[^\s`./\\]{0,300}[./\\]|\W{0,3}[A-Z][a-z]{1,9}fil)[^\s`]{1,500}"
)
_FILE_NAME = re.compile(r"[^*]*(?:/[^/*]+|\.[A-Za-z][\w-]*)|[A-Z][a-z]+file")
# Bold marks, the `@` of an include, or what stands for folders that were left out.
_BEFORE_PATH = re.compile(r"\*\*(?!/)|@/?|\.\.\./")
_PATH_WITH_SPACES = re.compile(r"[\w.-][\w ./-]* [\w ./-]*\.\w+")
# A class that a file may be named after: the `FareTable` of `FareTable.round()`.
_CLASS = re.compile(r"[A-Za-z][A-Za-z\d]*[a-z\d][A-Z][A-Za-z\d]*(?=\.[A-Z]|\.\w+\(|[(<:]|$)")
_MODULE = re.compile(r"[a-z_]\w*(?:\.[a-z_]\w*)+")
# Otto's own keys, whose values do not say what a note is about.
_OTHER_ENTRY = re.compile(r"""(?mx)
    ^(?: match | unless | fires_on | quiet_on | symptom | aliases | supersedes | known_gone
       | imported_\w+ ) : .* (?: \n[ -].* )*
""")
_TITLE_ENTRY = re.compile(r"(?m)^(?:description|title|trigger):.*(?:\n .*)*")
_URL = re.compile(r"://\S+")
# A path, or a run of spaces and marks.
_NOT_PROSE = re.compile(r"(?a)(?<![\w/-])[\w-]*[./]\w[\w./-]*|[^\w\x80-\U0010ffff]+")
_MIN_PROSE = 25  # letters in a block. With under half of that for each name, it only lists them.
_MAX_CHARS = 2000  # of a block, in which the letters are counted
# A bullet, a number or a bold label, after which a name is the subject of its block.
_BEFORE_SUBJECT = re.compile(r"[\W\d]{0,20}(?:\*\*[^*]{1,40}\*\*\W{0,6})?")


def mentions_in(text: str) -> dict[str, Mention]:
    """Each name in a note that may be a file's. That of a class or a module ends in a dot."""
    body = body_offset(text)
    text = _URL.sub(_spaces, _OTHER_ENTRY.sub(_spaces, text[:body]) + text[body:])
    found = sorted({*_paths_in(text), *_names_in_spans(text)}, key=lambda item: item[::-1])
    if not found:
        return {}
    places = _Places(text, body, found)
    by_name: dict[str, list[int]] = {}
    for name, offset in found:
        by_name.setdefault(name, []).append(offset)
    titles = [range(*title.span()) for title in _TITLE_ENTRY.finditer(text, 0, body)]
    mentions = {}
    for name, offsets in by_name.items():
        in_body = [offset for offset in offsets if offset >= body]
        best = max(in_body, key=places.at, default=0)
        place = places.at(best) if in_body else _IN_PROSE
        is_in_title = place == _IN_HEADING or any(o in title for o in offsets for title in titles)
        mentions[name] = (place >= _AS_SUBJECT, place >= _IN_PROSE, is_in_title, best, len(offsets))
    return mentions


def _paths_in(text: str) -> Iterator[tuple[str, int]]:
    """Each word that is written as a path or a file's name, and its offset."""
    for run in _MAY_HOLD_PATH.finditer(text):
        # In Chinese or Japanese, no space parts a path from the words around it.
        for pattern in _WORDS[:1] if run[0].isascii() else _WORDS:
            for word in pattern.finditer(text, *run.span()):
                if text[word.start() - 1 : word.start() + 1] not in (">/", "}/"):  # a placeholder
                    yield from ((name, word.start()) for name in _names_for(word[0]))


@lru_cache(maxsize=10_000)
def _names_for(word: str) -> list[str]:
    r"""The names that a word stands for: `**src\{a,b}.py**` gives `src/a.py` and `src/b.py`."""
    path = unquote(word).replace("\\_", "_").replace("\\", "/").rstrip(".*-")
    if before := _BEFORE_PATH.match(path):
        path = path[before.end() :]
    return [name for name in expand_braces(path) if _FILE_NAME.fullmatch(name)]


def _names_in_spans(text: str) -> Iterator[tuple[str, int]]:
    """What only a code span can name, and its offset: a class, a module, or a path with spaces."""
    for span in re.finditer(r"`([^`\n]{1,300})`", text):
        code, offset = span[1], span.start(1)
        if name := _CLASS.match(code):
            yield f"{name[0]}.", offset
        elif _MODULE.fullmatch(code):
            yield f"{code.replace('.', '/')}.", offset
        elif _PATH_WITH_SPACES.fullmatch(code):
            yield code, offset


def _spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])


class _Places:
    """Tells in what kind of place a name stands. `found` has a body's names and their offsets."""

    def __init__(self, text: str, body: int, found: list[tuple[str, int]]) -> None:
        self._text = text
        self._blocks = block_spans(text, (body, len(text)))
        self._fences = [end for code in code_block_spans(text, (body, len(text))) for end in code]
        self._prose: dict[Span, int] = {}  # the letters in each block
        offsets = {offset for _, offset in found if offset >= body}
        self._counts = Counter(map(self._block_at, offsets))

    def at(self, offset: int) -> int:
        if bisect_right(self._fences, offset) % 2:  # inside a code block
            return _IN_LIST
        start, end = span = self._block_at(offset)
        if self._text.startswith("#", start):
            return _IN_HEADING
        if span not in self._prose:
            self._prose[span] = weight_of(_NOT_PROSE.sub("", self._text[start:end][:_MAX_CHARS]))
        prose = self._prose[span]
        if prose >= _MIN_PROSE and _BEFORE_SUBJECT.fullmatch(self._text, start, offset):
            return _AS_SUBJECT
        return _IN_PROSE if prose >= _MIN_PROSE * self._counts[span] / 2 else _IN_LIST

    def _block_at(self, offset: int) -> Span:
        return self._blocks[bisect_right(self._blocks, (offset, len(self._text))) - 1]
