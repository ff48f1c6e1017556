"""GRAPH.md and _TRIPWIRES.md."""

import os

import pytest

from support import TOKEN, index_entries, note


def test_the_generated_files(graph):
    graph.add("b.md", "[[Z|z]] [[a#h]] [[Z]] [[#own]] [c](gotchas/c.md)").add("a.md").add("Z.md")
    graph.add("gotchas/c.md", trigger=">-\n  about to\n  fire").add("archive.md", name="old")
    graph.add("gotchas/d.md", trigger="'none'").add("gotchas/e.md", trigger="None")
    assert graph.memory.validate().written == ["GRAPH.md", "_TRIPWIRES.md"]
    assert index_entries(graph.read("GRAPH.md")) == [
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
    assert index_entries(graph.read("_TRIPWIRES.md")) == ["- IF about to fire → read [[c]]"]
    assert graph.memory.validate().written == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_windows_checkout_gets_the_same_verdict_and_index(graph, encoding):
    text = note("pièce", "Voilà\n[[gone]]", trigger="about to\n  fire")
    plain = graph.write("gotchas/a.md", text).memory.validate()
    graph.write("gotchas/a.md", text.replace("\n", "\r\n").encode(encoding))
    assert graph.memory.validate() == plain._replace(written=[])


def test_a_graph_with_errors_is_indexed_whole_and_shows_no_secret(graph):
    graph.write("bare.md", "No frontmatter").write("binary.md", b"\0")
    graph.add("gotchas/leak.md", f"[[{TOKEN}]]", description=f"use {TOKEN}", trigger=TOKEN)
    result = graph.memory.validate()
    generated = graph.read("GRAPH.md") + graph.read("_TRIPWIRES.md")
    assert not result.ok
    assert all(f"**{name}**" in generated for name in ("bare", "binary", "leak"))
    assert TOKEN not in generated + repr(result)


def test_an_index_that_is_not_ottos_is_kept(graph):
    for number in (1, 2):
        (notice,) = graph.write("GRAPH.md", f"My map {number}").memory.validate().notices
        assert graph.read(notice.split()[-1]) == f"My map {number}"
    assert graph.add("a.md").memory.validate().notices == []


@pytest.mark.posix("symlinks")
def test_a_generated_file_is_not_written_through_a_symlink(graph, tmp_path):
    (tmp_path / "mine.txt").write_text("Mine")
    os.symlink(tmp_path / "mine.txt", graph / "GRAPH.md")
    os.symlink("_CORE.md", graph / "_TRIPWIRES.md")
    assert graph.findings() == [("symlink", "GRAPH.md", 1), ("symlink", "_TRIPWIRES.md", 1)]
    assert (tmp_path / "mine.txt").read_text() == "Mine"
    assert graph.read("_CORE.md") == note("core")
