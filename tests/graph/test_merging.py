"""Work in two clones or two branches merges without loss."""

import random
import re
import subprocess

import pytest

from agents import ClaudeCode, install
from support import Folder, commit, git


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


@pytest.fixture
def project_graph(tmp_path):
    """The graph of a project that has no merge driver, as on GitHub."""
    graph = Folder(tmp_path / "memory")
    git(tmp_path, "init")
    graph.memory.init()
    (graph / ".gitattributes").unlink()
    for name in ("b", "f", "j", "n", "r", "v"):
        graph.memory.new("gotcha", name, description="A trap", trigger=f"about to {name}")
    commit(tmp_path)
    return graph


def conflicts_of(project, *command):
    """Run a git command that may stop at a conflict, and return the files that have one."""
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "core.editor=true", *command]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    files = git(project, "diff", "--name-only", "--diff-filter=U").split()
    assert bool(done.returncode) == bool(files), done.stdout + done.stderr
    return files


def assert_only_neighbours_conflict(table):
    """Both sides of each conflict have put lines in the same place."""
    sides = re.findall(r"(?ms)^<{7}.*?\n(.*?)^={7}\n(.*?)^>{7}", table)
    assert sides and all(ours and theirs for ours, theirs in sides)


def land(graph, branch, how):
    """Bring a branch into main, mending conflicts with `validate`. Returns how many there were."""
    project = graph.root.parent
    git(project, "switch", branch if how == "rebase" else "main")
    commands = {"merge": ["merge", "--no-ff", branch], "squash": ["merge", "--squash", branch]}
    files = conflicts_of(project, *commands.get(how, ["rebase", "main"]))
    count = 0
    while files:
        count += 1
        assert files == ["memory/_TRIPWIRES.md"]
        assert_only_neighbours_conflict(graph.read("_TRIPWIRES.md"))
        assert graph.memory.validate().notices == []
        git(project, "add", "-A")
        files = conflicts_of(project, "rebase", "--continue") if how == "rebase" else []
    if how == "rebase":
        git(project, "switch", "main")
        git(project, "merge", "--ff-only", branch)
    commit(project)
    return count


def play_session(graph, rng, number):
    """Do some of what a session may. Returns the words that only this session has written."""
    words = {kind: f"{kind}{number}x" for kind in ("gist", "state")}
    for kind in rng.sample(["gotcha", "note"], rng.randint(0, 2)):
        words[kind] = f"{kind}{number}x"
        trigger = {"trigger": f"about to do {number}"} if kind == "gotcha" else {}
        name = f"{rng.choice('acegikmoqsuw')}-{kind}-{number}"
        graph.memory.new(kind, name, description="New", body=words[kind], **trigger)
    graph.memory.read(rng.choice("bfj"))
    wrapped = graph.memory.wrap(gist=words["gist"], state=words["state"], credit="b")
    assert wrapped.ok
    for name in wrapped.finished:
        graph.memory.mv(name, tier="archive")
    commit(graph.root.parent)
    return words.values()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_five_branches_with_twenty_sessions_land_in_any_order(project_graph, tmp_path, seed):
    graph, rng = project_graph, random.Random(seed)
    sessions = [f"topic/{number % 5}" for number in range(20)]
    sessions.sort(key=lambda branch: int(branch[-1]) + rng.uniform(0, 2.5))  # they overlap
    words, started, ready = [], set(), []
    for number, branch in enumerate(sessions):
        git(tmp_path, "switch", *([branch] if branch in started else ["-c", branch, "main"]))
        started.add(branch)
        words += play_session(graph, rng, number)
        if branch not in sessions[number + 1 :]:
            ready.append(branch)
        while ready and (number == 19 or rng.random() < 0.4):
            landing = ready.pop(rng.randrange(len(ready)))
            land(graph, landing, rng.choice(["merge", "rebase", "squash"]))
            assert graph.findings(check=True, strict=True, base="main@{1}") == []
    git(tmp_path, "clone", ".", "clone")
    clone = Folder(tmp_path / "clone/memory")
    assert clone.findings(check=True, strict=True) == []
    stored = b"".join(clone.nodes().values()).decode()
    assert [word for word in words if word not in stored or not clone.memory.search(word)] == []
    assert "state" not in re.findall(r"([a-z]+)\d+x", clone.memory.boot().text)


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
@pytest.mark.parametrize(("names", "conflicts"), [(("c", "k"), 0), (("c", "d"), 1)])
def test_two_pull_requests_conflict_only_in_neighbouring_tripwires(
    project_graph, tmp_path, how, names, conflicts
):
    for name in names:
        git(tmp_path, "switch", "-c", name, "main")
        project_graph.memory.new("gotcha", name, description="New", trigger=f"about to {name}")
        project_graph.memory.wrap(gist=f"Found {name}.", state=f"Fixing {name}.", credit="b")
        commit(tmp_path)
    assert sum(land(project_graph, name, how) for name in names) == conflicts
    assert project_graph.findings(check=True, strict=True) == []


def test_a_pull_request_with_one_gotcha_has_only_what_a_reviewer_wants(project_graph, tmp_path):
    install(tmp_path, "claude-code")
    commit(tmp_path)
    git(tmp_path, "switch", "-c", "fix")
    agent = ClaudeCode(tmp_path)
    agent.start()
    agent.read("memory/gotchas/b.md")
    project_graph.memory.new("gotcha", "c", description="New", trigger="about to c")
    project_graph.memory.wrap(gist="Found a trap.", credit="b")
    agent.end()
    commit(tmp_path)
    paths = git(tmp_path, "diff", "--name-only", "main").split()
    assert [re.sub(r"\d.*", "DAY", path) for path in paths] == [
        "memory/_TRIPWIRES.md",
        "memory/episodes/DAY",
        "memory/gotchas/c.md",
    ]
    assert agent.session not in git(tmp_path, "diff", "main")


def test_a_copy_with_no_repository_passes_without_the_ignored_index(graph):
    graph.add("gotchas/a.md", trigger="about to a").memory.init()
    (graph / "GRAPH.md").unlink()
    assert graph.findings(check=True) == []
    (graph / "_TRIPWIRES.md").unlink()
    assert graph.findings(check=True) == [("outdated-index", "_TRIPWIRES.md", 1)]


def test_a_tracked_index_is_still_checked_and_init_says_how_to_untrack_it(graph):
    graph.memory.validate()
    commit(graph)
    (notice,) = graph.memory.init().notices
    assert graph.add("a.md").findings(check=True) == [("outdated-index", "GRAPH.md", 1)]
    git(graph, *re.search(r"`git (rm .*?)`", notice)[1].split())
    assert graph.findings(check=True) == [] and graph.memory.init().notices == []
