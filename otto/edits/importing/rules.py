"""Telling text that sounds like a rule, by words such as "never" and "must".

This only orders what stays in boot. A rule that has none of the words still gets a pointer.
"""

from __future__ import annotations

import re

from otto.text.lines import tokens_of
from otto.text.markdown import prose
from otto.text.sentences import sentence_ends
from otto.text.wording import plain

_RULE_WORD = re.compile(
    r"(?i:\b(?:never|always|must|do not|don['’]t|forbidden|mandatory)\b)"
    r"|\b(?:Avoid|Prefer|Only|ONLY|NOT|IMPORTANT|CRITICAL|REQUIRED)\b|必须|禁止|不要|⚠|❌"
)
_MIN_DENSITY = 0.25


def sounds_like_rule(text: str) -> bool:
    return bool(_RULE_WORD.search(text))


def rule_density(text: str) -> float:
    """How many lines outside code sound like rules, for each 100 tokens of the text."""
    rules = [line for line in prose(text).split("\n") if sounds_like_rule(line)]
    return 100 * len(rules) / max(1, tokens_of(text))


def is_dense_with_rules(text: str) -> bool:
    return rule_density(text) >= _MIN_DENSITY


def first_rule(text: str) -> str:
    """The first line that states a rule, without the sentences before the rule. Empty if none does.

    `- We use uv. Never run pip. It breaks the lock.` gives `Never run pip. It breaks the lock.`
    """
    for line, without_code in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        is_heading_or_lead_in = re.match(r"#|.*:\W*$", line)
        if sounds_like_rule(without_code) and not is_heading_or_lead_in:
            return _from_rule_sentence(plain(line.strip()))
    return ""


def _from_rule_sentence(line: str) -> str:
    """The line from the start of its first sentence that sounds like a rule.

    A sentence before that is kept if it ends in code, a bracket or a question mark, since it
    often names what the rule is about: "See `local/` (fixups). Never deploy them."
    """
    rule_word = _RULE_WORD.search(line)
    if not rule_word:
        return ""
    start = 0
    for end in sentence_ends(line):
        if end > rule_word.start():
            break
        if re.fullmatch(r"\w\w[.!] ", line[max(0, end - 4) : end]):
            start = end
    return line[start:]
