"""The turns of phrase, in English and Chinese, by which a rollup ranks the lines to quote."""

from __future__ import annotations

import re


def _any_of(english: str, chinese: str = "") -> re.Pattern[str]:
    """A pattern for any of these phrases, each a regular expression, in any case.

    Commas separate the English phrases, which match only whole words. Spaces separate the Chinese.
    """
    whole_words = " ".join(english.split()).replace(", ", "|")
    return re.compile("|".join([rf"(?i)\b(?:{whole_words})\b", *chinese.split()]))


LESSON_TITLE = _any_of(
    "decisions?, decided, lessons?, learn(?:ed|t|ings?), takeaways?, gotchas?, insights?",
    "决定 决策 教训 经验 结论",
)
# A title made only of these, such as `Morning notes`, names no subject.
GENERIC_TITLE = _any_of(
    """notes?, log, session, summary, done, work, updates?, changes, today, morning, afternoon,
    evening"""
)
LESSON_LABEL = _any_of(r"(?:decision|lesson|learn(?:ed|t|ing)|rule|takeaway|gotcha)s?(?=\W{0,3}:)")
LESSON = _any_of(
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


def is_negated(text: str) -> bool:
    """Whether a text has a word such as `not` or `never`. `no longer` marks a change instead."""
    return bool(_NEGATION.search(text))
