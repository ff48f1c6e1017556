"""The `otto` program: its arguments, help, errors and standard streams."""

import json
import os
import random
import re
import subprocess
from types import SimpleNamespace

import pytest

import otto as package
from otto import Finding, OttoError
from otto.cli import main
from otto.commands.common import formatting
from otto.commands.common.command import arguments_of
from otto.commands.common.command_line import parse

from support import Folder, every_command, obey_permissions, otto, python


def test_the_graph_is_found_upward_or_by_the_environment(run, graph, tmp_path, monkeypatch):
    other = Folder(tmp_path / "src" / "other").with_core()
    monkeypatch.chdir(tmp_path / "src")
    assert json.loads(run("status", "--json")[1])["dir"] == graph.memory.dir
    monkeypatch.setenv("OTTO_DIR", str(other.root))
    assert json.loads(run("status", "--json")[1])["dir"] == other.memory.dir
    assert json.loads(run("status", "--json", "--dir", graph.root)[1])["dir"] == graph.memory.dir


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
    assert leading == ["install", "init", "import", "new", "search", "validate", "status"]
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


@pytest.mark.posix("file permissions")
def test_a_read_only_folder(graph):
    graph.add("a.md").root.chmod(0o555)
    done = {
        name: otto(name, graph, preexec_fn=obey_permissions)
        for name in ("validate", "boot", "librarian", "status")
    }
    assert [process.returncode for process in done.values()] == [2, 0, 0, 0]
    assert done["validate"].stderr.startswith("otto: cannot write GRAPH.md: permission denied")
    assert "cannot write _REVIEW.md" in done["librarian"].stderr


@pytest.mark.parametrize(
    "words", ["search tide --limit", "recent --days", "read a --depth", "boot --top"]
)
def test_a_huge_number_is_accepted(graph, words):
    done = otto(*words.split(), str(10**20), cwd=graph.add("a.md", "Tide."))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("body", ["---\nx", "--force*", "--force is banned"])
def test_a_value_may_start_with_a_dash(graph, body):
    assert otto("new", "note", "a", "--body", body, "--description", "A", cwd=graph).returncode == 0
    assert graph.read("notes/a.md").endswith(f"\n{body}\n")


def test_a_mistyped_flag_is_no_value_and_a_bullet_is_one(graph):
    graph.add("a.md", "- one")
    assert otto("edit", "a", "--append", "--dryrun", cwd=graph).returncode == 2
    assert otto("edit", "a", "--replace", "- one", "- uno", cwd=graph).returncode == 0
    assert graph.read("a.md").endswith("---\n- uno\n")


def test_a_text_after_two_dashes_is_no_flag(graph):
    assert otto("log", "--", "--force", cwd=graph).returncode == 0
    assert any(data.endswith(b"\n--force\n") for data in graph.nodes().values())


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (["--force"], {"query": "--force"}),
        (["--limit", "3", "-rf /"], {"query": "-rf /", "limit": 3}),
        (["--no-verify=1", "--limit=3"], {"query": "--no-verify=1", "limit": 3}),
        (["-x", "--scope", "-y"], {"query": "-x", "scope": "-y"}),
        (["--", "--limit", "--limit", "3"], {"query": "--limit", "limit": 3}),
    ],
)
def test_a_query_may_start_with_a_dash(words, options):
    assert parse(["search", *words]).options == options


@pytest.mark.parametrize("word", ["common", "__init__", "import_", "Boot", "a.b", "../boot", ""])
def test_only_a_commands_own_name_finds_it(word):
    with pytest.raises(OttoError, match="is not a command"):
        parse([word])


def test_a_long_result_is_the_same_json_on_one_line(graph, capsys):
    graph.add("a.md", "".join(f"[[gone-{number}]]\n" for number in range(1100)))
    main(["validate", "--dry-run", "--json", "--dir", str(graph.root)])
    (line,) = capsys.readouterr().out.splitlines()
    findings = graph.memory.validate(dry_run=True).findings
    assert json.loads(line)["findings"] == [finding._asdict() for finding in findings]


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "cp932"])
def test_text_goes_in_and_out_as_utf8_whatever_the_code_page(graph, code_page):
    text, env = "Zoë → 図書館 ⛴", {"PYTHONIOENCODING": code_page}
    otto("new", "note", "a", "--description", "A", "--body", "-", input=text, cwd=graph, env=env)
    assert text in otto("read", "a", cwd=graph, env=env).stdout
    call = {"name": "search", "arguments": {"query": "図書館"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    done = otto("mcp", input=json.dumps(request, ensure_ascii=False), cwd=graph, env=env)
    assert text in json.loads(done.stdout)["result"]["content"][0]["text"]


@pytest.mark.parametrize(("variable", "has_colour"), [("SESSIONNAME", False), ("WT_SESSION", True)])
def test_the_old_windows_console_gets_no_colour_codes(monkeypatch, variable, has_colour):
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(formatting, "sys", SimpleNamespace(platform="win32", stdout=terminal))
    monkeypatch.setattr(os, "environ", {variable: "1"})
    finding = Finding("secret", "error", "a.md", 1, "a token", "remove it")
    (line,) = formatting.finding_lines([finding], os.getcwd())
    assert ("\x1b" in line) == has_colour


def test_an_unquoted_query_and_a_partial_name_get_their_cures(graph):
    graph.add("reset-db-deadlock-in-ci.md")
    assert "in quotes" in otto("search", "cannot", "load", cwd=graph).stderr
    assert "did you mean reset-db-deadlock-in-ci?" in otto("read", "reset-db", cwd=graph).stderr


def parsed(words):
    try:
        return parse(words)
    except OttoError as error:
        return str(error)


@pytest.mark.parametrize("command", every_command(), ids=lambda command: command.name)
def test_the_quick_parser_agrees_with_argparse(command, monkeypatch):
    rng = random.Random(0)
    flags = [item.name for item in arguments_of(command) if item.is_flag]
    flags.remove("--version")
    values = ["a", "a", "3", "json", "note", "keep", "codex", "otto", "", "-1", "a b"]
    name = command.name.split()
    lines = [name + rng.choices(flags + values, k=rng.randrange(5)) for _ in range(60)]
    quick = list(map(parsed, lines))
    monkeypatch.setattr("otto.commands.common.command_line._parse_without_argparse", lambda _: None)
    assert list(map(parsed, lines)) == quick
