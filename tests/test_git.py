"""Pull requests, and one graph in two clones."""

import re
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


def test_a_chain_made_anew_is_found_against_the_base(graph):
    graph.memory.ledger_add("claim", "True")
    commit(graph)
    graph.memory.undo()
    graph.memory.ledger_add("claim", "Convenient")
    assert (graph.findings(), on_changes(graph)) == (
        [],
        [("ledger-altered", "ledger/ledger.md", 1)],
    )


@pytest.fixture
def clones(tmp_path):
    origin = Folder(tmp_path / "origin")
    origin.memory.init()
    origin.memory.ledger_add("shared", "Both have this.")
    commit(origin)
    git(tmp_path, "clone", "--bare", "origin", "bare")
    for name in ("one", "two"):
        git(tmp_path, "clone", "bare", name)
    return Folder(tmp_path / "one"), Folder(tmp_path / "two")


def merge(first, second):
    commit(first)
    commit(second)
    git(first, "push")
    git(second, "pull", "--no-rebase", "--no-edit")


def test_two_clones_work_on_one_day_and_merge(clones):
    for clone, name in zip(clones, ("one", "two"), strict=True):
        clone.memory.log(f"Logged in {name}")
        clone.memory.new("gotcha", name, description="A trap", trigger=f"about to {name}")
        assert clone.memory.wrap(gist=f"Wrapped in {name}", credit=name).ok
    written = {**clones[0].nodes(), **clones[1].nodes()}
    merge(*clones)
    assert clones[1].nodes() == written
    assert clones[1].findings(check=True, base="origin/main") == []
    assert sorted(clones[1].memory.librarian().hot) == ["one", "two"]


def test_two_histories_of_a_ledger_never_merge_in_silence(clones):
    first, second = clones
    first.memory.ledger_add("first", "From one")
    second.memory.ledger_add("second", "From two")
    with pytest.raises(AssertionError, match="CONFLICT"):
        merge(first, second)
    path = "ledger/ledger.md"
    for text in (second.read(path), re.sub(r"(?m)^[<=>]{7}.*\n", "", second.read(path))):
        found = second.write(path, text).memory.validate().findings
        assert any("two histories diverge" in finding.message for finding in found)
    git(second, "checkout", "--theirs", "ledger")
    second.memory.ledger_add("second", "From two")
    assert second.findings(base="origin/main") == []


@pytest.fixture
def repository(tmp_path):
    """A graph with a note `a`, committed on main."""
    folder = Folder(tmp_path / "repository")
    folder.memory.init()
    folder.add("notes/a.md").memory.validate()
    commit(folder)
    return folder


def test_undo_on_another_branch_is_refused_and_uses_nothing_up(repository):
    repository.memory.new("unfiled", "keep", description="Kept")
    commit(repository)
    before = repository.nodes()
    git(repository, "checkout", "-b", "f")
    repository.memory.edit("a", append="More.")
    commit(repository)
    git(repository, "checkout", "main")
    for _ in range(2):
        with pytest.raises(OttoError, match="nothing was undone; go back to f,"):
            repository.memory.undo()
    git(repository, "checkout", "f")
    assert repository.memory.undo().written == ["notes/a.md"]
    assert repository.nodes() == before


@pytest.mark.parametrize("write", [lambda m: m.mv("z", "y"), lambda m: m.rm("z")], ids=["mv", "rm"])
def test_undo_brings_no_node_from_another_branch(repository, write):
    before = repository.nodes()
    git(repository, "checkout", "-b", "f")
    repository.memory.new("unfiled", "z", description="Only on f")
    write(repository.memory)
    commit(repository)
    git(repository, "checkout", "main")
    with pytest.raises(OttoError, match="nothing was undone"):
        repository.memory.undo()
    assert repository.nodes() == before


def test_undo_follows_a_write_that_is_carried_to_a_new_branch(repository):
    repository.memory.edit("a", append="More.")
    git(repository, "checkout", "-b", "f")
    assert repository.memory.undo().written == ["notes/a.md"]


@pytest.mark.parametrize("logged_before", [False, True])
def test_two_branches_of_one_clone_log_on_one_day_and_merge(repository, logged_before):
    if logged_before:
        repository.memory.log("Before the branch.")
        commit(repository)
    git(repository, "branch", "f")
    for branch in ("f", "main"):
        git(repository, "checkout", branch)
        repository.memory.wrap(gist=f"Worked on {branch}.")
        repository.memory.handoff()
        commit(repository)
    git(repository, "merge", "--no-edit", "f")
    episodes = "".join(file.read_text() for file in (repository / "episodes").iterdir())
    assert "Worked on f." in episodes and "Worked on main." in episodes
    assert repository.findings() == []


def test_a_write_on_a_deleted_branch_can_be_skipped(graph):
    commit(graph.add("keep.md"))
    graph.memory.rm("keep")
    commit(graph)
    git(graph, "checkout", "-b", "side")
    graph.memory.log("On the side.")
    commit(graph)
    git(graph, "checkout", "main")
    git(graph, "branch", "-D", "side")
    with pytest.raises(OttoError, match="`otto undo --skip`"):
        graph.memory.undo()
    before = graph.nodes()
    graph.memory.undo(skip=True, dry_run=True)
    assert len(graph.memory.undo(list=True).writes) == 2
    assert (graph.memory.undo(skip=True).written, graph.nodes()) == ([], before)
    assert graph.memory.undo().written == ["keep.md"]
    with pytest.raises(OttoError, match="no write to undo"):
        graph.memory.undo(skip=True)


def test_a_damaged_write_can_be_skipped(graph):
    graph.memory.new("note", "a", description="A")
    graph.memory.new("note", "b", description="B")
    graph.write(".otto/journal/000002.json", "{").memory.undo(skip=True)
    assert graph.memory.undo().removed == ["notes/a.md"]


def test_in_a_clone_a_note_with_no_date_has_that_of_its_last_commit(graph, tmp_path, monkeypatch):
    for ago, name in ((40, "old"), (30, "edited"), (3, "図 new")):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day(ago)}T12:00:00")
        graph.add(f"notes/{name}.md", "Tides.")
        commit(tmp_path)
    git(tmp_path, "clone", ".", "clone")
    clone = Folder(tmp_path / "clone/memory").add("notes/edited.md", "Tides turn.")
    for _ in ("from git", "from the cache"):
        recent = [(node.name, node.date) for node in clone.memory.recent().nodes]
        assert recent == [("edited", day()), ("図 new", day(3))]
    hits = clone.memory.search("tides", since=day(7)).hits
    assert sorted(hit.name for hit in hits) == ["edited", "図 new"]
    git(tmp_path, "clone", "--depth=1", tmp_path.as_uri(), "shallow")
    shallow = Folder(tmp_path / "shallow/memory").memory
    for result in (shallow.recent(), shallow.search("tides", since=day(7))):
        assert "this clone is shallow" in result.notices[0]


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
