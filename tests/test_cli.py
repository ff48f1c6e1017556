import json
import os
import re
import subprocess

import pytest

import otto as package
from otto.cli import main
from otto.commands.common.command import every_command

from support import Folder, commit, day, obey_permissions, otto, python


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*args):
        return main([str(arg) for arg in args]), *capsys.readouterr()

    return run


def test_init_makes_a_sound_graph_and_overwrites_nothing(run, tmp_path):
    folder = Folder(tmp_path / "memory").add("now.md").write("GRAPH.md", "Mine")
    assert run("init")[0] == 0
    assert (folder.read("GRAPH.md"), folder.findings()) == ("Mine", [])
    before = folder.files()
    assert "nothing was written" in run("init")[1]
    assert folder.files() == before
    assert run("init", "a/b")[0] == run("validate", "a/b", "--check", "--strict")[0] == 0


def test_a_dry_run_of_init_shows_what_it_would_write(tmp_path):
    memory = package.Memory(tmp_path / "new")
    planned = memory.init(dry_run=True)
    assert "+++ b/_CORE.md" in planned.diff and not (tmp_path / "new").exists()
    assert memory.init() == planned._replace(dry_run=False, diff="")


def test_text_findings(run, graph):
    graph.add("a.md", "[[cor]]")
    assert run("validate")[:2] == (
        1,
        'memory/a.md:5: error dangling-link: no node is named "cor"; did you mean [[core]]?\n'
        "2 nodes (otto), boot ≈77 tokens: 1 error, 0 warnings; wrote GRAPH.md, _TRIPWIRES.md\n",
    )


def test_json_findings(run, graph):
    graph.add("gotchas/a.md")
    code, out, _ = run("validate", "--format", "json", "--strict")
    result = json.loads(out)
    assert (code, result["ok"], result["nodes"], set(result["boot"])) == (
        1,
        False,
        2,
        {"bytes", "tokens"},
    )
    assert list(result["findings"][0]) == ["law", "level", "path", "line", "message", "cure"]


def test_annotations_are_relative_to_the_repository_and_escaped(run, graph, tmp_path, monkeypatch):
    commit(tmp_path)
    monkeypatch.chdir(graph.add("a,\n::b.md", "[[100%]]", name="a"))
    assert run("validate", "--format", "github")[1].splitlines()[:-1] == [
        "::error file=memory/a%2C%0A%3A%3Ab.md,line=5,title=dangling-link"
        '::no node is named "100%25"; create it, or drop the link'
    ]
    (sarif,) = json.loads(run("validate", "--format", "sarif")[1])["runs"]
    (result,) = sarif["results"]
    assert result["ruleId"] in [rule["id"] for rule in sarif["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "memory/a%2C%0A%3A%3Ab.md"},
        "region": {"startLine": 5},
    }


def test_the_graph_is_found_upward_or_by_the_environment(run, graph, tmp_path, monkeypatch):
    other = Folder(tmp_path / "src" / "other").with_core()
    monkeypatch.chdir(tmp_path / "src")
    assert json.loads(run("status", "--json")[1])["dir"] == graph.memory.dir
    monkeypatch.setenv("OTTO_DIR", str(other.root))
    assert json.loads(run("status", "--json")[1])["dir"] == other.memory.dir
    assert json.loads(run("status", "--json", "--dir", graph.root)[1])["dir"] == graph.memory.dir


def test_status_and_the_librarian_as_text(run, graph):
    graph.add("state/a.md", updated=day(9)).add("b.md").configure(signal="ledger")
    graph.log_reads({"node": "b", "ts": day(100)})
    before = graph.files()
    status = run("status")[1]
    assert graph.files() == before
    assert "3 nodes: 1 core, 1 state, 1 unfiled" in status
    assert "state/a.md" in status
    assert status.count("to do:") == 3
    assert f"read {day(100)}  0.00  cold  b\ndue (1): b\n" in run("librarian")[1]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["valdate"], "did you mean `otto validate`?"),
        (["--dir", "x", "boot"], "before any command"),
        (["boot"], "no graph here"),
        (["boot", "nowhere"], "does not exist"),
        (["boot", ""], "does not exist"),
        (["boot", "--budget", "lots"], "invalid int"),
        (["boot", "a", "--dir", "b"], "two graphs"),
        (["validate", "--nope"], "otto validate --help"),
    ],
)
def test_an_error_is_one_line_or_json(run, args, words):
    code, out, err = run(*args)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert words in err
    assert set(json.loads(run(*args, "--json")[1])) == {"error", "cure"}


