"""`mv`, `rm`, `cut` and `review`, and the links that they update."""

import pytest

from support import assert_refused, day, note, timestamp


def test_mv_rewrites_links_in_living_nodes_and_not_in_episodes(graph):
    links = "[[old]] [[OLD#h|label]] `[[old]]` [[notes/old]] [m](notes/old.md#h) [[older]]"
    graph.add("notes/old.md", "[[old]] [[./near]] ![p](p.png)", aliases="[older]")
    graph.add("notes/near.md", name="n").write("notes/p.png", b"").add(
        "a.md", links, see='"[[old]]"'
    )
    record = graph.add("episodes/e.md", links.replace("(notes", "(../notes")).read("episodes/e.md")
    graph.log_reads({"node": "old", "ts": timestamp()}).memory.mv("old", "new", tier="gotcha")
    new_links = "[[new]] [[new#h|label]] `[[old]]` [[new]] [m](gotchas/new.md#h) [[new]]"
    assert graph.read("a.md") == note("a", new_links, see='"[[new]]"')
    assert graph.read("gotchas/new.md") == note(
        "new",
        "[[new]] [[n]] ![p](../notes/p.png)",
        description="About old",
        aliases="[older, old, notes/old.md]",
    )
    assert graph.read("episodes/e.md") == record
    assert graph.findings(check=True) == [("trigger-missing", "gotchas/new.md", 1)]
    assert graph.memory.librarian().hot == ["new"]


def test_mv_back_by_case_and_across_tiers(graph):
    graph.add("a.md", tier="gotcha", trigger="none")
    for name in ("b", "a", "A"):
        graph.memory.mv("a", name)
    assert graph.memory.mv("A", "A").written == []
    graph.memory.mv("A", tier="state")
    graph.memory.mv("core", "heart")
    node = graph.load().node("b")
    assert (node.name, node.path, node.tier) == ("A", "state/a.md", "state")
    assert graph.findings() == []


def test_rm(graph):
    graph.add("a.md", aliases="[z]").add("b.md").add("live.md", "[[a]] [[b]]")
    graph.add("episodes/e.md", "[[z]]").add("c.md").add("lobe/_CORE.md").add(
        "lobe/episodes/e.md", "[[c]]"
    )
    result = graph.memory.rm("a")
    assert (sorted(result.written), result.removed) == (["a.md", "archive/a-deleted.md"], ["a.md"])
    assert "live.md" in result.notices[0]
    assert len(graph.memory.rm("c").written) == 2
    assert graph.findings() == []
    assert graph.memory.rm("b").written == ["b.md"]
    for name in ("core", "e"):
        assert_refused(graph, lambda name=name: graph.memory.rm(name), "cannot be deleted")
        assert_refused(
            graph, lambda name=name: graph.memory.mv(name, tier="unfiled"), "has to stay"
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_cut(graph, encoding):
    def saved(text):
        return text.replace("\n", "\r\n").encode(encoding)

    section = "## Old `way`\n\nÉtape  \n```\n## not a heading\n```\n### Detail\nMore\n\n"
    graph.write("a.md", saved("\ufeff" + note("a", f"# A\n{section}Next\n----\nStays")))
    graph.memory.cut("a", section="old way")
    pointer = "# A\n## Old `way`\n\nMoved to [[a-old-way]].\n\nNext\n----\nStays"
    assert graph.files()["a.md"] == saved("\ufeff" + note("a", pointer))
    assert graph.files()["archive/a-old-way.md"].endswith(saved("---\n\n" + section))
    assert graph.findings() == []
    assert graph.memory.cut("a", section="old way").written == []
    assert_refused(graph, lambda: graph.memory.cut("a", section="Nxt"), 'did you mean "Next"')
    assert_refused(
        graph.add("b.md", "# X\n# X"), lambda: graph.memory.cut("b", section="X"), "lines 5 and 6"
    )


def test_each_answer_takes_a_node_off_the_queue(graph, monkeypatch):
    for name in "abc":
        graph.add(f"gotchas/{name}.md", trigger=f"about to {name}")
    monkeypatch.setenv("OTTO_NOW", day(-100))
    assert len(graph.configure(signal="ledger").memory.librarian().due) == 3
    for name, answer in zip("abc", ("keep", "demote", "stand-down"), strict=True):
        graph.memory.review(name, answer)
    assert "Nothing is due" in graph.read("_REVIEW.md")
    assert graph.memory.librarian().due == []
    assert graph.read("_TRIPWIRES.md").count("- IF") == 1
    assert "former_trigger: about to c" in graph.read("gotchas/c.md")
    assert_refused(graph, lambda: graph.memory.review("core", "keep"), "only notes and gotchas")


def test_a_note_is_promoted_to_the_core_in_one_command_and_back(graph):
    assert graph.memory.new("note", "rules", description="Rules", body="Use uv.").written == [
        "notes/rules.md"
    ]
    assert_refused(
        graph, lambda: graph.memory.edit("rules", set={"tier": "core"}), "mv NODE --tier"
    )
    graph.memory.mv("rules", tier="core")
    assert "Use uv." in graph.memory.boot().text and graph.findings(check=True) == []
    graph.memory.mv("rules", tier="note")
    assert "Use uv." not in graph.memory.boot().text


def test_a_note_too_large_for_the_core_is_not_promoted(graph):
    graph.add("notes/long.md", "A line.\n" * 300)
    assert_refused(graph, lambda: graph.memory.mv("long", tier="core"), "core-cap")


def test_a_move_updates_markdown_links_in_both_directions(graph):
    graph.add("notes/pool.md", "See [the limits](limits.md).")
    graph.add("notes/limits.md", "They are set in [the pool](pool.md).")
    graph.memory.mv("pool", tier="archive")
    assert "[the limits](../notes/limits.md)" in graph.read("archive/pool.md")
    assert "[the pool](../archive/pool.md)" in graph.read("notes/limits.md")
