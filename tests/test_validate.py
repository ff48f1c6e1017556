import os
import shutil
import time
from pathlib import Path

import pytest
from observing import files_opened

from otto import Memory

from support import PROJECT, TOKEN, Folder, day, note, python, settle, shared


def entries(text):
    return [line for line in text.splitlines()[1:] if line]


def test_the_generated_files(graph):
    graph.add("b.md", "[[Z|z]] [[a#h]] [[Z]] [[#own]] [c](gotchas/c.md)").add("a.md").add("Z.md")
    graph.add("gotchas/c.md", trigger=">-\n  about to\n  fire").add("archive.md", name="old")
    graph.add("gotchas/d.md", trigger="'none'").add("gotchas/e.md", trigger="None")
    assert graph.memory.validate().written == ["GRAPH.md", "_TRIPWIRES.md"]
    assert entries(graph.read("GRAPH.md")) == [
        "## core",
        "- **core** (_CORE.md, ≈12tok) — About core",
        "## gotcha",
        "- **c** (gotchas/c.md, ≈18tok) — About c",
        "- **d** (gotchas/d.md, ≈15tok) — About d",
        "- **e** (gotchas/e.md, ≈14tok) — About e",
        "## archive",
        "- **old** (archive.md, ≈12tok) — About old",
        "## unfiled",
        "- **Z** (Z.md, ≈11tok) — About Z",
        "- **a** (a.md, ≈11tok) — About a",
        "- **b** (b.md, ≈22tok) — About b  →  [[Z]] [[a]] [[c]]",
    ]
    assert entries(graph.read("_TRIPWIRES.md")) == ["- IF about to fire → read [[c]]"]
    assert graph.memory.validate().written == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_windows_checkout_gets_the_same_verdict_and_index(graph, encoding):
    text = note("pièce", "Voilà\n[[gone]]", trigger="about to\n  fire")
    plain = graph.write("gotchas/a.md", text).memory.validate()
    graph.write("gotchas/a.md", text.replace("\n", "\r\n").encode(encoding))
    assert graph.memory.validate() == plain._replace(written=[])


def test_files_that_are_not_nodes(graph):
    for path in ["README.md", "a/CLAUDE.local.md", ".git/x.md", "node_modules/x.md", "_REVIEW.md"]:
        graph.write(path, "No frontmatter")
    os.symlink("someone@host.123", graph / ".#note.md")
    graph.add("AGENTS.md", name="agents")
    assert graph.findings() == []
    assert [node.name for node in graph.load().nodes] == ["agents", "core"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("AGENTS.md", "---\nname: agents\n"),
        ("gotchas/graph.md", "Text"),
        ("notes/agents.md", "Text"),
        ("notes/CLAUDE.ai-rate-limits.md", "Text"),
    ],
)
def test_a_node_is_not_lost_for_its_file_name(graph, path, text):
    assert graph.write(path, text).findings() == [("frontmatter", path, 1)]


def test_many_files_of_one_stem(graph):
    for number in range(300):
        graph.add(f"t{number}/index.md", f"[[t{number // 2}/index]] [[index]]", name=f"n{number}")
    graph.add("t7/deep/a.md", "[[index]]")
    assert graph.memory.read("a").links == ["n7"]
    loaded = graph.load()
    assert [node.name for node in loaded.links.edges(loaded.node("n40"))] == ["n20"]
    assert graph.findings() == []


def test_a_sick_graph_is_indexed_whole_and_shows_no_secret(graph):
    graph.write("bare.md", "No frontmatter").write("binary.md", b"\0")
    graph.add("gotchas/leak.md", f"[[{TOKEN}]]", description=f"use {TOKEN}", trigger=TOKEN)
    result = graph.memory.validate()
    generated = graph.read("GRAPH.md") + graph.read("_TRIPWIRES.md")
    assert not result.ok
    assert all(f"**{name}**" in generated for name in ("bare", "binary", "leak"))
    assert TOKEN not in generated + repr(result)


def test_with_no_core_nothing_is_written(tmp_path):
    folder = Folder(tmp_path).add("a.md").add("lobe/_CORE.md")
    before = folder.files()
    assert folder.findings() == [("core-missing", "_CORE.md", 1)]
    assert folder.memory.librarian().layout == "notes"
    assert "nothing was written" in Memory(folder, layout="otto").librarian().notices[0]
    assert folder.files() == before


def test_an_index_that_is_not_ottos_is_kept(graph):
    for number in (1, 2):
        (notice,) = graph.write("GRAPH.md", f"My map {number}").memory.validate().notices
        assert graph.read(notice.split()[-1]) == f"My map {number}"
    assert graph.add("a.md").memory.validate().notices == []