def test_a_bad_clock_is_an_error(run, graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "noon")
    assert run("boot")[::2] == (2, run("validate")[2])
    assert "OTTO_NOW" in run("boot")[2]


def test_help_and_version(run):
    assert run("--version") == (0, f"otto {package.__version__}\n", "")
    full_listing = run("help", "--all")[1]
    for command in every_command():
        assert command.summary in full_listing
        own_help = run(*command.name.split(), "--help")[1]
        assert command.examples[0] in own_help and command.details in own_help


def test_help_leads_with_the_everyday_commands_and_names_the_rest(run):
    text = run("--help")[1]
    everyday, others = text.split("\n\n")[2:4]
    leading = [line.split()[0] for line in everyday.splitlines()[1:]]
    assert leading == ["init", "import", "install", "new", "search", "validate", "status"]
    rest = [name for line in others.splitlines()[1:] for name in line.split(":")[1].split(",")]
    names = {command.name.split()[0] for command in every_command()}
    assert sorted(leading + [name.strip() for name in rest]) == sorted(names)
    assert len(text.splitlines()) <= 30 and text == run()[1]


def test_a_summary_needs_none_of_ottos_own_words():
    """Only `new` has one, which it defines."""
    own_words = r"\b(?:core|gotcha|tripwire|shelf|lobe|rent|dream|law|boot|tier|episode|librarian)"
    using = [command.name for command in every_command() if re.search(own_words, command.summary)]
    assert using == ["new"]


def test_an_ascii_locale_changes_nothing(graph):
    graph.add("notes/図書館.md", "[[café]]")
    usual, index = otto("validate", graph), graph.read("GRAPH.md")
    for path in ("GRAPH.md", "_TRIPWIRES.md"):
        (graph / path).unlink()
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert python("-m", "otto.validate", graph, env=env).stdout == usual.stdout
    assert graph.read("GRAPH.md") == index


@pytest.mark.parametrize(("command", "code"), [("boot", 0), ("validate", 1)])
def test_a_closed_pipe_is_quiet_and_keeps_the_verdict(graph, command, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = otto(command, graph.add("a.md", "[[gone]]"), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, "")


def test_a_read_only_folder(graph):
    graph.add("a.md").root.chmod(0o555)
    done = {
        name: otto(name, graph, preexec_fn=obey_permissions)
        for name in ("validate", "boot", "librarian", "status")
    }
    assert [process.returncode for process in done.values()] == [2, 0, 0, 0]
    assert done["validate"].stderr.startswith("otto: cannot write GRAPH.md: permission denied")
    assert "cannot write _REVIEW.md" in done["librarian"].stderr


def test_what_this_user_may_not_read_is_a_finding(graph):
    graph.add("a.md").add("shut/b.md")
    for path in ("a.md", "shut"):
        (graph / path).chmod(0)
    done = otto("validate", graph, "--json", preexec_fn=obey_permissions)
    (graph / "shut").chmod(0o755)
    found = [(finding["law"], finding["path"]) for finding in json.loads(done.stdout)["findings"]]
    assert found == [("unreadable", "a.md"), ("unreadable", "shut")]


@pytest.mark.parametrize(
    "words", ["search tide --limit", "recent --days", "read a --depth", "boot --top"]
)
def test_a_huge_number_is_only_a_large_one(graph, words):
    done = otto(*words.split(), str(10**20), cwd=graph.add("a.md", "Tide."))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("body", ["---\nx", "--force*", "--force is banned"])
def test_a_value_may_start_with_a_dash(graph, body):
    assert otto("new", "note", "a", "--body", body, "--description", "A", cwd=graph).returncode == 0
    assert graph.read("notes/a.md").endswith(f"\n{body}\n")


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


def test_a_mistyped_flag_is_no_value_and_a_bullet_is_one(graph):
    graph.add("a.md", "- one")
    assert otto("edit", "a", "--append", "--dryrun", cwd=graph).returncode == 2
    assert otto("edit", "a", "--replace", "- one", "- uno", cwd=graph).returncode == 0
    assert graph.read("a.md").endswith("---\n- uno\n")


def test_a_text_after_two_dashes_is_no_flag(graph):
    assert otto("log", "--", "--force", cwd=graph).returncode == 0
    assert any(data.endswith(b"\n--force\n") for data in graph.nodes().values())
