"""Otto as a library: nodes as values, results that are true or false, and type hints."""

import ast
import inspect
import json
import typing
from pathlib import Path

import pytest

import otto
from otto import Memory, Node, OttoError

from support import PROJECT, TOKEN, Folder, logged_reads

TEXT = """---
name: tides
description: When to sail
aliases: [water]
limit: 3
---
See [[core#Rules]], `[[code]]`, [[core]] and [the map](map.md).
"""
TIDES = Node(
    name="tides",
    path="notes/tides.md",
    tier="unfiled",
    description="When to sail",
    frontmatter={
        "name": "tides",
        "description": "When to sail",
        "aliases": ["water"],
        "limit": "3",
    },
    body="See [[core#Rules]], `[[code]]`, [[core]] and [the map](map.md).\n",
    links=["core", "map"],
    problems=[],
)
METHODS = [name for name in dir(Memory) if name[0] != "_" and callable(getattr(Memory, name))]


@pytest.mark.parametrize(
    "name", ["tides", "water", "notes/tides.md", Path("notes/tides.md"), "[[Tides]]"]
)
def test_a_node_is_found_by_name_alias_or_path(graph, name):
    graph.write("notes/tides.md", TEXT).add("notes/map.md")
    assert graph.memory.node(name) == TIDES
    assert logged_reads(graph) == []


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
def test_parse_gives_the_same_node_without_a_graph(text):
    assert otto.parse(text) == TIDES._replace(path="")


def test_text_without_frontmatter_is_all_body():
    node = otto.parse("Just [[a]].")
    assert node == Node(
        "", "", "unfiled", "", {}, "Just [[a]].", ["a"], ["there is no frontmatter"]
    )


def test_a_link_in_a_vault_is_given_without_its_label(tmp_path):
    vault = Folder(tmp_path).write("b.md", "B.").write("c.md", "C.")
    vault.write("a.md", "[[b]] [[b#Top|the bee]] [[the sea|c]] [[gone|label]]")
    assert vault.memory.node("a").links == ["b", "c", "gone"]


def test_a_file_that_cannot_be_read_is_listed_with_the_cause(graph):
    (node,) = graph.write("a.md", b"a\0b").memory.nodes("note")
    assert node.body == "" and node.problems[0].startswith("the file cannot be read")


def test_nodes_are_listed_by_path_with_those_of_the_lobes(graph):
    graph.add("gotchas/b.md").add("a.md")
    Folder(graph / "api").with_core().add("gotchas/c.md")
    paths = ["_CORE.md", "a.md", "api/_CORE.md", "api/gotchas/c.md", "gotchas/b.md"]
    assert [node.path for node in graph.memory.nodes()] == paths
    assert [node.name for node in graph.memory.nodes("gotcha")] == ["c", "b"]
    assert [node.name for node in graph.memory.nodes(tier="note")] == ["a"]
    assert graph.memory.node("api/core").path == "api/_CORE.md"


def test_secrets_are_masked(graph):
    graph.add("a.md", TOKEN, key=TOKEN)
    given = [graph.memory.nodes(), graph.memory.node("a"), otto.parse(graph.read("a.md"))]
    assert TOKEN not in json.dumps(given)


def test_a_mistake_names_its_cure(graph):
    with pytest.raises(OttoError, match=r"did you mean.*gotcha"):
        graph.memory.nodes("gotchas")
    with pytest.raises(OttoError, match=r"did you mean.*core"):
        graph.memory.node("cor")


def test_a_result_is_true_if_its_command_succeeded_or_found_something(graph):
    memory = graph.add("gotchas/halt.md", "Ferries.", trigger="halting", match="halt*").memory
    assert memory.validate() and memory.wrap() and memory.boot() and memory.recent()
    assert memory.search("ferries") and memory.context("ferries") and memory.trip("halt now")
    assert not (memory.search("zebra") or memory.context("zebra") or memory.trip("ls"))
    assert not (memory.undo(list=True) or memory.dream(dry_run=True))
    assert memory.log("Done.") and memory.undo(list=True)
    graph.add("a.md", "[[gone]]")
    assert not (memory.validate() or memory.wrap())


def test_a_search_is_a_sequence_of_its_hits(graph):
    hits = graph.add("a.md", "Ferries.").add("b.md", "Ferries, and more.").memory.search("ferries")
    assert (len(hits), hits[0].name, [hit.name for hit in hits]) == (2, "a", ["a", "b"])
    assert (hits.hits, hits.notices) == (hits[:], [])


def test_type_hints_resolve_to_public_types():
    public = [getattr(otto, name) for name in otto.__all__]
    functions = [getattr(Memory, name) for name in METHODS]
    for cls in (Memory, otto.MemoryTool):
        functions += [member for member in vars(cls).values() if inspect.isfunction(member)]
    hints = [hint for item in public + functions for hint in typing.get_type_hints(item).values()]
    for hint in hints:
        hints += typing.get_args(hint)
    ours = {hint for hint in hints if isinstance(hint, type) and hint.__module__[:5] == "otto."}
    assert Node in ours and ours <= set(public)


def test_type_checkers_see_the_same_names_and_methods():
    stub = ast.parse((PROJECT / "otto/__init__.pyi").read_text("utf-8"))
    imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
    assert {line.names[0].name: line.module for line in imports} == {
        name: getattr(otto, name).__module__ for name in otto.__all__
    }
    (memory,) = ast.parse(inspect.getsource(Memory)).body
    assert sorted(line.targets[0].id for line in memory.body[-1].body) == METHODS
