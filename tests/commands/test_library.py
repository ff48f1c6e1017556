"""Otto as a library: nodes as values, results that are true or false, and type hints."""

import ast
import inspect
import json
import typing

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
)
METHODS = [name for name in dir(Memory) if name[0] != "_" and callable(getattr(Memory, name))]


@pytest.mark.parametrize("name", ["tides", "water", "notes/tides.md", "[[Tides]]"])
def test_a_node_is_found_by_name_alias_or_path(graph, name):
    graph.write("notes/tides.md", TEXT).add("notes/map.md")
    assert graph.memory.node(name) == TIDES
    assert logged_reads(graph) == []


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
def test_parse_gives_the_same_node_without_a_graph(text):
    assert otto.parse(text) == TIDES._replace(path="")


def test_text_without_frontmatter_is_all_body():
    assert otto.parse("Just [[a]].") == Node("", "", "unfiled", "", {}, "Just [[a]].", ["a"])


def test_nodes_are_listed_by_path_with_those_of_the_lobes(graph):
    graph.add("gotchas/b.md").add("a.md")
    Folder(graph / "api").with_core().add("gotchas/c.md")
    paths = ["_CORE.md", "a.md", "api/_CORE.md", "api/gotchas/c.md", "gotchas/b.md"]
    assert [node.path for node in graph.memory.nodes()] == paths
    assert [node.name for node in graph.memory.nodes("gotcha")] == ["c", "b"]
    assert [node.name for node in graph.memory.nodes(tier="note")] == ["a"]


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
