"""`otto handoff`."""

from support import day


def test_handoff(graph):
    graph.add("state/now.md", "# Now\nShipping", updated=day()).add("a.md").write(
        "_REVIEW.md", "- [[a]] is due"
    )
    graph.add(f"episodes/{day(1)}.md", "Fixed it", name="new").add(
        f"episodes/{day(40)}.md", "[[a]]", name="old"
    )
    result = graph.memory.handoff()
    assert result.text == (
        f"# Handoff, {day()}\n\n## State\n\nFrom [[now]] (state/now.md, {day()}):\n\n"
        "> # Now\n> Shipping\n\n"
        f"## Recent episodes\n\nFrom [[new]] (episodes/{day(1)}.md, {day(1)}):\n\n> Fixed it\n\n"
        "## Awaiting review\n\n- [[a]] is due\n"
    )
    assert graph.read(result.written[0]).endswith(result.text)
    assert (graph.memory.handoff().written, graph.findings(check=True)) == ([], [])
    assert graph.memory.handoff("a").sources == ["a.md", "state/now.md", f"episodes/{day(40)}.md"]
