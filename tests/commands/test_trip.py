"""`otto trip`."""

from support import otto


def test_the_command_exits_1_when_a_tripwire_fires(graph):
    graph.add("gotchas/pool.md", trigger="none", match='"*upgrade*"').add("a.md", match='"*"')
    loud, quiet, empty = (
        otto("trip", action, "--dir", graph) for action in ("make upgrade", "ls", "")
    )
    assert (loud.returncode, loud.stdout) == (
        1,
        "read [[pool]] first (gotchas/pool.md): About pool\n",
    )
    assert (quiet.returncode, quiet.stdout, empty.returncode) == (0, "", 2)
