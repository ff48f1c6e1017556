"""`validate --fix` on frontmatter."""

from support import note


def test_fix(graph):
    graph.write("bare.md", "# The [[core|title]]\r\nText").write(
        "notes/lines.md", "One that\nwraps. Two."
    )
    graph.write("half.md", "---\ntags: [x] # kept\n---\n").add(
        "loose.md", description="PR #12: a # note"
    )
    graph.write("x/twin.md", "X").write("y/twin.md", "Y").add("y/user.md", "[[twin]] [[gone]]")
    graph.write("state/s.md", "Now").write("open.md", "---\nname: open\n").add("lobe/_CORE.md")
    graph.write("lobe/a.md", "A").write("typo.md", "---\nname:typo\ndescription: D\n---\n")
    assert [(law, path) for law, path, _ in graph.findings(fix=True)] == [
        ("frontmatter", "open.md"),
        ("state-undated", "state/s.md"),
        *[("frontmatter", "typo.md")] * 2,
        ("dangling-link", "y/user.md"),
    ]
    assert (
        graph.read("bare.md")
        == "---\r\nname: bare\r\ndescription: The title\r\n---\r\n# The [[core|title]]\r\nText"
    )
    assert "description: One that wraps.\n" in graph.read("notes/lines.md")
    assert graph.read("half.md") == "---\ntags: [x] # kept\nname: half\ndescription: half\n---\n"
    assert graph.read("loose.md") == note("loose", description='"PR #12: a" # note')
    loaded = graph.load()
    assert [node.path for node in loaded.links.edges(loaded.node("user"))] == ["y/twin.md"]
    assert graph.memory.validate(fix=True).written == []


def test_fix_adds_no_frontmatter_above_a_misplaced_block(graph):
    graph.write("a.md", "<!-- lint: off -->\n" + note("real"))
    assert graph.findings(fix=True) == [("frontmatter", "a.md", 1)]
