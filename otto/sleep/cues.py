"""The turns of phrase that say what kind of thing a statement is, in English and Chinese."""

from __future__ import annotations

import re


def _any_of(english: str, chinese: str = "") -> re.Pattern[str]:
    """A pattern for any of these phrases, each a regular expression, in any case.

    Commas separate the English phrases, which match only whole words. Spaces separate the Chinese.
    """
    whole_words = " ".join(english.split()).replace(", ", "|")
    return re.compile("|".join([rf"(?i)\b(?:{whole_words})\b", *chinese.split()]))


# Cues by which a rollup weighs a statement.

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

# Cues by which a dream finds changes, failures and lessons.

CHANGE = _any_of(
    """now, no longer, instead of, changed, moved, switched, set(?=.{0,80} to ), updated, raised,
    bumped, increased, lowered, reduced, decreased, extended, shortened, upgraded, downgraded,
    migrated, renamed, replaced""",
    "改为 改成 改到 改用 换成 升级到 迁移到 调整为 调整到 现在 不再",
)
# The author means this to last, so it may belong in the core.
LASTING_LESSON = _any_of(
    r"lessons?(?=\W{0,3}:| learn|\W*$), rule(?=\W{0,3}:), from now on, note to self", "教训"
)
UNDOING = _any_of(
    r"""revert\w*, rollback, (?:roll|put|chang|switch|set|mov)\w*(?: \w+)? back, back to, undid,
    undone""",
    "回滚 改回",
)
FAILURE = _any_of(
    r"""(?<!\b0 )(?<!\bno )(?:fail\w*|\w*errors?), broke, broken, breaks, crash\w*, died, dies,
    killed, hung, hangs, timed out, times out, timeout, refused, rejected, denied, cannot, can't,
    couldn't, could not, out of, down(?! to), dead, deadlock\w*, stuck, dropped, lost, expired,
    missing""",
    "失败 错误 报错 故障 超时",
)
# Beside a change, one of these may limit it: `Raised the pool to 25. Only a dry run.`
LIMITING = _any_of("only, nothing, mistake, waiting, pending, dry run", "仅 只")
AGAIN = _any_of("again, another, once more, keeps", "又 再次")
# A statement with one of these reports a plan, a trial or hearsay, and not how things are.
UNSETTLED = _any_of(
    r"""will, \w+'ll, would, should, could(?! not), might, maybe, if, whether,
    plan(?:ned|ning|s? to), propos\w+, suggest\w*, consider\w*, discuss\w*, to-?do, tomorrow,
    next(?!\.\w), tried, trying, temporar\w+, for (?:now|today|tonight), just (?:this|for),
    says, said""",
    "计划 打算 考虑 建议 讨论 如果 可能 明天 临时 尝试 待",
)
# What is listed under a heading or a lead-in with one of these has not been done.
UNDONE_TITLE = _any_of(
    r"""not, never, don't, won't, avoid, rejected, declined, options?, alternatives?, ideas?,
    proposals?, proposed, considered, to-?dos?, plans?, planned, next, tomorrow, (?<!\w )backlog,
    questions?, maybe, if""",
    "不要 禁止 否决 备选 待办 计划 想法 下一步",
)
HISTORY_TITLE = _any_of("history, change ?log, changes, releases?, versions, timeline", "历史 日志")
_ENVIRONMENT = _any_of(
    "prod, production, staging, dev, development, sandbox, local(?:ly)?", "生产 测试 预发"
)


def is_negated(text: str) -> bool:
    """Whether a text has a word such as `not` or `never`. `no longer` marks a change instead."""
    return bool(_NEGATION.search(text))


def environments(text: str) -> set[str]:
    """The environments that a text names, by three letters, so that `prod` is `production`."""
    return {word[:3].lower() for word in _ENVIRONMENT.findall(text)}
