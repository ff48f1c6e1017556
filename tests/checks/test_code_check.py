"""What the commands and hooks do with a stale reference."""

import threading

import pytest

from otto import Memory, OttoError
from otto.commands.viewer.html import page_data

from checkout import Checkout, messages
from hosting import Host, otto
from support import Folder, day, note

CHANGE = '"src/ferry/fares.py" was renamed to "src/ferry/prices.py" by an uncommitted change'
WARNING = f"the code has changed since this was written: {CHANGE}"


@pytest.fixture
def code(tmp_path):
    return Checkout(tmp_path / "ferry")


@pytest.fixture
def graph(code):
    """A graph whose note, state and gotcha each name a file that has since been renamed."""
    graph = Folder(code / "memory").with_core().configure(checkCode=True)
    graph.add("pricing.md", "Tariffs live in `src/ferry/fares.py`.").add("index.md", "[[pricing]]")
    graph.add("state/now.md", "Busy with `src/ferry/fares.py`.", updated=day())
    graph.add("gotchas/round.md", "See `src/ferry/fares.py`.", trigger="none", match='["pytest*"]')
    graph.memory.validate()
    code.commit().move("src/ferry/fares.py", "src/ferry/prices.py")
    return graph


def test_the_check_is_off_unless_it_is_asked_for(graph):
    graph.configure()
    assert graph.memory.validate(strict=True).ok
    assert graph.memory.read("pricing").warnings == graph.memory.status().stale == []
    assert "NOTICE" not in graph.memory.boot().text
    result = graph.memory.validate(code=True)
    assert (result.ok, len(result.findings)) == (True, 3)
    assert not graph.memory.validate(code=True, strict=True).ok


def test_the_law_has_a_level_like_any_other(graph):
    assert not graph.configure(checkCode=True, laws={"stale-reference": "error"}).memory.wrap().ok
    graph.memory.edit("pricing", append="A write is never refused for it.")
    graph.configure(checkCode=True, laws={"stale-reference": "off"})
    assert graph.findings() == graph.memory.read("pricing").warnings == []


def test_turning_the_check_off_is_reported_as_cap_raised(graph):
    assert graph.configure().findings(base="HEAD") == [("cap-raised", "graph.config.json", 1)]


def test_init_turns_it_on_for_a_new_graph_in_a_repository(code, tmp_path, monkeypatch):
    assert "graph.config.json" in Memory(code / "new").init(dry_run=True).written
    Memory(code / "new").init()
    assert Folder(code / "new").load().config.check_code
    assert Memory(code / "new").validate(strict=True, check=True).ok
    monkeypatch.setenv("OTTO_PERSONAL", str(code / "own"))
    for folder in (tmp_path / "outside", Folder(code / "old").with_core().root, code / "own"):
        assert "graph.config.json" not in Memory(folder).init().written


def test_a_stale_node_is_marked_wherever_it_is_given(graph):
    memory = graph.memory
    assert memory.read("pricing").warnings == [WARNING]
    assert f"WARNING: {WARNING}\n---" in otto("read", "index", "--depth", "1", cwd=graph).stdout
    assert f"{WARNING}\nTariffs live" in memory.context("tariffs").text
    assert memory.boot().text.endswith(
        f"- gotchas/round.md:7 stale-reference: {CHANGE}\n"
        f"- state/now.md:6 stale-reference: {CHANGE}\n\n"
    )
    findings = memory.validate().findings
    assert memory.wrap().findings == memory.status().stale == findings
    assert f"pricing.md:5: warning stale-reference: {CHANGE}" in otto("status", cwd=graph).stdout
    assert page_data(graph.load())["findings"] == [finding._asdict() for finding in findings]


def test_a_long_warning_gives_the_changes_that_are_nearest(code, graph):
    names = ["chart.ts", "Makefile", "berths.py", "package.json"]
    graph.add("many.md", "".join(f"## {name}\n`{name}`\n" for name in names))
    code.commit().remove("web").remove("Makefile").remove("src/ferry").remove("package.json")
    (warning,) = graph.memory.read("many#package.json").warnings
    assert warning.index("package.json") < warning.index("Makefile")
    assert warning.endswith("; and 1 more, which `otto validate` lists")


def test_hooks_mark_a_gotcha_and_the_boot(code, graph):
    host = Host(code.root, "claude-code")
    assert f"stale-reference: {CHANGE}" in host.next_start()
    assert f"About round\nWARNING: {WARNING}\nSee " in host.denial("pytest -q")


def test_a_slow_check_does_not_cost_a_hook_its_answer(code, graph, monkeypatch):
    host, release = Host(code.root, "claude-code"), threading.Event()

    def git_that_hangs(*args, **options):
        release.wait(30)
        raise FileNotFoundError

    monkeypatch.setattr("otto.hosts.gotchas.CALL_TIMEOUT", 0)
    monkeypatch.setattr("subprocess.Popen", git_that_hangs)
    denial = host.denial("pytest -q")
    release.set()
    assert "[[round]]" in denial and "There was no time to check this" in denial


