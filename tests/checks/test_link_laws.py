"""Links: which resolve, in Dendron and Obsidian too, and what is suggested for a dead one."""

import pytest

from otto import Memory

from support import Folder

DENDRON = "---\nid: k3x9\ntitle: Root\ndesc: ''\nupdated: 1630389506780\n---\n"


def dead_links(folder, layout="notes"):
    findings = Memory(folder, layout=layout).validate().findings
    return [finding for finding in findings if finding.law == "dangling-link"]


def dead_names(folder):
    return [finding.message.split('"')[1] for finding in dead_links(folder)]


@pytest.fixture
def vault(tmp_path):
    return Folder(tmp_path / "vault").write("topic.tides.md", "# Intro").write("docs.md", "Docs.")


@pytest.mark.parametrize("frontmatter", ["", DENDRON])
@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("[[guide|dendron://main/topic.tides]]", []),
        ("![[dendron://main/topic.tides#intro:#*]]", []),
        ("[[above|#intro]] [[tides|topic.tides]] ![[topic.*]]", []),
        ("[[a|dendron://main/topic.tides]] [[docs|dendron://main/topic.gone#top]]", ["topic.gone"]),
        ("[[a|dendron://main/topic.tides]] [[b|dendron://elsewhere/topic.gone]]", []),
        ("![[topic.gone#start:#*]]", ["topic.gone"]),
    ],
)
def test_dendrons_links(vault, frontmatter, text, dead):
    assert dead_names(vault.write("root.md", frontmatter + text)) == dead


def test_in_dendron_a_label_is_never_the_target(vault, graph):
    vault.write("root.md", DENDRON + "[[docs|topic.tides]] [[docs|topic.gone]] [[old|topic.lost]]")
    assert dead_names(vault) == ["topic.gone", "topic.lost"]
    graph.memory.import_(vault)
    imported = graph.memory.read("root").text
    assert "[[topic.tides|docs]] [[docs|topic.gone]] [[topic.lost|old]]" in imported


def test_an_id_and_a_date_do_not_make_a_note_dendrons(vault, graph):
    vault.write("root.md", "---\nid: 202401011200\nupdated: 20240105\n---\n[[docs|the manual]]")
    graph.memory.import_(vault)
    assert dead_names(vault) == [] and "[[docs|the manual]]" in graph.memory.read("root").text


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("%% [[x]] %% and %%\n\n[[y]] [z](z.md)\n%% [[w]]", ["w"]),
        ("$$ [[a, b]] $$ and $$\n[[c]]\n$$ and $M = [[d]]$", []),
        ("It was $5 at [[x]], and $6 at [[y]], or 100%% more at [[z]]", ["x", "y", "z"]),
        ("Cafe: $$\n\n[[x]]\n\nInn: $$", ["x"]),
        ("Set $HOME as in [[x]], then $PATH", ["x"]),
        ("`%%` starts [[x]] and `%%` ends it", ["x"]),
    ],
)
def test_comments_and_maths_in_a_vault_hold_no_links(vault, text, dead):
    assert dead_names(vault.write("root.md", text)) == dead


@pytest.mark.parametrize(
    ("link", "files", "suggested"),
    [
        ("flat-fare-table", ["feedback_flat_fare_table"], "feedback_flat_fare_table"),
        ("flat-fare", ["feedback_flat_fare", "project_flat_fare"], None),
        ("fares", ["feedback_fares"], None),
        ("notes/old/target", ["notes/new/target"], "target"),
        ("notes/old/target", ["a/target", "b/target"], None),
        ("deplyo", ["deploy"], "deploy"),
        ("gti", ["git"], "git"),
        ("Plan B", ["Plan A"], None),
        ("Part II", ["Part III"], None),
        ("Unpublished", ["Published"], None),
        ("guide.end", ["guide.one.end", "guide.two.end"], None),
        ("Emergence", ["Evergreen"], None),
        ("2026-03-04", ["2026-03-05"], None),
        ("harbour.ref.tides", ["harbour.ref.zen", "harbour.ref"], None),
        ("harbour.ref.tide", ["harbour.ref.tides"], "harbour.ref.tides"),
    ],
)
def test_a_dead_link_suggests_only_a_file_that_plainly_is_it(tmp_path, link, files, suggested):
    folder = Folder(tmp_path).write("root.md", f"[[{link}]]")
    for file in files:
        folder.write(f"{file}.md", "Text.")
    cure = f"did you mean [[{suggested}]]?" if suggested else "create it, or drop the link"
    assert [finding.cure for finding in dead_links(folder)] == [cure]


