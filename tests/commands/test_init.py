"""`otto init`."""

import otto as package

from support import Folder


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