def test_a_generated_file_is_not_written_through_a_symlink(graph, tmp_path):
    (tmp_path / "mine.txt").write_text("Mine")
    os.symlink(tmp_path / "mine.txt", graph / "GRAPH.md")
    os.symlink("_CORE.md", graph / "_TRIPWIRES.md")
    assert graph.findings() == [("symlink", "GRAPH.md", 1), ("symlink", "_TRIPWIRES.md", 1)]
    assert (tmp_path / "mine.txt").read_text() == "Mine"
    assert graph.read("_CORE.md") == note("core")


def test_the_root_may_be_a_symlink(graph, tmp_path):
    os.symlink(graph, tmp_path / "link")
    assert Memory(tmp_path / "link").validate().findings == []


def test_check_writes_nothing_and_compares_entries(graph):
    outdated = [("outdated-index", "GRAPH.md", 1)]
    assert graph.add("a.md").findings(check=True) == outdated
    assert list(graph.files()) == ["_CORE.md", "a.md"]
    graph.memory.validate()
    lines = graph.read("GRAPH.md").splitlines()
    graph.write("GRAPH.md", "\r\n".join(["# Generated by another", *reversed(lines[1:])]))
    assert graph.add("a.md", "Longer " * 50).findings(check=True) == []
    assert graph.add("a.md", description="New").findings(check=True) == outdated


def test_lobes(graph):
    graph.add("rule.md", "[[inner]] [[team/inner]]").add("team/_CORE.md", name="core")
    graph.add("team/inner.md", "[[rule]] [[../rule.md]] [[peer]] [[gone]]")
    graph.add("team/state/now.md", "Lobe state", updated=day()).add("other/_CORE.md", name="peer")
    graph.configure(nodeByteCap=60)
    assert graph.findings() == [("node-cap", "rule.md", 1), ("dangling-link", "team/inner.md", 5)]
    assert entries(graph.read("GRAPH.md"))[-3:] == [
        "## lobes",
        "- **core** (team/_CORE.md, ≈12tok) — About core",
        "- **peer** (other/_CORE.md, ≈12tok) — About peer",
    ]
    assert "(inner.md," in graph.read("team/GRAPH.md")
    assert "Lobe state" not in graph.memory.boot().text
    assert Folder(graph / "team").findings(check=True) == [("dangling-link", "inner.md", 5)]


def test_unchanged_files_are_not_read_again(graph):
    graph.add("a.md", "[[gone]]")
    settle()
    with files_opened() as cold:
        first = graph.memory.validate().findings
    with files_opened() as warm:
        assert graph.memory.validate().findings == first
    assert (graph / "a.md").as_posix() in set(cold) - set(warm)


@pytest.mark.parametrize("wait", [settle, time.time])
def test_an_edit_that_keeps_size_and_time_is_seen(graph, wait):
    seen = (graph.add("a.md", "[[core]]") / "a.md").stat()
    wait()
    assert graph.findings() == []
    os.utime(graph.add("a.md", "[[cxre]]") / "a.md", ns=(seen.st_atime_ns, seen.st_mtime_ns))
    assert graph.findings() == [("dangling-link", "a.md", 5)]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data.replace(b"gone", b"core"), lambda data: b"junk"],
)
def test_a_damaged_cache_changes_no_answer(graph, damage):
    graph.add("a.md", "[[gone]]")
    settle()
    expected = graph.findings()
    caches = list(Path(os.environ["OTTO_CACHE_DIR"]).iterdir())
    for cache in caches:
        cache.write_bytes(damage(cache.read_bytes()))
    assert caches and graph.findings() == expected != []


def test_a_cache_that_cannot_be_written_changes_no_answer(graph, monkeypatch):
    monkeypatch.setenv("OTTO_CACHE_DIR", str(graph / "_CORE.md" / "cache"))
    settle()
    assert graph.findings() == []


def test_the_example_is_sound():
    result = Memory(PROJECT / "example").validate(check=True)
    assert result.findings == []


def test_a_graph_of_the_javascript_otto(tmp_path):
    source = shared("data/pilot-memory")
    pilot = Folder(shutil.copytree(source, tmp_path / "pilot", copy_function=shutil.copyfile))
    pilot.root.chmod(0o755)
    assert {law for law, _, _ in pilot.findings(check=True)} == {"state-stale", "trigger-missing"}
    for entry in ("validate", "boot", "librarian"):
        assert python("-m", f"otto.{entry}", pilot).returncode == 0
    assert entries(pilot.read("GRAPH.md")) == entries((source / "GRAPH.md").read_text("utf-8"))
