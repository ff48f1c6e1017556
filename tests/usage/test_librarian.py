"""The librarian: what counts as use, which nodes are due, and their heat."""

import json
import os
import subprocess
import time

import pytest

from otto.graph import files
from otto.graph.local import records_access_times
from otto.usage.records import append_records

from support import Folder, commit, day, git, otto, timestamp

SIX = [f"g{number}" for number in range(6)]


def verdict(folder):
    result = folder.memory.librarian()
    return sorted(result.due), result.hot


def apart():
    """Wait until what comes next cannot be taken for the same action."""
    time.sleep(0.08)


def run(*command):
    apart()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def backdate(file, days):
    os.utime(file, (time.time() - days * 86400, time.time() - 400 * 86400))


@pytest.fixture(params=[0, 1], ids=["swept", "read"])
def six(graph, request):
    """Six gotchas last accessed 200 days ago, together or apart, after one run of the librarian."""
    if not records_access_times(str(graph.root)):
        pytest.skip("needs a file system that records access times")
    for name in SIX:
        graph.add(f"gotchas/{name}.md", trigger=f"about to {name}")
    commit(graph.write("sightings.jsonl", ""))  # which shares them
    for number, name in enumerate(SIX):
        backdate(graph / f"gotchas/{name}.md", 200 + number * request.param)
    assert verdict(graph) == (SIX, [])
    return graph


def test_otto_and_git_status_are_not_use(six):
    for command in ("validate", "boot", "status", "librarian"):
        assert otto(command, six).returncode == 0
    assert all((six / f"gotchas/{name}.md").stat().st_atime < time.time() - 1e7 for name in SIX)
    git(six, "status")
    assert verdict(six) == (SIX, [])


def test_without_o_noatime_access_times_are_put_back(six, monkeypatch, tmp_path):
    monkeypatch.setattr(files, "NO_ATIME", 0)
    monkeypatch.setenv("OTTO_CACHE_DIR", str(tmp_path / "fresh"))
    before = (six / "gotchas/g0.md").stat().st_atime_ns
    graph = six.load()
    assert "about to g0" in graph.unmasked_text(graph.by_path["gotchas/g0.md"])
    assert (six / "gotchas/g0.md").stat().st_atime_ns == before


@pytest.mark.posix("cat, cp, grep and tar")
@pytest.mark.parametrize(
    "sweep", ["grep -r Text {0}", "cp -r {0} {1}/copy", "tar cPf {1}/a.tar {0}"]
)
def test_a_sweep_is_not_use(six, tmp_path, sweep):
    run(*sweep.format(six.root, tmp_path).split())
    assert (six / "gotchas/g0.md").stat().st_atime > time.time() - 60
    assert verdict(six) == (SIX, [])


def test_a_fresh_clone_keeps_what_was_known(six, tmp_path):
    commit(six)
    git(tmp_path, "clone", six, "clone")
    assert verdict(Folder(tmp_path / "clone")) == (SIX, [])
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


@pytest.mark.posix("cat, cp, grep and tar")
def test_cat_is_a_read_that_a_sweep_keeps_and_backdating_takes_back(six):
    run("cat", six / "gotchas/g0.md")
    assert verdict(six) == (SIX[1:], ["g0"])
    run("grep", "-r", "Text", six)
    assert verdict(six) == (SIX[1:], ["g0"])
    backdate(six / "gotchas/g0.md", 300)
    assert verdict(six) == verdict(six) == (SIX, [])


def test_git_reading_one_file_is_not_use(six):
    apart()
    git(six, "add", "gotchas/g0.md")
    assert verdict(six) == (SIX, [])


def test_a_review_date_set_in_an_editor_snoozes_the_node_and_is_no_read(six):
    text = six.read("gotchas/g0.md")
    apart()
    six.write("gotchas/g0.md", text.replace("trigger:", f"reviewed: {day()}\ntrigger:"))
    assert verdict(six) == (SIX[1:], [])


@pytest.mark.parametrize("reviewed", ["last week", "2999-01-01"])
def test_a_bad_review_date_snoozes_nothing(six, reviewed):
    assert verdict(six.add("gotchas/g0.md", reviewed=reviewed)) == (SIX, [])


def test_a_new_node_is_neither_due_nor_hot(six):
    apart()
    assert verdict(six.add("new.md")) == (SIX, [])


def test_a_read_before_an_edit_is_use_unless_the_edit_set_the_review_date(six):
    six.add("gotchas/g1.md", reviewed=day())
    os.utime(six / "gotchas/g0.md", (time.time() - 30, time.time()))
    os.utime(six / "gotchas/g1.md", (time.time() - 600, time.time()))
    assert verdict(six) == (SIX[2:], ["g0"])


def test_a_new_node_does_not_inherit_from_a_deleted_namesake(six):
    (six / "gotchas/g0.md").unlink()
    assert verdict(six) == (SIX[1:], [])
    assert verdict(six.add("g0.md")) == verdict(six) == (SIX[1:], [])


def test_log_entries_by_name_and_path_count_together(six):
    six.log_reads(
        {"node": "g0", "ts": timestamp(150)}, {"node": "gotchas/g0.md", "ts": timestamp()}
    )
    assert verdict(six) == (SIX[1:], ["g0"])
    assert verdict(six.configure(signal="atime")) == (SIX, [])


