"""Time whole Otto processes against the read floor. Linux and macOS.

    python tests/bench/speed.py [--nodes 10000 100000] [--rounds 9] [--only WORD]

Each round runs the floor and then the command. The figure is the median ratio of their CPU times.
Graphs come from make_graph.py in the shared folder (OTTO_SHARED, by default ../shared).
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
FLOOR = Path(__file__).with_name("floor.py")
SHARED = Path(os.environ.get("OTTO_SHARED", PROJECT.parent / "shared"))


class Bench:
    """One generated graph, and the ways to disturb it between rounds."""

    def __init__(self, scratch, nodes):
        self.graph, self.cache, self.nodes = scratch / "graph", scratch / "cache", nodes
        maker = SHARED / "tools" / "make_graph.py"
        subprocess.run([sys.executable, maker, self.graph, str(nodes)], check=True)
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
        self.env |= {"OTTO_CACHE_DIR": str(self.cache), "PYTHONPATH": str(PROJECT)}
        self.env["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        self.note = next((self.graph / "notes").iterdir())
        self.entries = 0

    def run(self, *args, stdin=None):
        """The CPU seconds and peak megabytes of one process."""
        process = subprocess.Popen(
            [sys.executable, *args],
            env=self.env,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{args} exited {process.returncode}")
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return usage.ru_utime + usage.ru_stime, peak

    def nothing(self):
        pass

    def empty_cache(self):
        shutil.rmtree(self.cache, ignore_errors=True)

    def edit_one(self):
        with self.note.open("a") as note:
            note.write("One more line.\n")

    def later(self):
        """An hour on, so that the same entry is not taken for a retry."""
        self.entries += 1
        self.env["OTTO_NOW"] = f"{datetime.now():%F}T{self.entries % 24:02}:00"

    def log_reads(self):
        """A read for every fifth node, spread over half a year."""
        rng, now = random.Random(0), datetime.now(timezone.utc)
        paths = sorted(str(path.relative_to(self.graph)) for path in self.graph.glob("*/*.md"))
        with (self.graph / "access-log.jsonl").open("w") as log:
            for path in rng.choices(paths, k=self.nodes // 5):
                at = now - timedelta(days=rng.uniform(0, 180))
                log.write(json.dumps({"node": Path(path).stem, "ts": f"{at:%FT%TZ}"}) + "\n")

    def break_links(self):
        for path in self.graph.rglob("*.md"):
            path.write_bytes(path.read_bytes().replace(b"]].", b"x]]."))
        time.sleep(0.1)


# Words of the generated graph, from common to rare.
QUERY = "da ze bagu dolu kimesa"
# The label, what is done once, what is done before each round, and the command.
CASES = [
    ("validate, empty cache", Bench.nothing, Bench.empty_cache, ["validate"]),
    ("validate, one edit", Bench.nothing, Bench.edit_one, ["validate"]),
    ("boot", Bench.nothing, Bench.nothing, ["boot"]),
    ("boot, empty cache", Bench.nothing, Bench.empty_cache, ["boot"]),
    ("librarian", Bench.nothing, Bench.nothing, ["librarian"]),
    ("search, first build", Bench.nothing, Bench.empty_cache, ["search", QUERY]),
    ("search", Bench.nothing, Bench.nothing, ["search", QUERY]),
    ("search, one edit", Bench.nothing, Bench.edit_one, ["search", QUERY]),
    ("search, commonest words", Bench.nothing, Bench.nothing, ["search", "ba be bi bo bu"]),
    ("log", Bench.nothing, Bench.later, ["log", "One more entry."]),
    ("librarian, with an access log", Bench.log_reads, Bench.nothing, ["librarian"]),
    ("search, with an access log", Bench.log_reads, Bench.nothing, ["search", QUERY]),
    ("validate, all links dead, empty cache", Bench.break_links, Bench.empty_cache, ["validate"]),
    ("validate, all links dead, one edit", Bench.nothing, Bench.edit_one, ["validate"]),
]


def measure(bench, before_round, command, rounds):
    floor = [FLOOR, bench.graph]
    otto = ["-m", "otto", *command, "--dir", bench.graph]
    bench.run(*floor)
    bench.run(*otto)
    samples = []
    for _ in range(rounds):
        before_round(bench)
        base = bench.run(*floor)[0]
        seconds, peak = bench.run(*otto)
        samples.append((seconds / base, seconds, base, peak))
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def measure_hook(bench, rounds):
    """The hook before a tool call that arms nothing, against `python -c pass`."""
    for number in range(20):
        fields = f"name: trap-{number}\ndescription: D\ntrigger: none\nmatch: '*tool{number} go*'"
        (bench.graph / "gotchas" / f"trap-{number}.md").write_text(f"---\n{fields}\n---\n")
    event = bench.graph.parent / "event.json"
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "session_id": "s"}
    event.write_text(json.dumps({"hook_event_name": "PreToolUse", **call}))
    time.sleep(0.1)
    ratios = []
    for _ in range(3 * rounds):
        with event.open() as stdin:
            hook = bench.run("-m", "otto", "hook", "claude-code", "--dir", bench.graph, stdin=stdin)
        ratios.append(hook[0] / bench.run("-c", "pass")[0])
    return statistics.median(ratios)


def measure_server(bench, rounds):
    """A search in a running MCP server, by the clock, against the read floor."""
    command = [sys.executable, "-m", "otto", "mcp", "--dir", bench.graph]
    params = {"name": "search", "arguments": {"query": QUERY}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    ratios = []
    with subprocess.Popen(command, env=bench.env, text=True, **pipes) as server:
        for _ in range(2 * rounds + 2):
            start = time.perf_counter()
            print(request, file=server.stdin, flush=True)
            assert '"isError": false' in server.stdout.readline()
            ratios.append((time.perf_counter() - start) / bench.run(FLOOR, bench.graph)[0])
    return statistics.median(ratios[2:])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="run the cases whose label holds this")
    args = parser.parse_args()
    print(f"{'nodes':>7}  {'case':<40}{'× floor':>8}{'µs/node':>9}{'floor':>7}{'MB':>6}")
    for nodes in args.nodes if any(args.only in case[0] for case in CASES) else ():
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), nodes)
            for label, once, before_round, command in CASES:
                if args.only in label:
                    once(bench)
                    ratio, seconds, base, peak = measure(bench, before_round, command, args.rounds)
                    each = f"{seconds / nodes * 1e6:9.1f}{base / nodes * 1e6:7.1f}"
                    print(f"{nodes:>7}  {label:<40}{ratio:8.2f}{each}{peak:6.0f}", flush=True)
    for label, nodes, measurer in (
        ("hook, against the start floor", 1000, measure_hook),
        ("mcp search", 10_000, measure_server),
    ):
        if args.only in label:
            with tempfile.TemporaryDirectory() as scratch:
                ratio = measurer(Bench(Path(scratch), nodes), args.rounds)
                print(f"{nodes:>7}  {label:<40}{ratio:8.2f}")


if __name__ == "__main__":
    main()
