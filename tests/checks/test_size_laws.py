"""The caps on boot and on the tripwires."""

from support import day


def test_boot_cap(graph):
    for number in range(20):
        graph.add(f"state/s{number}.md", "x" * 20000, updated=day())
    assert graph.findings() == [("boot-cap", "_CORE.md", 1)]


def test_boot_cap_is_the_size_of_the_payload(graph):
    size = graph.add("state/api/db.md", updated=day()).memory.boot().bytes
    assert graph.configure(bootByteCap=size).findings() == []
    assert graph.configure(bootByteCap=size - 1).findings() == [("boot-cap", "_CORE.md", 1)]


def test_tripwire_cap(graph):
    graph.add("gotchas/a.md", trigger="word " * 500)
    assert graph.findings() == [("tripwire-cap", "_TRIPWIRES.md", 1)]
