"""Every proposal that `dream` makes on some memories, with no model, and the counts by kind.

    python tests/bench/dreams.py FOLDER...

Each folder is dreamt on in place, as a dry run, and again after an import into a temporary graph.
The clock is set to the month after its last log, so that the lessons of that month are proposed
too. Whether the owner would want a proposal is for a reader to judge, so each is printed.
"""

import os
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from otto import Memory


def month_after_last_log(memory):
    nodes = memory.recent(days=100_000).nodes
    last = max((node.date for node in nodes if node.tier == "episode"), default=str(date.today()))
    return (date.fromisoformat(last).replace(day=1) + timedelta(32)).replace(day=1)


def show(title, memory, counts):
    print(f"== {title}")
    for proposal in memory.dream(dry_run=True).proposals:
        counts[proposal.kind, "advice" if proposal.is_advice else "certain"] += 1
        mark = " (advice)" if proposal.is_advice else ""
        print(f"{proposal.id}{mark}  {proposal.summary}")
        for quote in proposal.evidence:
            print(f"    {quote.path}:{quote.line}  {quote.text}")


def main():
    in_place, imported = Counter(), Counter()
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["OTTO_CACHE_DIR"] = f"{scratch}/cache"
            os.environ.pop("OTTO_NOW", None)
            source, graph = Memory(folder), Memory(f"{scratch}/memory")
            os.environ["OTTO_NOW"] = str(month_after_last_log(source))
            show(f"{folder}, in place", source, in_place)
            graph.import_(folder)
            show(f"{folder}, imported", graph, imported)
    for title, counts in (("in place", in_place), ("imported", imported)):
        kinds = [f"{count} {kind} ({how})" for (kind, how), count in sorted(counts.items())]
        print(f"{title}: {', '.join(kinds) or 'no proposal'}")


if __name__ == "__main__":
    main()
