"""Each command lists the graph once, and imports only what it uses."""

import os
import re

import pytest

from otto import MemoryTool
from otto.cli import main
from otto.commands.common.command_line import parse
from otto.commands.servers import fractalmem

import foreign
from observing import listings_of
from support import day, every_command, python


@pytest.fixture
def loads(lived_in):
    """An item for each load from now on. Only a load has reason to list the folder `idle`."""
    with listings_of(lived_in.add("idle/idle.md") / "idle") as listings:
        yield listings


@pytest.fixture(params=["never written", "written before"])
def lived_in(request, graph, tmp_path, monkeypatch):
    """A graph in which every command has work to do, without and with a journal."""
    monkeypatch.chdir(tmp_path)
    graph.add("a.md", "Pool.\n\n## Old\n\nSteps.").write("bare.md", "No frontmatter.\n")
    for ago in (20, 19, 18):
        graph.add(f"episodes/{day(ago)}.md", "Decided to use Postgres 16 for the booking store.")
    for twin in ("deploy", "deploy-again"):
        graph.add(f"{twin}.md", "Drain the ferry queue, migrate the database, restart the workers.")
    (tmp_path / "CLAUDE.md").write_text("# Rules\n\nBe brief.\n")
    if request.param == "written before":
        graph.memory.log("Began.")
    return graph


# Each command, and how often at most it loads the graph.
LOADS = {
    "init": 1,
    "validate": 1,
    "validate --check": 1,
    "validate --fix": 1,
    "validate --fix --dry-run": 1,
    "boot --top 3 --rollups": 1,
    "librarian": 1,
    "status": 1,
    "search pool": 1,
    "read a --depth 1": 1,
    "recent": 1,
    "context pool": 1,
    "trip ls": 1,
    f"replay {os.devnull}": 1,
    "new note b --description B": 1,
    "edit a --append More.": 1,
    "log Done.": 1,
    "mv a b": 1,
    "rm a": 1,
    "cut a --section Old": 1,
    "review a keep": 1,
    "wrap": 1,
    "wrap --gist Done. --credit a": 1,
    "wrap --gist Done. --dry-run": 1,
    "handoff a": 1,
    "ledger add p95 Fast.": 1,
    "ledger show": 1,
    "import CLAUDE.md": 3,  # two of these are searches for other instruction files
    "undo --list": 0,
    "view": 1,
    "install codex --dry-run": 0,
    # These plan outside the lock, since a model may take minutes. To write, they load again in it.
    "rollup --dry-run": 1,
    "rollup": 2,
    "dream --dry-run": 1,
    "dream": 2,
}
# Those that need another command to have run first.
LOADS_AFTER = {
    "ledger correct p95 Slow.": "ledger add p95 Fast.",
    "undo": "log Done.",
    "dream --apply": "dream",
}


def run(line, folder):
    assert main([*line.split(), "--dir", str(folder.root)]) in (0, 1)


@pytest.mark.parametrize("line", LOADS)
def test_how_often_a_command_loads_the_graph(lived_in, loads, line):
    run(line, lived_in)
    assert len(loads) <= LOADS[line]


@pytest.mark.parametrize("line", LOADS_AFTER)
def test_a_command_that_follows_another_loads_the_graph_once(lived_in, loads, line):
    run(LOADS_AFTER[line], lived_in)
    loads.clear()
    run(line, lived_in)
    assert len(loads) <= 1


def test_the_loads_of_every_command_are_counted():
    counted = {parse(line.split()).command.name for line in [*LOADS, *LOADS_AFTER]}
    assert {command.name for command in every_command()} - counted == {"hook", "mcp"}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "pool"}),
        ("recent", {}),
        ("open", {"path": "a.md"}),
        ("export", {"path": "a.md"}),
        ("validate", {}),
        ("index_refresh", {}),
        ("handoff_create", {"path": "a.md"}),
    ],
)
def test_a_fractal_tool_loads_the_graph_once(lived_in, loads, tool, arguments):
    getattr(fractalmem.FractalMemory(lived_in.memory.dir), tool)(**arguments)
    assert len(loads) == 1


def test_the_memory_tool_loads_the_graph_once_a_call(lived_in, loads):
    tool = MemoryTool(lived_in)
    tool.call({"command": "view", "path": "/memories/a.md"})
    tool.call({"command": "delete", "path": "/memories/a.md"})
    assert len(loads) <= 2


def test_the_first_log_in_another_tools_memory_loads_it_once(tmp_path):
    memory = foreign.openclaw(tmp_path).memory
    with listings_of(tmp_path / "memory/briefings") as loads:
        memory.log("Done.")
    assert len(loads) == 1


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("boot", "json otto.recall.model otto.edits otto.usage otto.recall.search"),
        ("validate", "json subprocess otto.edits otto.usage otto.recall.search"),
        ("search pool", "otto.checks.laws otto.edits otto.recall.model"),
        ("log Done.", "difflib otto.recall.search"),
        ("librarian", "otto.checks otto.edits otto.recall"),
        ("wrap", "difflib otto.recall.search"),
    ],
)
def test_a_command_imports_no_other_and_no_package_that_it_does_not_use(graph, line, unwanted):
    code = "import sys, otto.cli; otto.cli.main(sys.argv[1:]); print(*sys.modules)"
    modules = python("-c", code, *line.split(), "--dir", graph).stdout.splitlines()[-1].split()
    imported = [name for name in modules if re.fullmatch(r"otto\.commands\.\w+", name)]
    assert set(imported) == {"otto.commands.common", f"otto.commands.{line.split()[0]}"}
    assert [name for name in unwanted.split() if name in modules] == []
