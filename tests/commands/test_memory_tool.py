"""The backend for Anthropic's memory tool."""

import os

import pytest

from otto import MemoryTool, OttoError

from support import TOKEN, day, note


@pytest.fixture
def use(graph):
    return lambda command, **given: MemoryTool(graph).call({"command": command, **given})


def test_the_six_commands_can_all_be_undone(graph, use):
    before, path = graph.nodes(), "/memories/state/plan.md"
    assert use("create", path=path, file_text="# Plan\nOne\n") == (
        f"File created successfully at: {path}\n"
        "Note: frontmatter was added (name, description, updated), so line numbers have moved"
    )
    assert use("str_replace", path=path, old_str="One", new_str="Two").endswith("     7\tTwo")
    use("insert", path=path, insert_line=0, insert_text="Top")
    assert use("view", path=path, view_range=[4, -1]).split("\n")[1:] == [
        f"     4\tupdated: {day()}",
        "     5\t---",
        "     6\tTop",
        "     7\t# Plan",
        "     8\tTwo",
    ]
    use("create", path="/memories/log.xml", file_text="<a/>")
    use("rename", old_path="/memories/state", new_path="/memories/old/plans")
    listing = [line.partition("\t")[2] for line in use("view", path="/memories").split("\n")[1:]]
    assert listing[:2] + listing[-4:] == [
        f"/memories{path}"
        for path in ("", "/GRAPH.md", "/access-log.jsonl", "/log.xml", "/old", "/old/plans")
    ]
    assert graph.add("b.md", "[[state/plan]]").findings() == []
    (graph / "b.md").unlink()
    assert use("delete", path="/memories/old") == "Successfully deleted /memories/old"
    assert '"node": "plan"' in graph.read("access-log.jsonl")
    for _ in range(6):
        graph.memory.undo()
    assert graph.nodes() == before


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize(
    "path",
    [
        "/etc/x.md",
        "/memoriesx/a.md",
        "/memories",
        "/memories/../x.md",
        "/memories/%2e%2e/x.md",
        "/memories/..\\x.md",
        "/memories/.git/config",
        "/memories/out/x.md",
        "/memories/GRAPH.md",
        "/memories/graph.config.json",
        "/memories/ledger/a.md",
        "/memories/a/_CORE.md",
        "/memories/nul.md",
        "/memories/a\0.md",
    ],
    ids=ascii,
)
def test_no_path_leads_out_or_onto_ottos_own_files(graph, use, tmp_path, path):
    os.symlink(tmp_path, graph.add("a.md") / "out")
    for command in (
        lambda: use("create", path=path, file_text="Text"),
        lambda: use("rename", old_path="/memories/a.md", new_path=path),
        lambda: use("delete", path=path),
    ):
        with pytest.raises(OttoError):
            command()
    assert (os.listdir(tmp_path), graph.read("a.md")) == (["memory"], note("a"))


@pytest.mark.parametrize(
    ("command", "given", "words"),
    [
        ("view", {"path": "/memories/x.md"}, "does not exist"),
        ("view", {"path": "/memories/a.md", "view_range": [9, 10]}, "from 1 to 5"),
        ("create", {"path": "/memories/a.md", "file_text": ""}, "already exists"),
        ("create", {"path": "/memories/k.txt", "file_text": TOKEN}, "secret"),
        ("create", {"path": "/memories/k.md"}, "needs file_text"),
        ("str_replace", {"path": "/memories/a.md", "old_str": "---"}, r"in lines: \[1, 4\]"),
        ("str_replace", {"path": "/memories/a.md", "old_str": "zz"}, "did not appear"),
        ("str_replace", {"path": "/memories/a.md", "old_str": "name: a"}, "frontmatter"),
        ("str_replace", {"path": "/memories/episodes/e.md", "old_str": "Text"}, "append-only"),
        ("insert", {"path": "/memories/a.md", "insert_line": 6, "insert_text": "x"}, r"\[0, 5\]"),
        ("delete", {"path": "/memories/_CORE.md"}, "cannot be deleted"),
        ("rename", {"old_path": "/memories/a.md", "new_path": "/memories/a.txt"}, "cannot become"),
        ("format", {}, "not a command"),
    ],
    ids=range(13),
)
def test_failures(graph, use, command, given, words):
    before = graph.add("a.md").add("episodes/e.md").nodes()
    with pytest.raises(OttoError, match=words):
        use(command, **given)
    assert graph.nodes() == before


@pytest.mark.parametrize("path", ["a.md/x.md", "todo/a.md", "todo/deep/a.txt"])
def test_a_path_through_a_file_is_refused_and_blocks_no_later_write(graph, use, path):
    before, path = graph.add("a.md").add("b.md").write("todo", "Text").nodes(), f"/memories/{path}"
    with pytest.raises(OttoError, match="is a file"):
        use("create", path=path, file_text="Text")
    with pytest.raises(OttoError, match="is a file"):
        use("rename", old_path="/memories/b.md", new_path=path)
    assert graph.nodes() == before
    assert graph.memory.edit("a", append="More").notices == []


def test_viewing_a_picture_is_a_clear_error(graph, use):
    graph.write("chart.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with pytest.raises(OttoError, match=r"chart\.png cannot be shown as text"):
        use("view", path="/memories/chart.png")


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize("name", ["GRAPH.md", "access-log.jsonl", "a.md", "chart.txt"])
def test_a_symlink_that_leads_out_is_not_shown(graph, use, tmp_path_factory, name):
    outside = tmp_path_factory.mktemp("outside") / "diary.md"
    outside.write_text("Not part of the memory.")
    (graph / name).unlink(missing_ok=True)
    (graph / name).symlink_to(outside)
    with pytest.raises(OttoError, match=r"leads out of /memories|does not exist"):
        use("view", path=f"/memories/{name}")