def test_in_a_graph_the_suggestion_is_the_nodes_name(graph):
    graph.add("notes/new/target.md", name="the-target").add("a.md", "[[notes/old/target]]")
    assert [finding.cure for finding in dead_links(graph, None)] == ["did you mean [[the-target]]?"]


@pytest.mark.parametrize(
    "link",
    [
        "Pool Exhausted",
        "pool_exhausted#Cure",
        "pool-exhausted^b1",
        "staging-hang",
        "pool",
        "pool.md",
        "gotchas/db/pool",
        "db/pool.md",
        "../gotchas/db/pool",
        "notes/old-place",
        "old-place",
        "CAFE\u0301",
        "C# tips",
        "#Own heading",
        "plan.png",
        "img/plan.png",
        "README",
        "GRAPH.md",
    ],
)
def test_links_that_resolve(graph, link):
    aliases = "[staging-hang, notes/old-place.md]"
    graph.add("gotchas/db/pool.md", name="pool-exhausted", aliases=aliases, trigger="none")
    graph.add("x.md", name="café").add("y.md", name="C# tips")
    graph.write("img/plan.png", b"\x89PNG").write("README.md", "Hello")
    assert graph.add("notes/a.md", f"[[{link}]]").findings() == []


@pytest.mark.parametrize("link", ["no_such", "no such", "nope#part", "v1.2", "wrong/a", "b.png"])
def test_links_that_dangle(graph, link):
    assert graph.add("a.md", f"Intro.\r\n[[{link}]]").findings() == [("dangling-link", "a.md", 6)]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("typo", ["deplyo-steps", "edploy-steps", "deploy-step"])
def test_a_dangling_link_suggests_the_nearest_name(graph, typo, others):
    for number in range(others):
        graph.add(f"{'adez'[number % 4]}-note-{number}.md")
    graph.add("deploy-steps.md").add("a.md", f"[[{typo}]] [[qqqq]]")
    cures = [finding.cure for finding in graph.memory.validate().findings]
    assert cures == ["did you mean [[deploy-steps]]?", "create it, or drop the link"]


def test_a_dangling_link_is_a_warning_in_the_archive_or_when_allowed(graph):
    graph.add("a.md", "[[x]]").add("archive/b.md", "[[x]]")
    assert [one.level for one in graph.memory.validate().findings] == ["error", "warning"]
    assert graph.configure(allowForwardLinks=True).memory.validate().ok
    assert not graph.memory.validate(strict=True).ok


def test_a_name_beats_a_stem_and_the_nearest_stem_wins(graph):
    graph.add("one/setup.md", name="first").add("two/setup.md", name="second")
    graph.add("one/deep/near.md", "[[setup]]").add("far.md", "[[setup]]")
    assert graph.findings() == [("ambiguous-link", "far.md", 5)]
    assert graph.add("other.md", name="setup").findings() == []


def test_external_link_dirs(graph, tmp_path):
    Folder(tmp_path / "team").add("shared-rule.md")
    graph.add("a.md", "[[shared-rule]]").configure(externalLinkDirs=["../team", "../gone"])
    (finding,) = graph.memory.validate().findings
    assert (finding.law, finding.level, "../gone" in finding.message) == ("config", "warning", True)


def test_many_files_of_one_stem(graph):
    for number in range(300):
        graph.add(f"t{number}/index.md", f"[[t{number // 2}/index]] [[index]]", name=f"n{number}")
    graph.add("t7/deep/a.md", "[[index]]")
    assert graph.memory.read("a").links == ["n7"]
    loaded = graph.load()
    assert [node.name for node in loaded.links.edges(loaded.node("n40"))] == ["n20"]
    assert graph.findings() == []
