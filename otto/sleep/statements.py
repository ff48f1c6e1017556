"""Reading a graph's logs and nodes, and splitting them into statements."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from otto.graph.episodes import is_episode
from otto.graph.graph import Graph
from otto.graph.layouts import HISTORY_TIERS
from otto.graph.node import NodeInfo, stem_of
from otto.sleep.similarity import without_numbers
from otto.text.dates import day_in, first_day_in
from otto.text.display import listed, shorten
from otto.text.frontmatter import body_offset
from otto.text.lines import LineCounter, line_at
from otto.text.sections import sections_of
from otto.text.sentences import LABEL, TextBlock, blocks_of, sentences_of, strip_markup
from otto.text.terms import content_terms

UNDATED = date.min  # the day of a statement whose node gives itself no date
_COMPACT_DATE = r"(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)"  # 20260131
_MAX_ITEM_LENGTH = 300  # a longer list item is split into its sentences
_MAX_TOPIC_LENGTH = 60
_DATE_OR_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?: [A-Z]{2,4}$)?)[\s,—–-]*")
_EMPTY_BRACKETS = re.compile(r"\s*\(\)")
_OUTER_PUNCTUATION = re.compile(r"^[^\w`\[(]+|[\s:：*—–-]+$")
# The files that `otto log` writes, and their headings, which hold a time and the name of an agent.
_OTTO_EPISODE = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{6}(?:-\d+)?\.md$")
_OTTO_HEADING = re.compile(r"## \d\d:\d\d")


def _any_of(english: str, chinese: str = "") -> re.Pattern[str]:
    """A pattern for any of these phrases, each a regular expression, in any case.

    Commas separate the English phrases, which match only whole words. Spaces separate the Chinese.
    """
    whole_words = " ".join(english.split()).replace(", ", "|")
    return re.compile("|".join([rf"(?i)\b(?:{whole_words})\b", *chinese.split()]))


# Cue phrases, in English and Chinese, by which a rollup ranks statements.
_LESSON_TITLE = _any_of(
    "decisions?, decided, lessons?, learn(?:ed|t|ings?), takeaways?, gotchas?, insights?",
    "决定 决策 教训 经验 结论",
)
# A title made only of these, such as `Morning notes`, names no subject.
_GENERIC_TITLE = _any_of(
    """notes?, log, session, summary, done, work, updates?, changes, today, morning, afternoon,
    evening"""
)
_LESSON_LABEL = _any_of(r"(?:decision|lesson|learn(?:ed|t|ing)|rule|takeaway|gotcha)s?(?=\W{0,3}:)")
_LESSON = _any_of(
    r"""decided, chose, agreed (?:to|that|with), settled on, opted, went with, going with,
    from now on, note to self, lessons? (?:learned|learnt|from|is|for|here),
    learn(?:ed|t) (?:that|the hard way), root cause, must(?!\ be\ \w+ing|\ have|\ feel),
    (?<![\w,]\ )(?:never|always|do not|don't)\ (?!know|got|heard|mind|think|\w+[^e]ed\b)\w+""",
    "决定 决策 教训 经验 结论 根因 必须 不要 以后 改用",
)
TROUBLE = _any_of(
    """fail(?:s|ed|ing|ure), broke, broken, crash(?:es|ed)?, error, bug, outage, incident, leak,
    hung, timed out, regression, fix(?:ed)?, workaround, caused?, because, since, so that,
    turn(?:s|ed) out, rolled back, reverted""",
    "失败 错误 报错 故障 修复 解决 因为 原因 回滚",
)
TIME = _any_of(
    """yesterday, last (?:night|week|weekend|month|year), next (?:week|month|year), ago, deadline,
    (?:mon|tues|wednes|thurs|fri|satur|sun)days?, years?, months?""",
    "昨天 上周 去年 截止",
)
ROUTINE = _any_of(
    r"""heartbeat(?:_ok)?, all (?:green|good|clear|fine|passed|passing|quiet|ok), inbox, lunch,
    nothing (?:new|urgent|to report|notable|unusual), as usual, as always, stand-?up, routine,
    no (?:new \w+|news|issues|blockers|alerts|changes|updates|errors|problems), end of day,
    session (?:started|ended), (?:is|are|was|were|looks?) (?:ok|green|fine|healthy|normal)""",
    "一切正常 无异常 心跳",
)
QUESTION = re.compile(r"[?？](?:\W*$| )")
_NEGATION = _any_of(r"not, no(?! longer), never, without, cannot, \w*n['’]t", "不 没 未")


