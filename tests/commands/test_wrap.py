"""`otto wrap`."""

import json

from support import Folder, otto


def test_wrap_logs_first_whatever_else_is_wrong(graph):
    graph.add("a.md", "[[gone]]").add("b.md")
    command = ("wrap", "--gist", "Done", "--credit", "a", "--credit", "nobody", "--misled", "b")
    first, _ = (otto(*command, "--dir", graph, env={"OTTO_AGENT": "me"}) for _ in range(2))
    assert (first.returncode, "--credit was not recorded" in first.stderr) == (1, True)
    (episode,) = (graph / "episodes").iterdir()
    assert episode.read_text().count("\nDone\n") == 1
    records = [
        json.loads(line) | {"ts": ""} for line in graph.read("access-log.jsonl").splitlines()
    ]
    signed = {"ts": "", "via": "wrap", "agent": "me"}
    assert records == [
        {"node": "a", "credit": True, **signed},
        {"node": "b", "misled": True, **signed},
    ]


def test_wrap_asks_for_no_episode_and_takes_several_credits(graph):
    graph.add("a.md").add("b.md")
    assert otto("wrap", "--credit", "a", "b", cwd=graph).stderr == ""
    assert graph.read("access-log.jsonl").count('"credit": true') == 2


def test_wrap_leaves_the_index_of_each_lobe_current(graph):
    Folder(graph / "lobe").with_core()
    assert graph.memory.wrap(gist="Done.").written[1:] == ["lobe/GRAPH.md", "lobe/_TRIPWIRES.md"]
    assert graph.findings(check=True) == []
