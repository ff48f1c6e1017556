"""What `view` writes, and where. interop/test_browser.py opens it."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from otto import OttoError
from otto.text.display import printable_line
from otto.viewer.spans import spans_of

import foreign
from support import TOKEN, otto, random_text


def data_in(page):
    return json.loads(re.search(r'/json">([^<]*)</script>', Path(page.path).read_text("utf-8"))[1])


def test_the_page_is_private_and_outside_the_graph_and_holds_no_secret(graph):
    files = graph.add("notes/a.md", f"Key {TOKEN}").files()
    page = graph.memory.view()
    assert graph.files() == files and page.path.startswith(os.environ["OTTO_CACHE_DIR"])
    assert os.stat(page.path).st_mode & 0o777 == 0o600
    assert TOKEN not in Path(page.path).read_text("utf-8")
    assert otto("view", cwd=graph).stdout == f"wrote a page of 2 nodes; open {page.url}\n"


def test_only_an_earlier_page_is_replaced(graph, tmp_path):
    graph.memory.view(output=tmp_path / "page.html")
    (tmp_path / "page.html").chmod(0o644)
    assert graph.memory.view(output=tmp_path / "page.html").notices == []
    assert (tmp_path / "page.html").stat().st_mode & 0o777 == 0o600
    (tmp_path / "mine.html").write_text("Mine")
    for taken in (tmp_path / "mine.html", tmp_path):
        with pytest.raises(OttoError, match="is not a page of Otto's"):
            graph.memory.view(output=taken)
    assert (tmp_path / "mine.html").read_text() == "Mine"
    assert "keep it out of git" in graph.memory.view(output=graph / "page.html").notices[0]


@pytest.mark.parametrize(
    "make", [foreign.claude_code, foreign.openclaw, foreign.fractal, foreign.vault]
)
def test_any_layout_has_a_page(tmp_path, make):
    folder = make(tmp_path / "theirs")
    files, data, status = folder.files(), data_in(folder.memory.view()), folder.memory.status()
    assert (len(data["nodes"]), data["layout"]) == (status.nodes, status.layout)
    assert data["boot"] == [file._asdict() for file in status.files] and folder.files() == files


@pytest.mark.parametrize("output", ["-", "folder/", "memory/page.md"])
def test_an_output_that_is_no_place_for_a_page_is_refused(graph, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OttoError, match=r"names no file|would become a node"):
        graph.memory.view(output=output)
    assert os.listdir() == ["memory"] and list(graph.files()) == ["_CORE.md"]


def test_a_link_stays_in_its_lobe_if_it_can_and_else_crosses(graph):
    graph.add("a.md").add("b.md", "[[c]] [x](lobe/a.md)").add("lobe/a.md").add("lobe/c.md")
    nodes = data_in(graph.add("lobe/_CORE.md", "[[a]] [[b]]").memory.view())["nodes"]
    links = {
        node["path"]: [nodes[to]["path"] for to in node["links"]] for node in nodes if node["links"]
    }
    assert links == {"b.md": ["lobe/c.md", "lobe/a.md"], "lobe/_CORE.md": ["lobe/a.md", "b.md"]}


def test_names_that_are_not_utf8_stay_apart(graph):
    graph.write("\udcd6.md", "One").write("\udcb9.md", "Two")
    assert len({node["path"] for node in data_in(graph.memory.view())["nodes"]}) == 3


@pytest.mark.parametrize(
    ("second", "is_joined"), [("goes on", True), ("user: no", False), ("- a", False)]
)
def test_only_a_wrapped_line_is_joined(graph, second, is_joined):
    assert (("wrap", "\n", "") in spans(graph, f"{'word ' * 16}end\n{second}")) == is_joined


def spans(graph, text):
    loaded = graph.write("a.md", text).load()
    return [span for span in spans_of(loaded, "a.md") if span.text]


def test_spans_mark_headings_code_and_links(graph):
    assert spans(
        graph, "# On [[core|it]] now\n`[[x]]` [[y]] [c](_CORE.md)\u202e\n\n```\nz\n```"
    ) == [
        ("heading", "# On ", ""),
        ("link", "[[core|it]]", "_CORE.md"),
        ("heading", " now", ""),
        ("text", "\n", ""),
        ("code", "`[[x]]`", ""),
        ("text", " ", ""),
        ("dead", "[[y]]", ""),
        ("text", " [c](", ""),
        ("link", "_CORE.md", "_CORE.md"),
        ("text", ")\\u202e\n\n", ""),
        ("block", "```\nz\n```", ""),
    ]


def test_spans_lose_no_text(graph):
    rng = random.Random(0)
    for text in (random_text(rng, 60) for _ in range(200)):
        shown = "".join(span.text for span in spans(graph, text))
        assert shown == "\n".join(map(printable_line, text.split("\n")))