class Statement(NamedTuple):
    """A whole sentence or list item, joined into one line, with its source and its context."""

    text: str
    terms: tuple[str, ...]  # the content terms of `text`
    day: date
    path: str
    line: int
    titles: tuple[str, ...] = ()  # the headings and lead-ins above it, as they are written
    topics: tuple[str, ...] = ()  # the context that the titles add, such as `Kestrel`
    speaker: str = ""  # who said it, in minutes or an interview
    is_filed_as_lesson: bool = False  # it is under a heading such as `Decisions`

    @property
    def quote(self) -> str:
        """The statement as it can be read alone: `Kestrel service: Ana: The port is 80.`"""
        return ": ".join(filter(None, (*self.topics, self.speaker, self.text)))

    @property
    def has_lesson_label(self) -> bool:
        """Whether its author called it a decision or a lesson, by a heading or with `Lesson:`."""
        return self.is_filed_as_lesson or bool(_LESSON_LABEL.search(self.text))

    @property
    def is_lesson(self) -> bool:
        """Whether it is labelled as a decision or a lesson, or is worded like one."""
        if QUESTION.search(self.text):
            return False
        return self.has_lesson_label or bool(_LESSON.search(self.text))


class Log(NamedTuple):
    """One day's text from one file. `line` is the number of its first line there."""

    day: date
    path: str
    line: int
    text: str


class Logs:
    """A graph's episodes, those in the archive too. No text is kept: each pass reads the files."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        nodes = [*graph.tier("episode"), *graph.tier("archive")]
        self._nodes = [node for node in nodes if is_episode(graph, node) and not node.is_copy]
        self._skipped_paths: dict[str, None] = {}  # an ordered set

    def between(self, first: date = date.min, last: date = date.max) -> Iterator[Log]:
        """The logs from `first` to `last` inclusive, oldest first."""
        # The `Log` is None for a file about a single day, which is read only when it is yielded.
        entries: list[tuple[date, NodeInfo, Log | None]] = []
        for node in self._nodes:
            if day := _day_of(node):
                entries.append((day, node, None))
            elif sections := _dated_sections(node.path, self._graph.text(node.path)):
                entries += [(section.day, node, section) for section in sections]
            else:
                self._skipped_paths[node.path] = None
        entries.sort(key=lambda entry: (entry[0], entry[1].path))
        for day, node, section in entries:
            if not first <= day <= last:
                continue
            if not section and node.is_unreadable:
                self._skipped_paths[node.path] = None
            yield section or _body_as_log(day, node.path, self._graph.text(node.path))

    @property
    def notices(self) -> list[str]:
        """A notice if there are no logs, or if the passes so far had to skip some files."""
        if not self._nodes:
            logs = "episodes" if self._graph.layout.is_editable else "logs named YYYY-MM-DD.md"
            return [f"there are no {logs} here yet; `otto log` starts one"]
        if not self._skipped_paths:
            return []
        paths = listed(list(self._skipped_paths), 3)
        cure = "put YYYY-MM-DD in its name or its headings"
        return [f"no date or no text in {paths}, so it is skipped; {cure}"]


def _body_as_log(day: date, path: str, text: str) -> Log:
    start = body_offset(text)
    return Log(day, path, line=line_at(text, start), text=text[start:])


def _day_of(node: NodeInfo) -> date | None:
    """The one day that a whole file is about. A timeline has none: its headings give its days.

    A date in the file's name comes first, since `updated:` does not change an episode's day.
    """
    stem = stem_of(node.path)
    if stem == "timeline":
        return None
    if day := day_in(stem):
        return day
    created = node.time_of("date") or node.time_of("created")
    return created.date() if created else node.day


def _dated_sections(path: str, text: str) -> list[Log]:
    """A log for each outermost section that has a date in its heading."""
    logs = []
    lines = LineCounter(text)
    last_end = 0
    for section in sections_of(text):
        if section.start >= last_end and (day := first_day_in(section.title)):
            line = lines.line_at(section.start)
            logs.append(Log(day, path, line, text[section.start : section.end]))
            last_end = section.end
    return logs


def statements_of(log: Log, *, split_items: bool = False) -> Iterator[Statement]:
    """A log's sentences. A short list item is one statement, unless `split_items` is set."""
    blocks = list(blocks_of(log.text))
    speakers = _speakers(blocks)
    is_otto_episode = _OTTO_EPISODE.search(log.path)
    for block in blocks:
        if is_otto_episode:  # its headings, such as `## 14:05 claude`, name no topic
            titles = tuple(title for title in block.titles if not _OTTO_HEADING.match(title))
            block = block._replace(titles=titles)
        yield from _statements_of_block(log, block, speakers, split_items)


