"""Write a sound graph of any size. The same seed and day give the same bytes.

    python tests/bench/generate.py DIR NODES [--seed N] [--today YYYY-MM-DD]

The graph has a core and three state nodes. Of the rest, 60% are episodes over two years, 25% are
gotchas, of which 20 have a trigger, and 15% are notes. A node has about 1 KB and three links, and
its file is dated the day on which it would have been written.

Words follow Zipf's law: English function words, then words of the trade, then coined ones. SHARES
gives how many nodes hold each kind of markup, as counted in twelve public memory folders.
"""

import argparse
import functools
import itertools
import json
import os
import random
import textwrap
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

SHARES = {
    "headings": 0.51,
    "list": 0.68,
    "nested list": 0.35,
    "table": 0.18,
    "fenced code": 0.25,
    "quotation": 0.13,
    "inline code": 0.72,
    "bold": 0.79,
    "typography": 0.70,
    "accents": 0.28,
    "other scripts": 0.15,
    "placeholder": 0.21,
    "comment": 0.04,
    "markdown link": 0.20,
    "alias": 0.05,
    "tags": 0.14,
    "metadata": 0.35,
}
DAYS = 730
ARMED_GOTCHAS = 20
STATE_NAMES = ("now", "open-questions", "environment")
VOCABULARY_SIZE = 40_000

FUNCTION_WORDS = """
the to a and is in of it for on not that with was as by from this are be we but at or when so if
an has no only after now all each before every one which then its into still because than can
does have were two same first new must until without again never also should there any both
""".split()  # noqa: SIM905
TRADE_WORDS = """
test file run build user error branch commit server config fixed added deploy session request
change script database cache release token query check update job page log version table index
merge review failed worker queue schema timeout migration client service staging production api
folder package image cluster report backup retry limit import export field column lock thread
memory disk network proxy header payload parser format secret account invoice order booking
customer search filter upload download restart rollback pipeline container volume certificate
domain route handler module function library runtime compiler linter fixture snapshot metric
alert dashboard latency budget deadline meeting decided removed renamed moved found asked agreed
returns needs uses keeps reads writes breaks hangs passes slow empty stale missing broken wrong
local remote default nightly weekly manual pool connection socket port batch stream event
""".split()  # noqa: SIM905
ACCENTED_WORDS = ("café", "déploiement", "Zürich", "São Paulo", "größe", "mañana", "Łódź", "naïve")
OTHER_SCRIPTS = (
    "数据库迁移失败",
    "缓存已清理",
    "設定を更新した",
    "ошибка сборки",
    "배포 완료",
    "✅",
)
TYPOGRAPHY = ("—", "—", "→", "≈", "…", "×")
TOOLS = ("terraform", "kubectl", "helm", "alembic", "docker")
ACTIONS = ("apply", "delete", "upgrade", "prune")
ERRORS = ("TimeoutError", "KeyError", "ValueError", "ConnectionResetError", "PermissionError")


class NodeInfo(NamedTuple):
    name: str
    folder: str
    written: datetime

    @property
    def path(self):
        return f"{self.folder}/{self.name}.md"


def vocabulary():
    """Every word, from the commonest to the rarest. It is the same for every seed."""
    onsets = [*"bcdfghjklmnprstvwz", "br", "cl", "dr", "gr", "pl", "sh", "st", "tr"]
    syllables = [onset + vowel for onset in onsets for vowel in "aeiou"]
    endings = ("", "", "n", "r", "l", "t", "s", "ed", "ing", "er", "tion", "ment", "ly")
    rng = random.Random(0)
    words = dict.fromkeys(FUNCTION_WORDS + TRADE_WORDS)
    while len(words) < VOCABULARY_SIZE:
        stem = "".join(rng.choices(syllables, k=rng.choice((2, 2, 3))))
        words[stem + rng.choice(endings)] = None
    return list(words)


