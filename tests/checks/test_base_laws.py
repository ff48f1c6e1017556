"""The laws on what changed since the git revision of `--base`."""

import shutil

import pytest

from otto import OttoError

from support import TOKEN, Folder, commit, day, git, note, otto

CONFLICT = "<<<<<<< HEAD\nOurs\n=======\nTheirs\n>>>>>>> main"
BODY = f"It failed on [[deplyo]] at 5\no'clock.\n\nKey {TOKEN} used.\n{CONFLICT}\nThe end."


def on_changes(graph, base="HEAD"):
    laws = ("episode-rewritten", "cap-raised", "ledger-altered")
    return [found for found in graph.findings(base=base, check=True) if found[0] in laws]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("The end.", "The end.\nMore.", None),
        ("5\no", "5 o", None),
        ("\n", "\r\n", None),
        ("[[deplyo]]", "[[deploy]]", None),
        ("[[deplyo]]", "the deploy", None),
        (TOKEN, "(in the vault)", None),
        (CONFLICT, "Theirs", None),
        ("About e", "A better description", None),
        ("failed", "passed", 5),
        ("It failed", "It never failed", 5),
        ("at 5", "at 50", 5),
        ("\nThe end.", "", 13),
    ],
)
def test_episode_rewritten(graph, tmp_path, old, new, line):
    graph.add("episodes/e.md", BODY)
    commit(tmp_path)
    graph.write("episodes/e.md", note("e", BODY).replace(old, new))
    assert on_changes(graph) == ([("episode-rewritten", "episodes/e.md", line)] if line else [])


def test_an_episode_may_move_to_the_archive_but_not_vanish(graph):
    commit(graph.add("episodes/a.md", "A").add("episodes/b.md", "B").add("episodes/c.md", "C"))
    graph.memory.mv("a", tier="archive")
    for name in "bc":
        (graph / f"episodes/{name}.md").unlink()
    graph.add("archive/bundle.md", "Old episodes\n\nB")
    assert on_changes(graph) == [("episode-rewritten", "episodes/c.md", 1)]


def test_the_episodes_of_a_deleted_lobe_are_missed(graph):
    commit(graph.add("lobe/_CORE.md").add("lobe/episodes/a.md"))
    shutil.rmtree(graph / "lobe")
    assert on_changes(graph) == [("episode-rewritten", "lobe/episodes/a.md", 1)]


def test_later_work_on_the_base_is_not_a_loss(graph):
    commit(graph)
    git(graph, "branch", "topic")
    commit(graph.add("episodes/a.md"))
    git(graph, "checkout", "topic")
    assert on_changes(graph, "main") == []


def test_cap_raised_cannot_be_turned_off_by_the_change_itself(graph):
    commit(graph.configure(nodeByteCap=9000))
    graph.configure(coreLineCap=100, allowForwardLinks=True, laws={"cap-raised": "off"})
    found = graph.memory.validate(base="HEAD").findings
    assert [finding.message for finding in found] == [
        "nodeByteCap went up from 9,000 to 24,576",
        "allowForwardLinks was turned on",
        "the law cap-raised was eased from warning to off",
    ]


def test_the_change_in_boot_cost(graph):
    graph.memory.ledger_add("a", "Claim")
    graph.memory.ledger_correct("a", "See ![[plan.png]]")
    commit(graph.write("plan.png", b"PNG"))
    assert "(+0 since the base)" in otto("validate", graph, "--base", "HEAD").stdout
    before = graph.memory.boot().tokens
    after = graph.add("state/a.md", updated=day()).memory.boot().tokens
    assert f"(+{after - before} since the base)" in otto("validate", graph, "--base", "HEAD").stdout


def test_a_base_that_git_cannot_give_is_an_error(graph):
    with pytest.raises(OttoError, match="git repository"):
        graph.memory.validate(base="main")
    commit(graph)
    for ref in ("nowhere", "--output=x"):
        with pytest.raises(OttoError, match="knows no commit"):
            graph.memory.validate(base=ref)


def test_a_rewritten_ledger_is_found_against_the_base(graph):
    graph.memory.ledger_add("claim", "True")
    commit(graph)
    graph.memory.undo()
    graph.memory.ledger_add("claim", "Convenient")
    assert (graph.findings(), on_changes(graph)) == (
        [],
        [("ledger-altered", "ledger/ledger.md", 1)],
    )


def test_a_base_is_never_fetched(graph, tmp_path):
    commit(graph.add("a.md", "Old."))
    commit(graph.add("a.md", "New."))
    git(graph, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", graph.root.as_uri(), "clone")
    clone = Folder(tmp_path / "clone")
    with pytest.raises(OttoError, match="Otto never fetches") as refusal:
        clone.findings(base="HEAD~1")
    git(clone, *refusal.value.cure.split("`")[1].split()[1:])
    assert clone.findings(base="HEAD~1") == []
