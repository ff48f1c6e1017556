"""Queries drawn from a folder's own notes, each with the one note that it should find."""

import random
import re
import string

ERROR = re.compile(
    r"(?i)error|exception|fail|fatal|cannot|can't|unable to|not found|no such|denied|refused"
    r"|timed out|invalid|unexpected|panic"
)
FENCED = re.compile(r"(?ms)^```[^\n]*\n(.*?)^```")
CODE_SPAN = re.compile(r"`([^`\n]{3,200})`")
QUOTED = re.compile(r'"([^"\n]{10,200})"')
HEADING = re.compile(r"(?m)^#{1,6} +(.{10,100})$")
SUMMARY = re.compile(r"(?m)^(?:description|desc|title): *[\"']?(.{15,300})$")
LITERAL = re.compile(r"(?<![\w./-])\d+(?:[.:]\d+)+\b")


def error_lines(text):
    """Lines of code blocks, code spans and quotations that look like an error's text."""
    lines = [line.strip() for block in FENCED.findall(text) for line in block.splitlines()]
    candidates = lines + CODE_SPAN.findall(text) + QUOTED.findall(text)
    return [line for line in candidates if ERROR.search(line) and 3 <= len(line.split()) <= 30]


def code_spans(text):
    return CODE_SPAN.findall(FENCED.sub("", text))


def as_written(text, rng):
    return text


def from_another_run(error, rng):
    """The error with other numbers, one word changed and a log's prefix: no longer a quotation."""
    words = re.sub(r"\d+", lambda _: str(rng.randrange(1000)), error).split()
    words[rng.randrange(len(words))] = f"/srv/job{rng.randrange(100)}"
    return " ".join(["[worker]", *words])


def half_remembered(summary, rng):
    """Three of the longer words, in any order, each with a final `s` added or taken away."""
    words = re.findall(r"[^\W\d_]{4,}", summary) or [summary]
    chosen = rng.sample(words, min(3, len(words)))
    return " ".join(word[:-1] if word.endswith("s") else word + "s" for word in chosen)


def two_longest_words(text):
    return sorted(re.findall(r"[^\W\d_]+", text) or [text], key=len)[-2:]


def mistyped(heading, rng):
    """The two longest words, with one letter of the longer changed."""
    *rest, longest = two_longest_words(heading)
    index = rng.randrange(len(longest))
    slip = longest[:index] + rng.choice(string.ascii_lowercase) + longest[index + 1 :]
    return " ".join([*rest, slip])


def cut_short(heading, rng):
    """The two longest words, without the last third of the longer."""
    *rest, longest = two_longest_words(heading)
    return " ".join([*rest, longest[: len(longest) - len(longest) // 3]])


def as_identifier(heading, rng):
    """The two longest words, joined in CamelCase."""
    return "".join(word.capitalize() for word in two_longest_words(heading))


# For each kind of query: what is drawn from a note, and how it is then asked for.
KINDS = {
    "errors": (error_lines, as_written),
    "varied errors": (error_lines, from_another_run),
    "code spans": (code_spans, as_written),
    "versions": (LITERAL.findall, as_written),
    "descriptions": (SUMMARY.findall, half_remembered),
    "slips": (HEADING.findall, mistyped),
    "word starts": (HEADING.findall, cut_short),
    "identifiers": (HEADING.findall, as_identifier),
}


def draw_queries(texts, kind, count, seed):
    """Up to `count` pairs of a query and a path. `texts` has the text of each note, by path.

    A string is drawn only if no other note holds it.
    """
    extract, reword = KINDS[kind]
    rng = random.Random(f"{seed} {kind}")
    folded = [" ".join(text.lower().split()) for text in texts.values()]
    drawn = sorted({(found, path) for path, text in texts.items() for found in extract(text)})
    rng.shuffle(drawn)
    queries = []
    for found, path in drawn:
        wanted = " ".join(found.lower().split())
        if wanted and sum(wanted in text for text in folded) == 1:
            queries.append((reword(found, rng), path))
        if len(queries) == count:
            break
    return queries