@functools.cache
def word_bags():
    """A list of all words and a list of all but function words, to draw from at random.

    A word is in them as often as Zipf's law says, so that drawing one is a single look-up.
    """
    copies = [[word] * (VOCABULARY_SIZE // rank) for rank, word in enumerate(vocabulary(), 1)]
    return list(itertools.chain(*copies)), list(itertools.chain(*copies[len(FUNCTION_WORDS) :]))


class Writer:
    """Makes random words, sentences and markdown blocks."""

    def __init__(self, rng):
        self.rng = rng
        self.word_bag, self.term_bag = word_bags()

    def words(self, least, most):
        return self.rng.choices(self.word_bag, k=self.rng.randint(least, most))

    def terms(self, count, separator=" "):
        """Some words, none of which is a function word."""
        return separator.join(self.rng.choices(self.term_bag, k=count))

    def title(self):
        return self.terms(self.rng.randint(1, 3)).capitalize()

    def sentence(self, phrases=()):
        """A sentence that has each of `phrases` somewhere after its first word."""
        words = self.words(5, 14)
        words[0] = words[0].capitalize()
        if self.rng.random() < 0.3:
            words[len(words) // 2] += ","
        if self.rng.random() < 0.2:
            words.insert(-1, str(self.rng.randint(2, 500)))
        for phrase in phrases:
            words.insert(self.rng.randint(1, len(words)), phrase)
        return " ".join(words) + "."

    def phrases(self, features):
        """The inline markup and unusual characters of a node that has these features."""
        choose, phrases = self.rng.choice, []
        if "inline code" in features:
            phrases.append(f"`{self.terms(2, '_')}`")
            phrases.append(choose((f"`src/{self.terms(2, '/')}.py`", f"`{self.command()}`")))
        if "bold" in features:
            phrases.append(f"**{self.terms(2)}**")
        if "typography" in features:
            phrases.append(choose(TYPOGRAPHY))
        if "accents" in features:
            phrases.append(choose(ACCENTED_WORDS))
        if "other scripts" in features:
            phrases.append(choose(OTHER_SCRIPTS))
        if "placeholder" in features:
            phrases.append(f"`<{self.terms(1)}>`")
        return phrases

    def command(self):
        return f"{self.rng.choice(('make', 'git', 'npm run', 'pytest'))} {self.terms(2, ' --')}"

    def table(self):
        rows = [f"| {self.title()} | {self.title()} | Count |", "|---|---|--:|"]
        for _ in range(self.rng.randint(2, 4)):
            rows.append(f"| `{self.terms(1)}` | {self.terms(3)} | {self.rng.randint(0, 999)} |")
        return "\n".join(rows)

    def fenced_code(self):
        name = self.terms(2, "_")
        listings = (
            f'sh\n# {self.terms(3)}\nif [[ -f "${name.upper()}" ]]; then\n  {self.command()}\nfi',
            f"python\ndef {name}(rows):\n    return rows[0][{self.terms(1)!r}]",
            f"text\n{self.rng.choice(ERRORS)}: {self.terms(4)} ({name})",
        )
        return f"```{self.rng.choice(listings)}\n```"

    def bullets(self, sentences, is_nested):
        lines = [f"- {sentence}" for sentence in sentences]
        if is_nested:
            lines[1:3] = [f"  {line}" for line in lines[1:3]]
        return "\n".join(lines)

    def paragraph(self, sentences):
        """Sentences on one line, as agents write them, or now and then wrapped, as people do."""
        text = " ".join(sentences)
        if self.rng.random() < 0.1:
            return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)
        return text

    def body(self, features, links, headings):
        """Markdown that holds `links`, and the markup that `features` names."""
        groups = [[] for _ in range(self.rng.randint(7, 13))]
        for phrase in self.phrases(features) + links:
            self.rng.choice(groups).append(phrase)
        sentences = [self.sentence(group) for group in groups]

        opening = [self.paragraph(sentences[:2])]
        if "list" in features or "nested list" in features:
            details = [self.bullets(sentences[2:], "nested list" in features)]
        else:
            details = [self.paragraph(sentences[2:])]
        if "headings" in features:
            opening.insert(0, headings[0])
            details.insert(0, headings[1])
        if "table" in features:
            details.append(self.table())
        if "fenced code" in features:
            details.append(self.fenced_code())
        if "quotation" in features:
            details.append(f"> {self.sentence()}")
        if "comment" in features:
            details.append(f"<!-- {self.terms(4)} -->")
        return "\n\n".join(opening + details) + "\n"


class GraphWriter:
    """Names every node first, so that any node can link to any other, and then makes each text."""

    def __init__(self, count, seed, today):
        self.rng = random.Random(seed)
        self.writer = Writer(self.rng)
        self.midnight = datetime.combine(today, time())
        self.taken_names = {"core", *STATE_NAMES}

        self.state = [NodeInfo(name, "state", self.midnight) for name in STATE_NAMES]
        rest = count - 1 - len(self.state)
        episodes = [self.new_episode() for _ in range(round(rest * 0.6))]
        gotchas = [self.new_shelf_node("gotchas") for _ in range(round(rest * 0.25))]
        notes = [self.new_shelf_node("notes") for _ in range(rest - len(episodes) - len(gotchas))]
        self.shelf = gotchas + notes
        self.nodes = self.state + self.shelf + episodes
        commands = itertools.product(ACTIONS, TOOLS)
        self.armed = dict(zip(gotchas[:ARMED_GOTCHAS], commands, strict=False))

    def past_moment(self):
        return self.midnight - timedelta(seconds=self.rng.randint(1, DAYS * 86400))

    def unique_name(self, make_name):
        name = make_name()
        while name in self.taken_names:
            name = make_name()
        self.taken_names.add(name)
        return name

    def new_episode(self):
        written = self.past_moment()
        name = self.unique_name(lambda: f"{written.date()}-{self.rng.getrandbits(24):06x}")
        return NodeInfo(name, "episodes", written)

    def new_shelf_node(self, folder):
        name = self.unique_name(lambda: self.writer.terms(self.rng.randint(2, 4), "-"))
        return NodeInfo(name, folder, self.past_moment())

    def link_target(self):
        """Usually a node of the shelf, where a few are linked far more often than the rest."""
        if self.rng.random() < 0.2:
            return self.rng.choice(self.nodes)
        return self.shelf[int(len(self.shelf) * self.rng.random() ** 2)]

    def links(self, features):
        links = []
        for _ in range(self.rng.randint(1, 5)):
            label = f"|{self.writer.terms(1)}" if self.rng.random() < 0.1 else ""
            links.append(f"[[{self.link_target().name}{label}]]")
        if "markdown link" in features:
            url = f"https://example.org/{self.writer.terms(2, '/')}"
            target = self.rng.choice((url, f"../{self.link_target().path}"))
            links.append(f"[{self.writer.terms(1)}]({target})")
        return links

    def tripwire_fields(self, gotcha):
        """A trigger for an armed gotcha, with a `match` list for half of them."""
        if gotcha not in self.armed:
            return ["trigger: none"]
        action, tool = self.armed[gotcha]
        subject = self.writer.terms(1)
        fields = [f"trigger: about to {action} the {subject} with {tool}"]
        if action in ACTIONS[:2]:
            fields.append(f'match: ["{tool} {action}*", "{tool}/{action}/*.yaml"]')
        return fields

    def frontmatter(self, node, features):
        description = " ".join([self.writer.title(), *self.writer.words(5, 11)])
        if self.rng.random() < 0.3:
            description = json.dumps(f"{self.writer.title()}: {description}")
        lines = [f"name: {node.name}", f"description: {description}"]
        if node.folder == "state":
            lines.append(f"updated: {node.written.date()}")
        if node.folder == "gotchas":
            lines += self.tripwire_fields(node)
        if "alias" in features:
            lines.append(f"aliases: [{self.unique_name(lambda: self.writer.terms(3, '-'))}]")
        if "tags" in features:
            lines += ["tags:", f"  - {self.writer.terms(1)}", f"  - {self.writer.terms(1)}"]
        if "metadata" in features:
            kind = self.rng.choice(("project", "feedback", "reference"))
            lines += ["metadata:", f"  type: {kind}", f"  session: s{self.rng.getrandbits(32):08x}"]
        return "---\n" + "\n".join(lines) + "\n---\n\n"

    def text(self, node):
        features = {feature for feature, share in SHARES.items() if self.rng.random() < share}
        if node.folder == "episodes":
            headings = (f"## {node.written:%H:%M} agent", f"### {self.writer.title()}")
        else:
            headings = (f"# {self.writer.title()}", f"## {self.writer.title()}")
        body = self.writer.body(features, self.links(features), headings)
        return self.frontmatter(node, features) + body

    def core_text(self):
        lines = ["---", "name: core", "description: Who I am, and what to read first", "---", ""]
        lines += ["# Core", "", "## Read first", ""]
        lines += [f"{number}. [[{name}]]" for number, name in enumerate(STATE_NAMES, 1)]
        lines += ["", "## Rules", ""]
        lines += [f"- {self.writer.sentence()}" for _ in range(20)]
        return "\n".join(lines) + "\n"


def write_dated(file, text, written):
    file.write_bytes(text.encode())
    os.utime(file, (written.timestamp(), written.timestamp()))


def generate(folder, nodes, seed=0, today=None):
    """Write a graph of `nodes` nodes, at least 10, into a new or empty folder."""
    folder = Path(folder)
    if nodes < 10:
        raise ValueError("a graph needs at least 10 nodes")
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    graph = GraphWriter(nodes, seed, today or date.today())
    for name in ("state", "gotchas", "notes", "episodes"):
        (folder / name).mkdir(parents=True)
    write_dated(folder / "_CORE.md", graph.core_text(), graph.midnight)
    for node in graph.nodes:
        write_dated(folder / node.path, graph.text(node), node.written)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("nodes", metavar="NODES", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--today", type=date.fromisoformat, help="by default, the real day")
    args = parser.parse_args()
    try:
        generate(args.folder, args.nodes, args.seed, args.today)
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