def test_a_second_run_writes_nothing_and_no_node_is_edited(six, monkeypatch):
    written = ("_REVIEW.md", "sightings.jsonl")
    before = [(six / path).stat().st_mtime_ns for path in written]
    monkeypatch.setenv("OTTO_NOW", day(-3))
    result = six.memory.librarian()
    assert [(six / path).stat().st_mtime_ns for path in written] == before
    assert git(six, "diff", "--name-only") == "sightings.jsonl\n"
    assert result.rent_tokens == dict.fromkeys(SIX, 8)


def test_without_access_times_nothing_is_due_on_their_evidence(six, monkeypatch):
    class Frozen:
        """The status of an open file, on a file system that never updates an access time."""

        st_atime = st_atime_ns = 0

        def __init__(self, descriptor, fstat=os.fstat):
            self.status = fstat(descriptor)

        def __getattr__(self, name):
            return getattr(self.status, name)

    monkeypatch.setattr(os, "fstat", Frozen)
    result = six.memory.librarian()
    assert (result.due, result.signal) == ([], [])
    assert "records no access times" in result.notices[0]
    six.log_reads({"node": "g0", "ts": timestamp(100)}, {"node": "g1", "ts": timestamp(1)})
    assert verdict(six) == (["g0", *SIX[2:]], ["g1"])


@pytest.fixture
def logged(graph):
    for name in "abcd":
        graph.add(f"{name}.md")
    return graph.configure(signal="ledger")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\r\n", '\r\n{"node": "b", "ts": "20'])
def test_a_read_is_recorded_after_any_ending_in_any_encoding(logged, encoding, ending):
    text = json.dumps({"node": "a", "ts": timestamp(1)}) + ending
    logged.write("access-log.jsonl", text.encode(encoding))
    append_records(logged.memory.dir, "access-log.jsonl", [{"node": "c", "ts": timestamp()}])
    result = logged.memory.librarian()
    assert result.hot == ["c", "a"]
    assert len(result.notices) == ending.count("{")


@pytest.mark.parametrize(
    "damage",
    [
        b'{"node": "b", "ts": "20',
        b'{"node": "\xe5\x9b\n',
        b"<<<<<<< HEAD\n",
        b"[1]\n",
        b"[" * 100_000 + b"\n",
        b'{"node": "b"}\n',
        b'{"node": "b", "ts": "soon"}\n',
        b'{"node": "b", "ts": "2999-01-01"}\n',
        b'{"node": "b", "ts": "2020-01-01", "credit": "no"}\n',
        b'{"node": "b", "ts": "0001-01-01T00:00:00Z"}\n',
        b"\0\0\0x\n",
    ],
    ids=range(11),
)
def test_a_damaged_line_is_reported_and_costs_no_other(logged, damage):
    line = json.dumps({"node": "a", "ts": timestamp()}).encode()
    result = logged.write("access-log.jsonl", damage + line).memory.librarian()
    assert result.hot == ["a"]
    assert [notice.split()[0] for notice in result.notices] == ["access-log.jsonl:1:"]


def test_broken_promises_are_reported_only_where_credits_are_in_use(logged):
    reads = [{"node": name, "ts": timestamp(3 - age)} for name in "ab" for age in range(3)]
    assert logged.log_reads(*reads).memory.librarian().broken_promises == []
    credit = {"node": "b", "ts": timestamp(2.5), "credit": True}
    assert logged.log_reads(*reads, credit).memory.librarian().broken_promises == ["a"]


def heat(folder, *records):
    ranking = folder.log_reads(*records).memory.librarian().ranking
    return {rank.name: (rank.heat, rank.band) for rank in ranking if rank.heat}


def test_heat(logged):
    read = {"node": "a", "ts": timestamp()}
    assert heat(logged, read) == {"a": (0.503, "mild")}
    assert heat(logged, read | {"credit": True}) == {"a": (0.626, "active")}
    assert heat(logged, read, read | {"misled": True}) == {"a": (0.2, "cold")}
    assert heat(logged, read | {"ts": timestamp(14)}) == {"a": (0.256, "cold")}


def test_warmth_comes_from_links_either_way_and_from_reading_together(logged):
    read = {"node": "a", "ts": timestamp(), "session": "one"}
    together, alone = ({**read, "node": "b", "session": name} for name in ("one", "two"))
    assert heat(logged, read, together)["a"][0] == 0.67
    assert heat(logged, read, alone)["a"][0] == 0.503
    logged.add("a.md", "[[b]]").add("c.md", "[a](a.md)")
    assert heat(logged, read) == {"a": (0.503, "mild"), "b": (0.168, "cold"), "c": (0.168, "cold")}


def test_silence_never_makes_a_gotcha_with_a_match_due(graph):
    graph.add("gotchas/guard.md", trigger="about to push").configure(signal="ledger")
    assert graph.log_reads({"node": "guard", "ts": timestamp(400)}).memory.librarian().due == [
        "guard"
    ]
    graph.add("gotchas/guard.md", trigger="about to push", match="'git push --force*'")
    assert "_REVIEW.md" not in graph.memory.boot().text
    assert graph.memory.librarian().due == graph.memory.dream(apply=True).applied == []
