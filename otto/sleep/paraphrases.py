"""The lines that a model writes for a rollup, and the check that its sources support each."""

import re
from typing import Any, NamedTuple

from otto.model.transport import BadReply
from otto.sleep.cues import is_negated
from otto.sleep.statements import Statement
from otto.text.display import one_line
from otto.text.secrets import mask
from otto.text.terms import containment, content_terms
from otto.text.values import has_value

_MIN_SUPPORT = 0.75  # the share of a paraphrase's terms that its sources must have
# Code, links, markup, numbers and paths, which have to be copied to the letter.
_LITERAL = r"`[^`]+`|\[\[.*?\]\]|<[!/a-z]\S*|[!-~]*(?:\d|\w[_/@.]\w)[!-~]*"
# Names and spelled numbers, which may change their case and their ending.
_NAME = r"\b(?:[A-Z]\w+|two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b"


class Paraphrase(NamedTuple):
    """A line that a model wrote, and the statements that it cites."""

    text: str
    sources: list[Statement]

    @property
    def is_supported(self) -> bool:
        """Whether it has the words, the names, the numbers and the sense of one day's sources."""
        if len({source.day for source in self.sources}) != 1:
            return False
        if mask(self.text) != self.text:
            return False  # it has what looks like a secret
        terms = set(content_terms(self.text))
        if any(terms.isdisjoint(source.terms) for source in self.sources):
            return False  # a source that is cited but not used would be lost
        source_text = " ".join(source.quote for source in self.sources)
        source_terms = set(content_terms(source_text))
        names = content_terms(" ".join(re.findall(_NAME, self.text)))
        return (
            containment(terms, source_terms) >= _MIN_SUPPORT
            and source_terms.issuperset(names)
            and all(has_value(source_text, literal) for literal in _literals(self.text))
            and is_negated(self.text) == is_negated(source_text)
        )

    def as_statement(self) -> Statement:
        """A statement with this text, and the day and place of its first source."""
        return self.sources[0]._replace(
            text=self.text,
            terms=content_terms(self.text),
            topics=(),
            speaker="",
            is_filed_as_lesson=any(source.is_lesson for source in self.sources),
        )


def _literals(text: str) -> list[str]:
    """A text's code, links, numbers and paths, without the punctuation around them."""
    return [token.lstrip("\"'(").rstrip("\"'),.;:!?") for token in re.findall(_LITERAL, text)]


def paraphrases_in(reply: dict[str, Any], statements: list[Statement]) -> list[Paraphrase]:
    """Read a reply such as `{"lines": [{"text": "...", "from": [0, 2]}]}`, or raise BadReply."""
    by_number = dict(enumerate(statements))  # unlike a list, this refuses a negative number
    try:
        paraphrases = [
            Paraphrase(one_line(line["text"]), [by_number[n] for n in sorted(line["from"])])
            for line in reply["lines"]
        ]
    except (TypeError, LookupError, AttributeError):
        paraphrases = []
    if not paraphrases:
        raise BadReply("it does not cite the lines that it was given")
    return paraphrases


def with_paraphrases(statements: list[Statement], paraphrases: list[Paraphrase]) -> list[Statement]:
    """The statements, with each paraphrase in place of its sources, where the first of them was."""
    cited = {source for paraphrase in paraphrases for source in paraphrase.sources}
    numbered = [
        (statements.index(paraphrase.sources[0]), paraphrase.as_statement())
        for paraphrase in paraphrases
    ]
    for index, statement in enumerate(statements):
        if statement not in cited:
            numbered.append((index, statement))
    numbered.sort(key=lambda pair: pair[0])
    return [statement for _, statement in numbered]
