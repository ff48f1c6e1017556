"""The memories of other tools, read in place."""

import json

import pytest

from otto import Memory, OttoError

import foreign
from support import Folder, day, otto

MAKERS = {
    "claude-code": foreign.claude_code,
    "openclaw": foreign.openclaw,
    "fractal": foreign.fractal,
    "notes": foreign.vault,
}


def verdict(folder, **options):
    found = Memory(folder, **options).validate().findings
    return [(one.level, one.law, one.path, one.line) for one in found]


@pytest.mark.parametrize("layout", MAKERS)
def test_every_reading_command_works_and_leaves_the_folder_as_it_was(tmp_path, layout):
    folder = MAKERS[layout](tmp_path / "theirs")
    before, listing = folder.files(), sorted(folder.root.rglob("*"))
    memory = Memory(folder, layout=layout if layout == "notes" else None)
    assert memory.validate().layout == memory.status().layout == memory.librarian().layout == layout
    assert bool(memory.boot().text) == (layout != "notes")
    node = memory.recent(days=9999).nodes[0]
    assert memory.read(node.path).path == node.path
    assert memory.search(node.name).hits and memory.context(node.name).sources
    for command in ("validate", "status", "librarian", "boot"):
        assert otto(command, folder, "--layout", layout).returncode < 2
    with pytest.raises(OttoError, match="otto import"):
        memory.new("unfiled", "a", description="D")
    assert (folder.files(), sorted(folder.root.rglob("*"))) == (before, listing)


def test_claude_code(tmp_path):
    folder = foreign.claude_code(tmp_path)
    assert verdict(folder) == [
        ("warning", "unreachable", "MEMORY.md", 1),
        ("warning", "dangling-link", "MEMORY.md", 7),
        ("warning", "dangling-link", "feedback_tests.md", 6),
        ("warning", "duplicate-name", "reference_db.md", 2),
        ("warning", "frontmatter", "reference_db.md", 3),
        ("error", "secret", "reference_db.md", 6),
        ("error", "conflict-marker", "reference_db.md", 7),
        ("warning", "encoding", "stray.md", 1),
    ]
    assert folder.memory.validate().findings[0].message.endswith("2 notes: stray-too.md, stray.md")


def test_mentions_reach_notes_and_lookalikes_are_not_links(tmp_path):
    folder = Folder(tmp_path).write(
        "MEMORY.md", "详见数据库.md\n- **deploy** - app/[[...slug]] [[proj.*]]"
    )
    assert verdict(folder.write("数据库.md", "").write("deploy.md", "")) == []


def test_openclaw(tmp_path):
    folder = foreign.openclaw(tmp_path)
    assert verdict(folder) == [("warning", "dangling-link", "memory/briefings/2026-12-24.md", 1)]
    assert folder.memory.status().tiers == {"core": 1, "episode": 3, "unfiled": 2, "rollup": 1}
    assert folder.memory.search("zeppelin").hits == []
    assert folder.memory.search("awake").hits[0].line == 7


def test_fractal(tmp_path):
    folder = foreign.fractal(tmp_path)
    assert verdict(folder) == [
        ("warning", "incomplete-node", "projects/billing/children/tax/index.md", 1)
    ]
    (hit,) = folder.memory.search("retries capped").hits
    assert (hit.name, hit.line) == ("projects/billing", 3)
    assert hit.snippet == "## Current Objective\nRetries are capped at 3 & logged."
    text = folder.memory.read("projects/billing").text
    assert all(words in text for words in ("Invoices", "Retries", "No cash", "started"))
    assert folder.memory.search("scaffold").hits == folder.memory.search("color").hits == []
    assert [file.path for file in folder.memory.status().files] == [
        "root/index.md",
        "root/state.md",
    ]
    assert (
        verdict(folder.write(".fractal-memory/config.yaml", "validation:\n  require_state: false"))
        == []
    )


def test_a_vault_is_validated_only_when_asked(tmp_path):
    folder = foreign.vault(tmp_path / "vault")
    assert verdict(folder, layout="notes") == [("warning", "dangling-link", "Home.md", 2)]
    (missing,) = [one for one in folder.memory.validate().findings if one.law == "core-missing"]
    assert "otto init" in missing.cure and "--layout notes" in missing.cure


def test_a_workspace_is_found_from_inside_and_a_graph_in_memory_is_no_workspace(tmp_path):
    workspace = foreign.openclaw(tmp_path / "workspace")
    project = Folder(tmp_path / "project").add("memory/_CORE.md").add("memory/2026-01-01.md")
    for folder, layout in ((workspace / "memory", "openclaw"), (project.root, "otto")):
        assert json.loads(otto("status", "--json", cwd=folder).stdout)["layout"] == layout


@pytest.mark.parametrize(
    ("layout", "path"),
    [
        ("claude-code", f"logs/{day()}.md"),
        ("openclaw", f"memory/diary/{day()[:4]}/daily/{day()}.md"),
        ("fractal", "root/timeline.md"),
        ("notes", f"Daily/{day()}.md"),
    ],
)
def test_log_and_handoff_write_where_the_layout_expects(tmp_path, layout, path):
    folder = MAKERS[layout](tmp_path / "theirs")
    before, memory = folder.files(), Memory(folder, layout=layout)
    assert [memory.log(text).written for text in ("One", "One", "Two")] == [[path], [], [path]]
    assert "> Two" in memory.handoff().text
    for _ in range(3):
        memory.undo()
    assert {name: data for name, data in folder.files().items() if ".otto/" not in name} == before


def test_an_unknown_layout_is_refused(graph):
    with pytest.raises(OttoError, match='"wiki" is not a layout'):
        Memory(graph, layout="wiki").boot()