def test_a_lobe_has_its_own_setting_and_its_own_write(code, graph):
    lobe = Folder(graph / "web").add("_CORE.md", "`web/lib/chart.ts`", name="web")
    code.commit().move("web/lib", "web/src")
    assert [path for _, path, _ in graph.findings() if path.startswith("web/")] == []
    lobe.configure(checkCode=True)
    assert len(graph.memory.read("web/_CORE.md").warnings) == 1
    assert graph.findings(fix=True) == []
    assert "`web/src/chart.ts`" in lobe.read("_CORE.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fix_is_one_write_that_changes_no_other_byte(code, graph, encoding):
    text = note("odd", "é `chart.ts` and `chart.ts`  ", description="In `chart.ts`: see #1")
    graph.write("odd.md", text.replace("\n", "\r\n").encode(encoding))
    code.commit().move("web/lib/chart.ts", "web/lib/plot.ts")
    before = graph.nodes()
    assert "+é `plot.ts` and `plot.ts`" in graph.memory.validate(fix=True, dry_run=True).diff
    assert graph.nodes() == before
    assert graph.findings(fix=True) == []
    fixed = text.replace("chart", "plot").replace("In `plot.ts`: see #1", '"In `plot.ts`: see #1"')
    assert graph.nodes()["odd.md"] == fixed.replace("\n", "\r\n").encode(encoding)
    graph.memory.undo()
    assert graph.nodes() == before


def test_fix_keeps_a_tripwire_on_its_files(code, graph):
    keys = {
        "match": '["db/migrations/*.sql", "*/lib/chart.ts", "./web/lib/chart.ts *", "*.lock"]',
        "unless": "\n  - db/migrations/0001_boats.sql",
        "fires_on": "[edit db/migrations/0002_ports.sql]",
    }
    graph.add("gotchas/schema.md", trigger="none", **keys)
    code.commit().move("db/migrations", "db/versions").move("web/lib", "web/src")
    assert graph.findings(fix=True) == []
    assert '"./web/src/chart.ts *"' in graph.read("gotchas/schema.md")
    for action in ("edit db/versions/0003.sql", "edit web/src/chart.ts"):
        assert [gotcha.name for gotcha in graph.memory.trip(action).fired] == ["schema"]
    assert graph.memory.trip("edit db/versions/0001_boats.sql").fired == []


@pytest.mark.parametrize(
    ("glob", "fixed"),
    [
        ("./web/lib/chart.ts*", "./app/lib/chart.ts*"),
        ("node web/lib/chart.ts*", "node app/lib/chart.ts*"),
        ("web/**", "app/**"),
        ("web/lib/*.{ts,js}", "app/lib/*.{ts,js}"),
        ("rm -rf web/*", "rm -rf web/*"),
        ("make seed*", "make seed*"),
    ],
)
def test_in_a_commands_glob_only_a_file_is_followed(code, graph, glob, fixed):
    graph.add("gotchas/a.md", trigger="none", match=f'["{glob}"]')
    code.commit().move("web", "app").replace("Makefile", "seed:", "fill:")
    assert len(graph.findings(fix=True)) == (glob == fixed)
    assert graph.load().node("a").list_of("match") == [fixed]


def test_fix_neither_widens_a_tripwire_nor_breaks_its_examples(code, graph):
    graph.add("gotchas/wide.md", trigger="none", match='["web/lib/*"]')
    graph.add("gotchas/tested.md", trigger="none", match='["db/*.sql"]', fires_on="[db/new.sql]")
    code.commit().move("web/lib/chart.ts", "src/chart.ts").move("db", "schema")
    result = graph.memory.validate(fix=True)
    assert [finding.path for finding in result.findings] == ["gotchas/tested.md", "gotchas/wide.md"]
    assert "as its examples would then fail" in result.notices[0]


def test_what_fix_leaves_is_still_reported(code, graph):
    graph.add("pair.md", "`chart.ts`, `Makefile`, `0001_boats.sql`")
    code.commit().remove("Makefile").move("web/lib/chart.ts", "web/lib/plot.ts")
    code.move("db/migrations/0001_boats.sql", "db/migrations/0001_ships.sql").commit()
    graph.memory.validate(fix=True)
    code.commit()
    assert messages(graph.memory.validate()) == ['"Makefile" was removed']


@pytest.mark.parametrize("name", ["pricing", "now"])
def test_keep_accepts_the_present_references_and_no_later_one(code, graph, name):
    path = graph.load().node(name).path
    graph.memory.edit(name, append="And `chart.ts`.")
    graph.memory.review(name, "keep")
    assert "known_gone: [src/ferry/fares.py]" in graph.read(path)
    assert graph.memory.read(name).warnings == []
    code.remove("web")
    (warning,) = graph.memory.read(name).warnings
    assert "chart.ts" in warning and "fares.py" not in warning


def test_another_tools_memory_is_edited_only_for_a_stale_reference(code):
    notes = Folder(code / "notes").write("MEMORY.md", "`fares.py` [a](a.md)").write("a.md", "Hi.")
    code.commit()
    for refused in (
        lambda: notes.memory.validate(fix=True),
        lambda: notes.memory.review("a", "keep"),
    ):
        with pytest.raises(OttoError, match="does not edit a memory in the layout claude-code"):
            refused()
    before = notes.files()
    assert notes.memory.validate(fix=True, code=True).written == [] and notes.files() == before
    code.move("src/ferry/fares.py", "src/ferry/prices.py")
    assert notes.memory.validate(fix=True, code=True).written == ["MEMORY.md"]
    assert notes.nodes() == {"MEMORY.md": b"`prices.py` [a](a.md)", "a.md": b"Hi."}
    assert "GRAPH.md" not in notes.files()
