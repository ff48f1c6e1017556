"""The names that a new or renamed node may have."""

import pytest

from support import assert_refused, otto


@pytest.mark.parametrize(
    ("name", "is_taken"),
    [("می\u200cخواهم", True), ("👩\u200d💻-notes", True), ("pass\u200dword", False)],
    ids=["persian", "emoji", "hidden-in-latin"],
)
def test_a_name_may_have_the_joiners_that_its_script_needs(graph, name, is_taken):
    done = otto("new", "note", name, "--description", "A", cwd=graph)
    assert (done.returncode == 0) == is_taken
    if is_taken:
        assert graph.add("b.md", f"[[{name}]]").findings(strict=True) == []
        assert graph.memory.read(name).path == f"notes/{name}.md"


@pytest.mark.parametrize(
    "name",
    [
        *(
            "",
            "..",
            "../x",
            "/x",
            "a\\b",
            "a:b",
            "a#b",
            "a|b",
            ".x",
            "x.",
            "x ",
            "-x",
            "a\nb",
            "x.md",
        ),
        *("CON", "nul.txt", "com1", "graph", "_core", "1, 2", "x" * 121, "\udcff"),
        *("taken", "TAKEN", "old_name", "cafe\u0301", "Stem"),
    ],
    ids=ascii,
)
def test_names_that_are_refused(graph, name):
    graph.add("stem.md", name="taken", aliases="[old-name, café]").add("b.md")
    assert_refused(graph, lambda: graph.memory.new("unfiled", name, description="D"), "name")
    assert_refused(graph, lambda: graph.memory.mv("b", name), "name")
