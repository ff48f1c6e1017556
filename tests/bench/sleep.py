"""How rollup and dream grow with the logs, and what a year's rollups save. Linux and macOS.

    python tests/bench/sleep.py

The logs are those of tests/data/month.json, over and over. In each round of the month, most rare
words are respelled, so that a longer record also has more to say.
"""

import json
import random
import re
import shutil
import statistics
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from common import PROJECT, Runner, generate_apart

MONTH = list(json.loads((PROJECT / "tests" / "data" / "month.json").read_text("utf-8")).values())
COUNTS = Counter(re.findall(r"[a-z]{4,}", " ".join(MONTH)))


def write_logs(graph, days):
    for folder in ("episodes", "rollups", "archive/dreams", ".otto"):
        shutil.rmtree(graph / folder, ignore_errors=True)
    (graph / "episodes").mkdir()
    for n in range(days):
        turn, day = n // len(MONTH), date(2023, 1, 1) + timedelta(n)

        def respell(word, turn=turn):
            rng = random.Random(f"{word[0]}{turn}")
            is_kept = COUNTS[word[0]] > 3 or rng.random() < 0.3
            return word[0] if is_kept else "".join(rng.sample(word[0], len(word[0])))

        text = re.sub(r"[a-z]{4,}", respell, MONTH[n % len(MONTH)])
        head = f"---\nname: {day}\ndescription: A day\n---\n"
        (graph / "episodes" / f"{day}.md").write_text(f"{head}{text}\n", "utf-8")


def measure(runner, command, days):
    write_logs(runner.graph, days)
    runner.empty_cache()
    return runner.run(command)


def tokens(files):
    return sum(len(file.read_text("utf-8")) for file in files) // 4


def main():
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(PROJECT, Path(scratch))
        generate_apart(runner.graph, 200)
        for command in ("rollup", "dream"):
            rounds = [[measure(runner, command, days) for days in (110, 1100)] for _ in range(3)]
            ratio = statistics.median(many.cpu_seconds / few.cpu_seconds for few, many in rounds)
            seconds, peak = rounds[-1][1]
            print(f"{command}: 1,100 days take {ratio:.1f}× 110 ({seconds:.1f} s, {peak:.0f} MB)")
        measure(runner, "rollup", 365)
        logs = tokens(runner.graph.glob("episodes/*"))
        print(f"a year of logs: {logs:,} tokens")
        for kind, pattern in (("weeks", "*-W*"), ("months", "*-[01]?.md"), ("year", "2023.md")):
            size = tokens(runner.graph.glob(f"rollups/{pattern}"))
            print(f"  its {kind}: {size:,} tokens, {1 - size / logs:.1%} fewer")


if __name__ == "__main__":
    main()
