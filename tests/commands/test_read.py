"""`otto read`."""

import json

import pytest

from otto import OttoError

from support import TOKEN, Folder, note, otto


def test_read_gives_links_and_counts_as_use(graph, monkeypatch):
    monkeypatch.setenv("OTTO_AGENT", "me")
    graph.add("a.md", f"[[b]] {TOKEN}").add("b.md", "[[c]]").add("c.md").add("d.md", "[a](a.md)")
    result = graph.memory.read("[[A]]")
    assert (result.text, result.links, result.backlinks) == (
        note("a", "[[b]] (secret masked)"),
        ["b"],
        ["d"],
    )
    record = json.loads(graph.read("access-log.jsonl"))
    assert record | {"ts": ""} == {"node": "a", "ts": "", "via": "read", "agent": "me"}
    assert graph.memory.librarian().hot == ["a"]
    near = graph.memory.read("a", depth=2).neighbours
    assert [(one.name, one.depth) for one in near] == [("b", 1), ("d", 1), ("c", 2)]
    assert (
        "links: b\nbacklinks: d\n\n===== b.md ====="
        in otto("read", "a", "--depth", "1", "--dir", graph).stdout
    )


def test_read_a_section(graph):
    graph.add("a.md", "## One\n1\n### Deep\n2\n## Two\n3", name="C# tips")
    assert graph.memory.read("a#one").text == "## One\n1\n### Deep\n2\n"
    assert graph.memory.read("C# tips").path == "a.md"
    for target, words in (("a#Tow", 'did you mean "Two"'), ("cor", "did you mean core")):
        with pytest.raises(OttoError, match=words):
            graph.memory.read(target)


def test_reading_a_folder_of_notes_writes_nothing(tmp_path):
    folder = Folder(tmp_path).write("README.md", "Hello")
    with pytest.raises(OttoError, match="did you mean README"):
        folder.memory.read("redme")
    assert (folder.memory.read("readme").text, list(folder.files())) == ("Hello", ["README.md"])


def test_a_corrected_claim_comes_with_a_warning(graph):
    for name in ("fast", "slow"):
        graph.memory.ledger_add(name, "Latency")
    graph.add("episodes/a.md", "Zeppelin [[ledger#fast]]").memory.ledger_correct("fast", "No")
    warning = "[[ledger#fast]] has been corrected: read [[errata#erratum-1]]"
    assert graph.memory.read("a").warnings == graph.memory.read("ledger#fast").warnings == [warning]
    assert graph.memory.read("ledger#slow").warnings == []
    assert warning in graph.memory.context("zeppelin").text
