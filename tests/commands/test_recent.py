"""`otto recent`."""

import os
import time

from support import day, otto


def test_recent(graph):
    graph.add(f"episodes/{day(2)}.md", name="a").add(f"episodes/{day(9)}.md", name="b")
    graph.add("state/s.md", updated=day(1)).add("old.md")
    os.utime(graph / "old.md", (0, time.time() - 30 * 86400))
    assert [node.name for node in graph.memory.recent().nodes] == ["core", "s", "a"]
    assert len(graph.memory.recent(days=31).nodes) == 5
    assert f"{day(1)}  state/s.md" in otto("recent", "--dir", graph).stdout
