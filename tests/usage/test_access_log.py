"""Access logs that are long, merged or damaged, and their cached summary."""

import json
import os
import random
import shutil
import time
import tracemalloc

import pytest

from otto.graph.graph import Graph
from otto.text.dates import clock
from otto.usage.librarian import Usage

from support import settle, timestamp

LOG = "access-log.jsonl"
NOW = clock()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def random_reads(rng, count):
    return [
        {
            "node": rng.choice(["a", "b", "c.md", "gone"]),
            "ts": timestamp(rng.randrange(4000) / 20),
            "session": rng.choice(["", "s1", "s2"]),
            "otto_id": f"{rng.randrange(400):012x}",
            "note": "x" * 4000,  # so that twenty reads are enough for a summary to be cached
            **rng.choice([{}, {}, {"credit": True}, {"misled": True}, {"via": "recall"}]),
        }
        for _ in range(count)
    ]


def verdicts(graph):
    usage = Usage(Graph(graph.memory.dir, NOW))
    heat = {path: round(value, 6) for path, value in usage.heat.items()}
    return usage.ranking, usage.due, usage.broken_promises, heat, usage.notices


@pytest.fixture
def shelf(graph):
    """Three old notes, whose use is known from the log alone."""
    for name in "abc":
        os.utime(graph.add(f"{name}.md") / f"{name}.md", (1e9, 1e9))
    return graph.configure(signal="ledger")


@pytest.mark.slow
def test_a_log_past_64_mib_counts_in_full_and_in_bounded_memory(shelf):
    old = lines([{"node": "a", "ts": timestamp(300), "note": "x" * 20_000}])
    with (shelf / LOG).open("w") as log:
        log.writelines([old] * 3500 + [lines([{"node": "b", "ts": timestamp(1)}])])
    tracemalloc.start()
    result = shelf.memory.librarian()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (sorted(result.due), result.hot, result.notices) == (["a", "c"], ["b"], [])
    assert peak < (shelf / LOG).stat().st_size / 5


def test_a_command_reads_only_the_new_lines(shelf):
    def hot_and_seconds():
        start = time.process_time()
        return shelf.memory.librarian().hot, time.process_time() - start

    shelf.write(LOG, lines([{"node": "a", "ts": timestamp(300)}]) * 40_000)
    settle()
    _, cold = hot_and_seconds()
    shelf.memory.read("b")
    hot, warm = hot_and_seconds()
    assert hot == ["b"] and warm < cold / 3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_the_cache_never_changes_a_verdict_however_the_log_changes(shelf, seed):
    rng = random.Random(seed)
    text = ""
    for _ in range(10):
        old, new = text.splitlines(keepends=True), lines(random_reads(rng, 20))
        middle = len(old) // 2
        text = rng.choice(
            [
                text + new,
                text + new[:-9],  # torn
                "".join([*old[:middle], new, *old[middle:]]),  # merged by git
                "".join(old[:middle]),
                text.replace('"a"', '"b"', 3),  # fixed by hand, to the same size
            ]
        )
        shelf.write(LOG, text)
        settle()
        cached = verdicts(shelf)
        shutil.rmtree(os.environ["OTTO_CACHE_DIR"])
        assert verdicts(shelf) == cached


def test_two_clones_logs_give_the_same_verdicts_in_either_order(shelf):
    reads = {read["otto_id"]: read for read in random_reads(random.Random(0), 200)}
    reads = list({read["ts"]: read for read in reads.values()}.values())
    ours, theirs, shared = reads[:50], reads[50:100], reads[100:]
    first = verdicts(shelf.log_reads(*shared, *ours, *theirs))
    assert verdicts(shelf.log_reads(*shared, *theirs, *shared, *ours)) == first


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize("damage", ["folder", "symlink-out", "zeroed", "encrypted"])
def test_an_unreadable_log_makes_no_node_due(shelf, tmp_path, damage):
    assert len(shelf.memory.librarian().due) == 3
    if damage == "folder":
        (shelf / LOG).mkdir()
    elif damage == "symlink-out":
        (tmp_path / "elsewhere").write_text("")
        (shelf / LOG).symlink_to(tmp_path / "elsewhere")
    elif damage == "zeroed":
        shelf.write(LOG, bytes(5000))
    else:
        shelf.write(LOG, random.Random(0).randbytes(5000))
    result = shelf.memory.librarian()
    assert result.due == [] and "nothing is called due" in result.notices[-1]


def test_years_of_sightings_keep_the_last_read(shelf):
    shelf.configure(signal="atime")
    seen = [
        {"node": name, "ts": timestamp(days_ago + offset), "seen": "read", "clone": "other"}
        for days_ago in range(2000, 0, -1)
        for name, offset in (("a", 0), ("b", 200))
    ]
    result = shelf.write("sightings.jsonl", lines(seen)).memory.librarian()
    assert ("a" in result.hot, "b" in result.due, "a" in result.due) == (True, True, False)


def test_a_line_longer_than_a_block_is_one_line(shelf):
    long = lines([{"node": "b", "ts": timestamp(1), "note": "x" * 2_200_000}])
    result = shelf.write(LOG, f"{long}garbage\n").memory.librarian()
    assert (result.hot, [notice.split()[0] for notice in result.notices]) == (["b"], [f"{LOG}:2:"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_padding_that_a_crash_left_costs_no_read(shelf, encoding):
    first, second = (lines([{"node": name, "ts": timestamp(1), "by": {}}]) for name in "ab")
    result = shelf.write(LOG, (first + "\0" * 20 + second).encode(encoding)).memory.librarian()
    assert (sorted(result.hot), result.notices) == (["a", "b"], [])


@pytest.mark.posix("named pipes")
def test_a_pipe_in_place_of_the_log_does_not_hang_a_read(shelf):
    os.mkfifo(shelf / LOG)
    assert "no regular file" in shelf.memory.read("a").notices[0]
