"""What holds for every write: it stays in the graph, adds no error, and can be undone."""

import os
import random
import time

import pytest

from otto import OttoError

from support import ODD_NOTE, TOKEN, Folder, assert_refused, otto


@pytest.mark.posix("symlinks")
def test_no_write_leaves_the_graph_or_lands_on_another_file(graph, tmp_path):
    outside = Folder(tmp_path / "outside").add("x.md")
    os.symlink(outside, graph / "gotchas")
    graph.write("notes/readme.md", "Mine").add("State/a.md").add("episodes/_CORE.md")
    assert_refused(graph, lambda: graph.memory.new("gotcha", "b", description="D"), "symlink")
    assert_refused(
        graph, lambda: graph.memory.new("unfiled", "README", description="D"), "in the way"
    )
    assert_refused(graph, lambda: graph.memory.new("state", "b", description="D"), "in the way")
    assert_refused(graph, lambda: graph.memory.log("Text"), "lobe")
    assert_refused(graph, lambda: graph.memory.rm(str(outside / "x.md")), "no node")
    assert list(outside.files()) == ["x.md"]


def test_a_folder_with_no_core_is_left_untouched(tmp_path):
    with pytest.raises(OttoError, match="otto init"):
        Folder(tmp_path).memory.log("Text")
    assert list(tmp_path.iterdir()) == []


def test_a_write_that_shrinks_a_problem_is_never_refused(graph):
    graph.add("a.md", f"{TOKEN} cut {'x' * 30000}").add("b.md", name="a", aliases="[b]")
    assert_refused(graph, lambda: graph.memory.edit("a.md", append="More"), "node-cap")
    assert_refused(
        graph, lambda: graph.memory.edit("a.md", replace=(TOKEN, TOKEN[:-1] + "7")), "secret"
    )
    assert graph.memory.edit("a.md", replace=("cut ", "")).written
    assert graph.memory.review("a.md", "keep").written
    assert graph.memory.mv("b.md", "c").written
    assert [law for law, _, _ in graph.findings()] == ["node-cap", "secret"]


@pytest.mark.parametrize(
    "command",
    [
        "new unfiled n --description D",
        "edit a --set tags=[x,y]",
        "log Text",
        "mv a b",
        "rm a",
        "cut a --section H",
        "review a keep",
        "wrap --gist Text --credit a",
        "ledger add claim Text",
        "validate --fix",
        "undo",
    ],
)
def test_a_dry_run_prints_a_diff_and_writes_nothing(graph, command):
    graph.add("a.md", f"# H\n{TOKEN}").write("bare.md", "Text").configure(
        laws={"secret": "warning"}
    )
    graph.memory.new("unfiled", "earlier", description="D")
    before = graph.files()
    done = otto(*command.split(), "--dry-run", "--dir", graph)
    assert (done.stdout[:4], graph.files()) == ("--- ", before)
    assert TOKEN not in done.stdout


def test_a_write_keeps_the_access_time(graph):
    file = graph.add("a.md", "[[b]]").add("b.md") / "a.md"
    os.utime(file, (time.time() - 86400, time.time() - 9e6))
    read = file.stat().st_atime_ns
    graph.memory.mv("b", "c")
    assert file.stat().st_atime_ns == read


def random_write(graph, rng, number):
    nodes = [node for node in graph.load().nodes if node.tier != "ledger"]
    node, other, memory = rng.choice(nodes), rng.choice(nodes), graph.memory
    text, tier = (
        f"Text {number} [[{other.name}]]",
        rng.choice(["state", "gotcha", "unfiled", "archive"]),
    )
    is_linked = any(
        source.tier in ("core", "state", "gotcha", "unfiled")
        for source in graph.load().links.backlinks(node)
    )
    return rng.choice(
        [
            lambda: memory.new(tier, f"n{number}", description=text, body=f"## H\n{text}"),
            lambda: memory.edit(node.name, append=text, set={"k": text}),
            lambda: memory.log(text),
            lambda: memory.mv(node.name, f"m{number}"),
            lambda: memory.mv(node.name, tier=tier),
            lambda: memory.log(text) if is_linked else memory.rm(node.name),
            lambda: memory.cut(node.name, section="H"),
            lambda: memory.review(node.name, rng.choice(["keep", "demote", "stand-down"])),
            lambda: memory.ledger_add(f"c{number}", text),
        ]
    )()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_writes_keep_the_graph_sound_and_can_all_be_undone(graph, seed):
    graph.write("a.md", (ODD_NOTE + "\n## H\n[[core]]").replace("\n", "\r\n").encode("utf-16"))
    rng, states = random.Random(seed), []
    for number in range(50):
        before = graph.nodes()
        try:
            states += [before] if random_write(graph, rng, number).written else []
        except OttoError:
            assert graph.nodes() == before
        assert graph.memory.validate(check=bool(states)).ok
    assert len(states) > 25
    for before in reversed(states):
        graph.memory.undo()
        assert graph.nodes() == before
    assert_refused(graph, graph.memory.undo, "no write to undo")


def test_no_write_guesses_between_two_nodes_of_one_name(graph):
    graph.add("a.md", name="twin").add("b.md", name="twin")
    assert_refused(graph, lambda: graph.memory.rm("twin"), "more than one")


def test_an_episode_and_the_aliases_that_it_links_to_cannot_be_changed(graph):
    graph.add("a.md", aliases="[old]").add("episodes/e.md", "[[old|Approved]]")
    assert_refused(graph, lambda: graph.memory.edit("a", set={"aliases": ["new"]}), "links here")
    graph.memory.mv("e", tier="archive")
    assert_refused(
        graph, lambda: graph.memory.edit("e", replace=("Approved", "Refused")), "append-only"
    )
    assert_refused(graph, lambda: graph.memory.rm("e"), "cannot be deleted")
    assert graph.memory.edit("e", replace=("old", "a")).written


def test_a_refusal_shows_no_secret(graph):
    for command in (["mv", "core", TOKEN], ["cut", "core", "--section", TOKEN], ["rm", TOKEN]):
        done = otto(*command, "--dir", graph)
        assert (done.returncode, TOKEN.lower() in done.stderr.lower()) == (2, False)
