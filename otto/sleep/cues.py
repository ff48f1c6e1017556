"""The turns of phrase that say what kind of thing a statement is, in English and Chinese."""

from __future__ import annotations

import re


def _any_of(words: str, chinese: str = "") -> re.Pattern[str]:
    """A pattern for any of these phrases, which a comma and a space part."""
    choices = " ".join(words.split()).replace(", ", "|")
    return re.compile(rf"(?i)\b(?:{choices})\b" + "".join(f"|{one}" for one in chinese.split()))


LESSON_TITLE = _any_of(
    "decisions?, decided, lessons?, learn(?:ed|t|ings?), takeaways?, gotchas?, insights?",
    "决定 决策 教训 经验 结论",
)
LABEL = _any_of(r"(?:decision|lesson|learn(?:ed|t|ing)|rule|takeaway|gotcha)s?(?=\W{0,3}:)")
LESSON = _any_of(
    r"""decided, chose, agreed (?:to|that|with), settled on, opted, went with, going with,
    from now on, note to self, lessons? (?:learned|learnt|from|is|for|here),
    learn(?:ed|t) (?:that|the hard way), root cause, must(?!\ be\ \w+ing|\ have|\ feel),
    (?<![\w,]\ )(?:never|always|do not|don't)\ (?!know|got|heard|mind|think|\w+[^e]ed\b)\w+""",
    "决定 决策 教训 经验 结论 根因 必须 不要 以后 改用",
)
# What is listed under one of these means something else without it.
DISOWNING = _any_of(
    """not, never, don't, won't, avoid, rejected, declined, options?, alternatives?, ideas?,
    proposals?, proposed, considered, to-?do, plans?, planned, next, tomorrow, backlog, questions?,
    maybe, if""",
    "不要 禁止 否决 备选 待办 计划 想法",
)
_NEGATION = _any_of(r"not, no, never, without, cannot, \w*n['’]t", "不 没 未")
PASSING = _any_of(
    r"""(?:is|are) (?:\w+ing|down|out|off|away|sick|blocked|broken|stuck|red|on leave),
    keeps \w+ing, currently, at the moment, right now, this (?:week|morning|afternoon), waiting""",
    "正在 请假",
)
UNDOING = _any_of(r"revert\w*, rolled, back to, undid", "回滚 改回")
TROUBLE = _any_of(
    """fail(?:s|ed|ing|ure), broke, broken, crash(?:es|ed)?, error, bug, outage, incident, leak,
    hung, timed out, regression, fix(?:ed)?, workaround, caused?, because, since, so that,
    turn(?:s|ed) out, rolled back, reverted""",
    "失败 错误 报错 故障 修复 解决 因为 原因 回滚",
)
MILESTONE = _any_of(
    """shipped, released, launched, deployed, migrated, upgraded, switched, moved, finished, won,
    started, joined, bought, adopted, lost, got, went, made, found, met, visited, signed""",
    "上线 发布 完成 迁移 升级",
)
WHEN = _any_of(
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
PLEASANTRY = _any_of(
    """you, your, thanks?, wow, awesome, amazing, great, glad, cool, sounds?, sorry, congrats, hey,
    hi, bye, let's""",
    "谢谢 你好 好的",
)
REMINDER = _any_of(
    """remember(?:ed)?, remind(?:er|ed), learn(?:ed|t), confirmed, noted, forgot,
    found (?:out|that), (?:re)?discovered, reali[sz]ed""",
    "记住 注意",
)
# A verb in the present tense.
STATIVE = _any_of(
    r"""is, are, has, have, must, needs?, requires?, uses?, runs?, listens?, lives?, prefers?,
    wants?, takes?, expires?, goes, go, only, never, always, can, cannot, can't, don't, doesn't,
    likes?,
    \w+[^s\W]s(?=\ (?:the|an?|at|on|in|to|from|every|after|when|with|by|if|unless|under)\b)""",
    "是 需要 必须 使用 在 只 不",
)
# What is planned, reported, tried, taken back or confirmed has changed nothing.
UNSETTLED = _any_of(
    r"""will, \w+'ll, would, should, could, might, may(?!\ \d)(?<!\d\ may), maybe, perhaps, if,
    unless, whether, once (?!an?\b|per\b|every\b)\w+, consider(?:s|ed|ing)?,
    plan(?:s|ned)? (?:to|is|for), plan(?=:), planning, propos\w+, suggest\w*, recommend(?:s|ed),
    discuss\w*, thinking, wondering, going to, (?:wants?|wanted|needs?|intends?|hopes?) to, todo,
    tomorrow, next (?:week|month|quarter|year), next sprint, idea, drafted, draft(?=\ \w),
    evaluat\w+, pending, awaiting, claim(?:s|ed)?, according to, blog, used to, ago, back in,
    originally, last year, histor\w+, tri(?:ed|al\w*), trying, tested, experiment\w*, temporar\w+,
    briefly, for now, spiked?, thought, turned down, vetoed, said no, revert\w*,
    (?:rolled|put|set|it|failed) back, back to, restored, one-off, this (?:once|time),
    for (?:this|one|a single|today|tonight|the day|an? (?:test|demo|hour)), locally, override,
    (?:today|week|time|tonight) only, on my, throwaway, scratch, benchmark\w*, declined, rejected,
    wrongly, no \w*\ ?change, not yet, no need,
    (?<![\w:]\ )(?:raise|lower|change|bump|move|switch|increase|reduce)(?=\ the)""",
    "计划 打算 考虑 建议 讨论 是否 要不要 如果 可能 下周 明天 准备 "
    "临时 尝试 试了 回滚 改回 仍然 还是 没有",
)
# These say the same, but only of the clause that they stand in.
HEDGE = _any_of(
    r"""says, upstream, available, just, measured, peaked, took(?!\ over), stays?, still, remains?,
    unchanged, kept, keeping, left, against, not(?=\ \w+(?:ed|ing)\b), didn't, won't, don't,
    do not, never, must, also, too, another, additional, extra, second(?=\ \w)""",
)
CHANGE = _any_of(
    r"""now, no longer, as of, from today, starting, effective, instead, (?:has|have|got) a new,
    changed?, moved, switched, bump(?:ed)?, raised?, relaxed, amended, redefined, ported, cut over,
    lowered, increased, decreased, reduced, cut, doubled, halved, scaled, set(?=.{0,80}\ to\ ),
    upgraded?, downgraded, updated, renamed, migrated, replace[ds], extended, shortened,
    re(?:scheduled|located|routed|assigned|sized|numbered), slipped, pushed, dropped, transferred,
    handed, swapped, took over, cutover, tightened, shifted""",
    "改为 改成 改到 改用 换成 换到 升级 迁移 迁到 调整 调到 现在 提高 降到",
)
# What follows one of these has been given up, and so has what comes before one of the next.
DROPPED = _any_of(
    r"""(?:away )?from, off, previously, formerly, instead of, rather than, dropped, ditched,
    abandoned, no (?:longer|more)(?: \w+)?(?: (?:to|on|in))?, replac(?:ed|es|ing), retired,
    removed, deleted, closed, cancell?ed, renam(?:ed|es), swapped(?: out)?, ripped out, got rid of,
    uninstalled, decommissioned, stopped using""",
    "从 不再用 不再",
)
ENDED = _any_of(
    """gone, ended, ceased, retired, removed, deleted, closed, sold, abandoned, abolished,
    decommissioned, cancell?ed, shut down, torn down, uninstalled, no longer, any ?more,
    replaced (?:by|with), deprecated, out(?=,)""",
    "下线 废弃 停用",
)
QUESTION = re.compile(r"[?？](?:\W*$| )")

# Two statements that differ in one of these are about two things.
_QUALIFIER = _any_of(
    """prod, production, staging, dev, development, sandbox, preview, qa, local, canary, replica,
    primary, secondary, legacy, ios, android, windows, macos, linux, eu(?!-), (?-i:US), frontend,
    backend, inbound, outbound, (?<![.])internal, external, enterprise""",
    "生产 测试 预发",
)
_IN_FULL = {"prod": "production", "dev": "development"}


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def qualifiers(text: str) -> set[str]:
    return {_IN_FULL.get(word, word) for word in map(str.lower, _QUALIFIER.findall(text))}


def are_set_apart(one: str, other: str) -> bool:
    """Whether each text has a qualifier, or each a number, that the other lacks."""
    numbers = [set(re.findall(r"\d+", text)) for text in (one, other)]
    return any(
        mine - theirs and theirs - mine
        for mine, theirs in (numbers, (qualifiers(one), qualifiers(other)))
    )
