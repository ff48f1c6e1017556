"""What no later release may break: the public surface, and what an earlier one stored."""

import inspect
import shutil

import pytest

import otto
from otto.cli.parser import arguments_of, every_command
from otto.graph.config import Config, setting_name
from otto.hosts import fractalmem
from otto.hosts.mcp import tools
from otto.laws import LAWS

from support import PROJECT, Folder

DATA = PROJECT / "tests" / "data"


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [item.replace(annotation=item.empty) for item in parameters if item.name != "self"]
    return str(inspect.Signature(bare))


def python_surface():
    for name in otto.__all__:
        value = getattr(otto, name)
        if hasattr(value, "_fields"):  # these are the JSON fields too
            yield f"result {name}: {' '.join(value._fields)}"
            continue
        yield f"class {name}{signature(value.__init__)}"
        for key, member in vars(value).items():
            if not key.startswith("_"):
                yield f"  {key}{signature(member) if callable(member) else ''}"


def spelled(argument):
    choices = argument.details.get("choices")
    return f"{argument.name}={'|'.join(choices)}" if choices else argument.name


def surface(folder):
    yield from python_surface()
    for command in every_command():
        yield f"command {command.name}: -h/--help {' '.join(map(spelled, arguments_of(command)))}"
    yield from (f"law {law.id}: {law.level}" for law in LAWS.values())
    yield from (f"setting {setting_name(field)}" for field in Config._fields)
    servers = tools.server_of(otto.Memory(folder), True), fractalmem.server_of(str(folder))
    for server in servers:
        reply, _ = server.handle({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        for tool in reply["result"]["tools"]:
            schema = tool["inputSchema"]
            names = (
                key + "?" * (key not in schema.get("required", ())) for key in schema["properties"]
            )
            yield f"tool {tool['name']}: {' '.join(names)}".strip()


def test_the_public_surface_is_as_it_was_pinned(graph):
    """Add to surface.txt when you add to the surface. Taking from it breaks somebody's program."""
    assert list(surface(graph.root)) == (DATA / "surface.txt").read_text("utf-8").splitlines()


def test_a_recent_node_is_a_public_change(graph):
    assert isinstance(graph.memory.recent().nodes[0], otto.Change)


def test_results_are_regular():
    for name, method in vars(otto.Memory).items():
        if callable(method) and not name.startswith("_"):
            result = getattr(otto, method.__annotations__["return"].partition(" | ")[0])
            wanted = {"notices"}
            if "dry_run" in inspect.signature(method).parameters:
                wanted |= {"written", "dry_run", "diff"}
            assert wanted <= set(result._fields), name


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A graph of format 1. Its `.otto/` is kept under another name, which git does not ignore."""
    monkeypatch.setenv("OTTO_NOW", "2026-02-04T12:00")
    root = shutil.copytree(DATA / "format-1", tmp_path / "memory")
    (root / "dot-otto").rename(root / ".otto")
    return Folder(root)


def test_format_1_opens_whole(stored):
    memory = stored.memory
    verdict = memory.validate(check=True, strict=True)
    assert (verdict.nodes, verdict.findings, verdict.notices) == (15, [], [])
    assert "cold, p95 is 310 ms" in memory.boot().text
    assert memory.read("pool").path == "gotchas/pool-exhausted.md"
    assert [gotcha.name for gotcha in memory.trip("alembic upgrade head").fired] == [
        "pool-exhausted"
    ]
    assert memory.search("cafe").hits[0].path == "archive/fares-old-fares.md"


def test_the_record_of_use_and_of_sleep_of_format_1_still_counts(stored):
    shelf = stored.configure(signal="ledger").memory.librarian()
    reads = {rank.name: rank.last_read for rank in shelf.ranking}
    assert (reads, shelf.notices) == ({"pool-exhausted": "2026-02-03T10:00:00Z", "fares": None}, [])
    assert stored.configure().memory.librarian().notices == []
    rollup = stored.memory.rollup()
    assert rollup.written == rollup.notices == stored.memory.dream().proposals == []


def test_the_ledger_of_format_1_holds_and_goes_on(stored):
    stored.memory.ledger_add("later", "A later claim.")
    claims = stored.memory.ledger_show()
    assert claims.ok and [(claim.name, claim.corrected_by) for claim in claims.blocks] == [
        ("p95", ["errata#erratum-1"]),
        ("draught", []),
        ("later", []),
        ("erratum-1", []),
    ]


def test_the_journal_of_format_1_undoes_every_write(stored):
    writes = stored.memory.undo(list=True).writes
    assert (len(writes), writes[0].summary, writes[-1].summary) == (
        16,
        "handoff",
        "new gotcha pool",
    )
    for _ in writes:
        stored.memory.undo()
    assert list(stored.nodes()) == ["_CORE.md", "graph.config.json", "state/now.md"]