def _statements_of_block(
    log: Log, block: TextBlock, speakers: set[str], split_items: bool
) -> Iterator[Statement]:
    """The statements of one paragraph or list item. `speakers` are the names in a conversation."""
    text = block.text
    titles = block.titles
    speaker = ""
    label = LABEL.match(text)  # an opening such as `Ana:`
    if label and label[1] in speakers:
        speaker = label[1]
        text = text[label.end() :]
    elif label:
        titles += (label[1],)  # in `Kestrel: It is up. It is fast.`, both are about Kestrel
    is_short_item = block.is_item and not speaker and len(text) <= _MAX_ITEM_LENGTH
    sentences = [text] if is_short_item and not split_items else sentences_of(text)
    is_filed_as_lesson = any(map(_LESSON_TITLE.search, block.titles))
    for sentence in sentences:
        terms = content_terms(sentence)
        if terms:
            yield Statement(
                text=sentence,
                terms=terms,
                day=log.day,
                path=log.path,
                line=log.line + block.line,
                titles=titles,
                topics=_topics(titles, terms),
                speaker=speaker,
                is_filed_as_lesson=is_filed_as_lesson,
            )


def _topics(titles: tuple[str, ...], statement_terms: tuple[str, ...]) -> tuple[str, ...]:
    """The topics of the titles above a statement, less those that the statement repeats.

    Of more than three, the outermost and the two innermost are kept.
    """
    topics = []
    for title in titles:
        topic, topic_terms = _topic(title)
        if topic and not topic_terms.issubset(statement_terms):
            topics.append(topic)
    if len(topics) > 3:
        topics = [topics[0], *topics[-2:]]
    return tuple(topics)


@lru_cache(maxsize=1000)
def _topic(title: str) -> tuple[str, frozenset[str]]:
    """What a title is about, and the terms of that: `## 09:30 - Kestrel` is about `Kestrel`.

    The topic is empty for the title of a day's log, and for one such as `Notes` or `Decisions`.
    """
    if title.startswith("# ") and first_day_in(title):
        return "", frozenset()
    undated = _EMPTY_BRACKETS.sub("", _DATE_OR_TIME.sub("", strip_markup(title)))
    topic = _OUTER_PUNCTUATION.sub("", undated)
    specific_words = _GENERIC_TITLE.sub("", _LESSON_TITLE.sub("", topic))
    if not content_terms(specific_words) and not is_negated(topic):  # `Never` matters, even alone
        return "", frozenset()
    # `Do not` has no content terms. An empty set would count as repeated by every statement.
    terms = content_terms(topic) or (topic,)
    return shorten(topic, _MAX_TOPIC_LENGTH), frozenset(terms)


def _speakers(blocks: list[TextBlock]) -> set[str]:
    """The names in a conversation: labels such as `Ana:` that open many of the blocks.

    A text with only one label is no conversation, and a label such as `Decision:` is no name.
    """
    labels = Counter(label[1] for block in blocks if (label := LABEL.match(block.text)))
    if len(labels) < 2:
        return set()
    min_turns = max(3, len(blocks) / 6)
    frequent = [label for label, count in labels.items() if count >= min_turns]
    return {label for label in frequent if not _LESSON_TITLE.search(label)}


def is_negated(text: str) -> bool:
    """Whether a text has a word such as `not` or `never`. `no longer` marks a change instead."""
    return bool(_NEGATION.search(text))


def template_of(statement: Statement) -> int:
    """A hash that is the same for two statements that differ only in their numbers."""
    return hash(without_numbers(statement.terms))


def days_per_template(statements: list[Statement]) -> Counter[int]:
    """For each `template_of` hash, the number of days on which a statement has it."""
    template_days = {(template_of(statement), statement.day) for statement in statements}
    return Counter(template for template, _ in template_days)


def is_living(graph: Graph, node: NodeInfo) -> bool:
    """Whether a node counts as knowledge: no record, copy, superseded node or dormant state."""
    is_set_aside = node.path in graph.successors or node.path in graph.dormant_state
    return node.tier not in HISTORY_TIERS and not node.is_copy and not is_set_aside


def is_dated_record(node: NodeInfo) -> bool:
    """Whether a node is about one day, as a briefing is: it has a dated path or a `date:` key."""
    paths = f"{node.path} {node.text_of('imported_from')}"
    return bool(day_in(paths) or re.search(_COMPACT_DATE, paths)) or "date" in node.fields


def statements_of_node(node: NodeInfo, text: str) -> list[Statement]:
    """The sentences of a node's body, then its description unless that repeats one of them.

    Each has the node's date or that of its last review, whichever is later.
    """
    day = node.day or UNDATED
    if reviewed := node.time_of("reviewed"):
        day = max(day, reviewed.date())
    sentences = list(statements_of(_body_as_log(day, node.path, text), split_items=True))
    if not node.description or any(sentence.text in node.description for sentence in sentences):
        return sentences
    terms = content_terms(node.description)
    return [*sentences, Statement(node.description, terms, day, node.path, line=1)]
