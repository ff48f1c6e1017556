"""Graphs and settings that earlier releases, or the JavaScript Otto, stored still work."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

import otto
from otto.graph.starter import placeholders_in
from otto.hosts.known import HOSTS
from otto.text.dates import parse_seconds

from agents import AGENTS, STOPPED, ClaudeCode, Codex
from support import DATA, Folder, commit, day, index_entries, python, read_files, shared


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


def unpack(fixture, root):
    """Copy a fixture, and undo the names that hide its files from git and from agents."""
    folder = Folder(root)
    for path, data in read_files(DATA / fixture):
        folder.write(re.sub(r"(^|/)dot-", r"\1.", path).removesuffix(".txt"), data)
    return folder


def server_command(project, host):
    """The command line of the MCP server in a host's settings."""
    text = project.read(HOSTS[host].server_file)
    if host == "codex":  # TOML, whose strings and lists are written as in JSON
        server = {key: json.loads(value) for key, value in re.findall(r"(?m)^(\w+) = (.*)", text)}
    else:
        server = json.loads(text)["mcpServers"]["otto"]
    return [server["command"], *server["args"]]


def served_tools(project, host):
    """Start the MCP server as a host's settings say, and give the names of its tools."""
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}) + "\n"
    options = {"input": request, "cwd": project, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run(server_command(project, host), timeout=60, **options)
    return [tool["name"] for tool in json.loads(done.stdout)["result"]["tools"]]


@pytest.fixture
def ferry(tmp_path, monkeypatch, bin_folder):
    """A project on the day after its last session. Its files last changed before that session."""
    monkeypatch.setenv("OTTO_NOW", "2026-03-05T12:00")
    project = unpack("format-1-extended", tmp_path).write("api/tides.py", "")
    local = ".claude/settings.local.json"
    program = shlex.quote((bin_folder / "otto").as_posix())
    project.write(local, project.read(local).replace("/opt/venv/bin/otto", program))
    for file in (project / "memory").rglob("*.md"):
        os.utime(file, (parse_seconds("2026-03-03T09:00:00Z"),) * 2)
    return project


@pytest.fixture
def extended(ferry):
    return Folder(ferry / "memory")


def fired(memory, action):
    return [(gotcha.name, gotcha.always, gotcha.symptom) for gotcha in memory.trip(action).fired]


def test_extended_format_1_opens_whole(ferry, extended):
    commit(ferry)
    verdict = extended.memory.validate(check=True, strict=True)
    assert (verdict.nodes, verdict.findings, verdict.notices) == (13, [], [])


@pytest.mark.parametrize(
    ("action", "gotchas"),
    [
        pytest.param("uv run pytest", [("frozen", True, "")], id="always"),
        pytest.param("uv run --frozen pytest", [], id="unless"),
        pytest.param(
            "TimeoutError: QueuePool limit of size 5 reached",
            [("pool-leak", False, "QueuePool limit of size 5")],
            id="symptom",
        ),
        pytest.param("alembic upgrade head", [("pool-leak", False, "")], id="supersedes"),
        pytest.param("git push --force", [("never-git-push-force", False, "")], id="import-arm"),
    ],
)
def test_the_stored_keys_of_a_gotcha_have_their_effect(extended, action, gotchas):
    assert fired(extended.memory, action) == gotchas


def test_a_stored_supersession_marks_the_old_node(extended):
    warnings = extended.memory.read("pool-size").warnings
    assert warnings == ["this is superseded by [[pool-leak]]: read that instead"]


def test_a_stored_lobe_applies_in_the_folders_that_it_covers(ferry):
    agent = ClaudeCode(ferry)
    assert "The API speaks JSON only." not in agent.start() + agent.read("README.md")
    assert "The API speaks JSON only." in agent.read("api/tides.py")


def test_the_stored_check_of_the_code_spares_the_accepted_references(ferry, extended):
    gone = ["api/fares.py", "api/quay.py"]
    for path in gone:
        ferry.write(path, f"# {path}\n")
    commit(ferry)
    for path in gone:
        (ferry / path).unlink()
    commit(ferry)
    instructions = otto.Memory(ferry.root, layout="instructions")
    assert extended.findings() == [("stale-reference", "notes/berths.md", 6)]
    assert instructions.validate(code=True).findings == []

    extended.memory.edit("history", unset=["known_gone"])
    ferry.write("AGENTS.md", ferry.read("AGENTS.md").partition("<!--")[0])
    assert [path for _, path, _ in extended.findings()].count("notes/history.md") == 2
    assert [finding.line for finding in instructions.validate(code=True).findings] == [4]


def test_a_stored_import_loads_and_is_not_imported_twice(ferry, extended):
    assert "- Never run `git push --force`.\n" in extended.memory.boot().text
    again = extended.memory.import_(ferry / "AGENTS.md", arm=True)
    assert (again.placed, again.written, again.judgment) == ([], [], [])


def test_buffered_reads_count_before_and_after_a_wrap(extended):
    """The read of `history` was made in a worktree."""
    extended.configure(signal="ledger")
    expected = {"frozen": ("2026-03-04T11:00:00Z", 1), "history": ("2026-03-04T09:00:00Z", 0)}

    def reads():
        ranking = extended.memory.librarian().ranking
        return {rank.name: (rank.last_read, rank.fired) for rank in ranking if rank.last_read}

    assert reads() == expected
    extended.memory.wrap()
    assert reads() == expected


def test_a_buffered_sighting_counts_in_another_clone(extended):
    """In its own clone, the access time of the unpacked file would take the sighting back."""
    extended.write(".otto/clone", "other\n")
    shelf = extended.memory.librarian()
    if "atime" not in shelf.signal:
        pytest.skip("this file system records no access times")
    assert (shelf.ranking[0].name, shelf.ranking[0].last_read) == ("berths", "2026-03-04T11:30:00Z")


def test_stored_traces_reach_the_next_session_once(ferry):
    told = Codex(ferry).start()
    assert "- asked to remember: Remember that the night ferry takes no bicycles.\n" in told
    assert (
        "- failed: make test → Error: the tide feed refused the connection\n"
        "- tried: make tide-feed\n"
        "- fixed: make test\n"
    ) in told
    assert "--body '`make test` failed. This worked: `make tide-feed && make test`'" in told
    assert "bicycles" not in Codex(ferry).start()


def test_the_extended_journal_undoes_every_write(extended):
    writes = extended.memory.undo(list=True).writes
    assert [write.summary for write in writes[1:3]] == ["import AGENTS.md", "review history keep"]
    for _ in writes:
        extended.memory.undo()
    left = [path for path in extended.nodes() if not path.startswith("api/")]
    assert (len(writes), left) == (8, ["_CORE.md", "graph.config.json", "state/now.md"])


def test_status_knows_the_stored_settings_and_the_last_run(extended):
    hosts = extended.memory.status().hosts
    assert [(host.name, host.is_found, bool(host.last_run)) for host in hosts] == [
        ("claude-code", True, False),
        ("codex", True, True),
        ("gemini", True, False),
        ("cursor", True, False),
        ("copilot", True, False),
    ]


@pytest.mark.posix("sh")
@pytest.mark.slow
@pytest.mark.parametrize("host", AGENTS)
def test_the_stored_settings_of_each_host_work(ferry, host):
    """Cursor and Copilot also run Claude Code's hooks, and are still told each thing once."""
    agent = AGENTS[host](ferry, real=True)
    assert agent.start().count("===== _CORE.md") == 1
    for _ in range(2):
        assert agent.run("uv run pytest").startswith(f"{STOPPED}Otto stops this call every time")
    told = agent.run("make migrate", "TimeoutError: QueuePool limit of size 5 reached", code=1)
    assert told.count("Restart the workers.") == 1
    assert served_tools(ferry, host) == ["search", "read", "run"]


@pytest.mark.posix("sh")
def test_the_stored_local_settings_add_recall(ferry):
    assert "Fares began in" in ClaudeCode(ferry, real=True).prompt("Where did the code come from?")


@pytest.mark.parametrize(
    "fixture", ["format-1", "format-1-extended/memory"], ids=["first", "extended"]
)
def test_a_stored_starter_core_is_still_recognised(fixture):
    text = (DATA / fixture / "_CORE.md").read_text("utf-8")
    assert len(placeholders_in(text)) == 2


@pytest.fixture
def javascript_graph(tmp_path):
    """A graph with an index in the form that the JavaScript Otto writes."""
    folder = Folder(tmp_path).with_core().add("state/now.md", "See [[core]].", updated=day())
    index = [
        "# GRAPH.md — generated by validate.js. DO NOT EDIT (edit the nodes).",
        "",
        "## core",
        "- **core** (_CORE.md, ≈13tok) — About core",
        "",
        "## state",
        "- **now** (state/now.md, ≈19tok) — About now  →  [[core]]",
    ]
    return folder.write("GRAPH.md", "\n".join(index) + "\n")


def test_the_index_of_the_javascript_otto_is_up_to_date(javascript_graph):
    assert javascript_graph.findings(check=True) == []


@pytest.mark.parametrize(
    ("script", "words"),
    [("validate", "sound"), ("boot", "===== state/now.md ====="), ("librarian", "nothing is due")],
)
def test_each_script_of_the_javascript_otto_is_a_module(javascript_graph, script, words):
    done = python("-m", f"otto.{script}", javascript_graph)
    assert done.returncode == 0 and words in done.stdout


def test_a_graph_of_the_javascript_otto(tmp_path):
    source = shared("data/pilot-memory")
    pilot = Folder(shutil.copytree(source, tmp_path / "pilot", copy_function=shutil.copyfile))
    pilot.root.chmod(0o755)
    assert {law for law, _, _ in pilot.findings(check=True)} == {"state-stale", "trigger-missing"}
    for entry in ("validate", "boot", "librarian"):
        assert python("-m", f"otto.{entry}", pilot).returncode == 0
    assert index_entries(pilot.read("GRAPH.md")) == index_entries(
        (source / "GRAPH.md").read_text("utf-8")
    )
