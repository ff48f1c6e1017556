"""How much of MEMORY.md each host loads, in `cut-off`, in boot and in an import."""

import re

import pytest

from otto import Memory

from support import Folder

FRONTMATTER = "---\n" + "".join(f"key{number}: value\n" for number in range(8)) + "---\n"
COMMENT = "<!--\n" + "Not for the model.\n\n" * 6 + "-->\n"


def lines(count, width=10, filler="x"):
    """Numbered lines of `width` characters each, the line end included."""
    return "".join(f"L{n}:".ljust(width - 1, filler) + "\n" for n in range(1, count + 1))


def memory_of(tmp_path, host, text):
    return Memory(Folder(tmp_path / host).write("MEMORY.md", text), layout=host)


def cuts(memory):
    return [finding for finding in memory.validate().findings if finding.law == "cut-off"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("host", "text", "first_lost", "missing"),
    [
        pytest.param("claude-code", lines(200) + "\n\n", None, [], id="at-the-limit"),
        pytest.param("claude-code", lines(201), 201, [201], id="a-line-over"),
        pytest.param("claude-code", FRONTMATTER + COMMENT + lines(190), None, [], id="markup"),
        pytest.param("claude-code", FRONTMATTER + lines(202), 211, [201, 202], id="markup-over"),
        pytest.param("claude-code", f"```\n{COMMENT}```\n{lines(185)}", 201, [185], id="in-code"),
        pytest.param("claude-code", "<!-- open\n" + lines(200), 201, [200], id="never-closed"),
        pytest.param("claude-code", lines(190, 67, "図"), None, [], id="chinese"),
        pytest.param("claude-code", lines(101, 250), 101, [101], id="long-lines"),
        pytest.param("openclaw", lines(200, 100, "図"), None, [], id="openclaw-chinese"),
        pytest.param("openclaw", lines(2000), None, [], id="openclaw-many-lines"),
        pytest.param("openclaw", lines(300, 100), 150, range(150, 252), id="the-middle"),
        pytest.param("openclaw", lines(104, 100, "😀"), 77, range(77, 80), id="utf-16-units"),
    ],
)
def test_the_finding_and_boot_follow_the_hosts_cut(
    tmp_path, host, text, first_lost, missing, line_end
):
    memory = memory_of(tmp_path, host, text.replace("\n", line_end))
    assert [finding.line for finding in cuts(memory)] == ([first_lost] if first_lost else [])
    loaded, notice, _ = memory.boot().text.partition("NOTICE")
    written, booted = (set(map(int, re.findall(r"L(\d+):", part))) for part in (text, loaded))
    assert (sorted(written - booted), bool(notice)) == (list(missing), bool(first_lost))


def test_the_finding_says_that_openclaw_cuts_from_the_middle(tmp_path):
    (finding,) = cuts(memory_of(tmp_path, "openclaw", lines(300, 100)))
    assert "cuts 102 lines from the middle, up to line 251" in finding.message


def test_what_claude_code_strips_is_neither_booted_nor_counted(tmp_path):
    memory = memory_of(tmp_path, "claude-code", FRONTMATTER + COMMENT + lines(100))
    assert not re.search("key1|Not for the model", memory.boot().text)
    assert [file.used for file in memory.status().files] == [0.5]


@pytest.mark.parametrize("host", ["claude-code", "openclaw"])
def test_one_line_over_the_limit_is_cut_short(tmp_path, host):
    memory = memory_of(tmp_path, host, "word " * 6000)
    assert [finding.line for finding in cuts(memory)] == [1]
    assert 2000 < memory.boot().text.count("word") <= 5100


def test_an_import_keeps_the_middle_that_openclaw_never_loaded(tmp_path, graph):
    source = Folder(tmp_path / "workspace").write("MEMORY.md", lines(300, 100)).write("SOUL.md", "")
    graph.configure(coreTokenCap=20000, bootByteCap=200000, nodeByteCap=100000)
    graph.memory.import_(source)
    assert "L300:" in graph.memory.boot().text and "L180:" not in graph.memory.boot().text
    assert any(b"L180:" in data for path, data in graph.nodes().items() if "archive" not in path)
