"""Write a graph that has been in use, with each of its sizes given apart.

    python tests/bench/used_graph.py FOLDER [--notes N] [--gotchas N] [--logs N] [--reads N] ...

FOLDER gets `graph`, `script.sh`, and two things to import: `CLAUDE.md` and the folder `source`.
There is a log for each day up to yesterday, and the reads and sightings are spread over those days.
"""

import argparse
import json
import random
import time
from datetime import date, datetime, timedelta
from pathlib import Path

from generate import Writer, write_dated

SIZES = {
    "notes": 50,
    "superseded": 0,  # of the notes, each by the next
    "gotchas": 20,
    "state_files": 3,
    "logs": 10,
    "headings": 4,  # with one title, in one note and in CLAUDE.md
    "entries": 4,  # in yesterday's log
    "reads": 100,
    "sightings": 100,
    "script_lines": 2,
    "source_notes": 10,
}
READS_IN_A_SESSION = 25
SIGHTED_NODES = 30
ALWAYS_ARMED = 10  # so many triggers fit the tripwire cap. The other gotchas have only globs.


class UsedGraph:
    def __init__(self, folder, sizes):
        self.folder = folder
        self.sizes = sizes
        self.rng = random.Random(0)
        self.writer = Writer(self.rng)
        self.start = time.time() - sizes.logs * 86400
        self.notes = [f"note-{number}" for number in range(sizes.notes)]
        self.gotchas = [f"gotcha-{number}" for number in range(sizes.gotchas)]

    def write(self):
        self.write_node("graph/_CORE.md", "Ask before you delete.\n", name="core")
        (self.folder / "graph/graph.config.json").write_text('{"nodeByteCap": 10000000}')
        self.write_state()
        self.write_notes()
        self.write_gotchas()
        self.write_logs()
        self.write_records("access-log.jsonl", self.sizes.reads, self.read)
        self.write_records("sightings.jsonl", self.sizes.sightings, self.sighting)
        self.write_source()
        commands = [f"cd dir{n} && {self.writer.command()}" for n in range(self.sizes.script_lines)]
        (self.folder / "script.sh").write_text("\n".join(commands))

    def write_node(self, path, body, fields="", name=None, written=None):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        head = f"name: {name or file.stem}\ndescription: {self.writer.terms(8)}\n{fields}"
        write_dated(file, f"---\n{head}---\n{body}", written or datetime.fromtimestamp(self.start))

    def body(self, names):
        links = [f"[[{name}]]" for name in self.rng.choices(names, k=2)]
        return self.writer.body({"list", "inline code", "bold"}, links, ())

    def sections(self, title, count):
        return "".join(f"## {title}\n\n{self.writer.sentence()}\n\n" for _ in range(count))

    def write_state(self):
        for number in range(self.sizes.state_files):
            updated = f"updated: {date.today() - timedelta(number % 30)}\n"
            self.write_node(f"graph/state/state-{number}.md", self.writer.sentence(), updated)

    def write_notes(self):
        for number, name in enumerate(self.notes):
            is_successor = 0 < number <= self.sizes.superseded
            fields = f"supersedes: note-{number - 1}\n" if is_successor else ""
            self.write_node(f"graph/notes/{name}.md", self.body(self.notes), fields)
        sections = self.sections("Tides", self.sizes.headings)
        self.write_node("graph/notes/long.md", f"{sections}## Old\n\nIt is over.\n")

    def write_gotchas(self):
        for number, name in enumerate(self.gotchas):
            action = f"{self.writer.terms(1)}{number} {self.writer.terms(1)}"
            trigger = f"about to run {action}" if number < ALWAYS_ARMED else "none"
            globs = json.dumps([f"{action}*", f"*{action} --force*"])
            fields = f"trigger: {trigger}\nmatch: {globs}\nsymptom: {self.writer.terms(5)}\n"
            self.write_node(f"graph/gotchas/{name}.md", self.body(self.notes), fields)

    def write_logs(self):
        for days_ago in range(1, self.sizes.logs + 1):
            written = datetime.now() - timedelta(days_ago)
            body = f"## 09:00 agent\n\n{self.body(self.notes)}\n"
            if days_ago == 1:
                body += self.sections("17:00 agent", self.sizes.entries)
            self.write_node(f"graph/episodes/{written.date()}.md", body, written=written)

    def write_records(self, name, count, make):
        step = self.sizes.logs * 86400 / max(1, count)
        with (self.folder / "graph" / name).open("w") as file:
            for number in range(count):
                moment = time.strftime("%FT%TZ", time.gmtime(self.start + number * step))
                file.write(json.dumps({"ts": moment, **make(number)}) + "\n")

    def read(self, number):
        """A read as the hooks record it. A few nodes get most of them."""
        shelf = self.rng.choice((self.notes, self.gotchas))
        return {
            "node": shelf[int(len(shelf) * self.rng.random() ** 3)],
            "via": "read",
            "session": f"{number // READS_IN_A_SESSION:016x}",
            "otto_id": f"{self.rng.getrandbits(48):012x}",
        }

    def sighting(self, number):
        return {"node": self.notes[number % SIGHTED_NODES], "seen": "read", "clone": "c1"}

    def write_source(self):
        """Its notes have the names of the graph's, as far as those go, and other texts."""
        names = [f"note-{number}" for number in range(self.sizes.source_notes)]
        for name in names:
            mention = f"See also topic-{self.rng.randrange(99)}/ and {self.rng.choice(names)}.md.\n"
            self.write_node(f"source/{name}.md", self.body(names) + mention)
        index = "".join(f"- [{name}]({name}.md)\n" for name in names)
        (self.folder / "source/MEMORY.md").write_text(index)
        (self.folder / "CLAUDE.md").write_text(self.sections("Tides", self.sizes.headings))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    for name, usual in SIZES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=usual, metavar="N")
    args = parser.parse_args()
    UsedGraph(args.folder, args).write()


if __name__ == "__main__":
    main()
