"""Files are UTF-8, or what their byte-order mark declares. An invalid byte costs only itself."""

import codecs
import json
import re
import shutil
import subprocess

import pytest

from otto import Memory, OttoError
from otto.text.decoding import NotText, decode

from support import PROJECT, Folder, commit, note, otto, timestamp

TEXT = "Grüße, „groß“\nzwei\n"
STRAY = "不要删除数据库 — café\n\nIt".encode() + b"\x92s fine\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        codecs.BOM_UTF32_LE + TEXT.encode("utf-32-le"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(data):
    assert decode(data) == TEXT


@pytest.mark.parametrize("data", [b"\x89PNG\0\0", "ab".encode("utf-16-le")])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(NotText):
        decode(data)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (STRAY, "不要删除数据库 — café\n\nIt\ufffds fine\n"),
        (codecs.BOM_UTF8 + b"caf\xe9", "caf\ufffd"),
        ("図".encode("utf-16") + b"a", "図\ufffd"),
    ],
)
def test_an_invalid_byte_costs_only_itself(data, text):
    assert decode(data) == text


def test_a_gotcha_with_an_invalid_byte_works_and_is_never_written_back(graph):
    head = note("deploy", "", trigger="about to 部署", match="./部署.sh*").encode()
    graph.write("gotchas/deploy.md", head + STRAY)
    memory = graph.memory
    assert [gotcha.name for gotcha in memory.trip("./部署.sh now").fired] == ["deploy"]
    assert memory.search("数据库").hits[0].name == "deploy"
    assert "about to 部署" in memory.boot().text
    (finding,) = memory.validate().findings
    assert (finding.law, finding.line) == ("encoding", 10)
    assert "retype" in finding.cure and "iconv" not in finding.cure  # that would garble the rest
    for write in (lambda: memory.edit("deploy", append="More"), lambda: memory.mv("deploy", "b")):
        with pytest.raises(OttoError, match="line 10, the byte 0x92"):
            write()
    assert graph.files()["gotchas/deploy.md"] == head + STRAY


def test_a_replacement_character_that_is_really_there_is_no_finding(graph):
    assert graph.add("a.md", "It shows \ufffd.").findings() == []


def test_other_layouts_and_the_settings_name_the_line_too(graph, tmp_path):
    graph.write("graph.config.json", '{\n"excludeDirs": ["é"]}'.encode("cp1252"))
    assert graph.findings() == [("encoding", "graph.config.json", 2)]
    project = Folder(tmp_path / "project").write("CLAUDE.md", STRAY)
    for layout in ("instructions", "notes"):
        found = Memory(project, layout=layout).validate().findings
        assert [(finding.law, finding.line) for finding in found] == [("encoding", 3)]


def test_an_import_keeps_the_rest_names_the_line_and_advises_no_trimming(graph, tmp_path):
    (tmp_path / "CLAUDE.md").write_bytes(STRAY)
    result = graph.memory.import_(tmp_path / "CLAUDE.md")
    assert "不要删除数据库 — café\n\nIt\ufffds fine" in graph.memory.boot().text
    assert result.judgment[0].startswith("CLAUDE.md:3: the byte 0x92 is not valid UTF-8")
    assert (result.to_trim, (tmp_path / "CLAUDE.md").read_bytes()) == ([], STRAY)


def test_a_log_goes_on_in_a_new_episode(graph):
    (path,) = graph.memory.log("One").written
    damaged = graph.files()[path] + b"\x92\n"
    assert graph.write(path, damaged).memory.log("Two").written == [path.replace(".md", "-2.md")]
    assert graph.files()[path] == damaged


def test_standard_input_with_an_invalid_byte_is_refused(graph, tmp_path):
    (tmp_path / "text").write_bytes(STRAY)
    with open(tmp_path / "text", "rb") as text:
        done = otto("log", "-", "--dir", str(graph.root), stdin=text)
    assert (done.returncode, "line 3 of standard input" in done.stderr) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_invalid_byte_in_the_access_log_costs_no_other_line(graph, encoding):
    graph.add("a.md").add("b.md").configure(signal="ledger")
    first, second = (json.dumps({"node": name, "ts": timestamp(1)}) + "\n" for name in "ab")
    later = f"\n{second}".encode(encoding).removeprefix(codecs.BOM_UTF16)
    graph.write("access-log.jsonl", first.encode(encoding) + b"\x92" + later)
    result = graph.memory.librarian()
    assert (sorted(result.hot), len(result.notices)) == (["a", "b"], 1)


@pytest.mark.posix("sh")
@pytest.mark.skipif(not shutil.which("iconv"), reason="needs iconv")
def test_the_changelog_converts_a_windows_1252_file(graph):
    changelog = (PROJECT / "docs/changelog.md").read_text("utf-8")
    (command,) = re.findall(r"`(iconv .*?)`", changelog)
    text = note("day", "Grüße: it’s 5 €.")
    commit(graph.write("episodes/day.md", text.encode("cp1252")))
    (finding,) = graph.memory.validate().findings
    assert command in finding.cure
    line = command.replace("FILE", "episodes/day.md")
    subprocess.run(line, shell=True, cwd=graph.root, check=True)
    assert graph.read("episodes/day.md") == text
    assert graph.findings(base="HEAD") == []
