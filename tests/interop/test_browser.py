"""The page, in a real browser."""

import pytest

from otto import Memory

import foreign
from browser import Browser, find_chromium
from support import PROJECT, moment

MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!--$data"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not find_chromium():
        pytest.skip("needs Chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    """Whatever a test does, the page raises nothing and asks for nothing but itself."""
    yield chromium
    assert chromium.heard("Runtime.exceptionThrown") == chromium.heard("Log.entryAdded") == []
    assert len(chromium.heard("Network.requestWillBeSent")) == 1


def found(page):
    return page.texts("#found .row > :first-child")


def opened(page):
    return page.texts("#reader h2")[0]


def test_the_keyboard_filters_opens_a_node_and_follows_a_link(page):
    page.open(Memory(PROJECT / "example").view().url)
    assert opened(page) == "core" and len(found(page)) == 7
    page.press("/", *"TIDE")
    assert found(page)[:2] == ["tide-feed-in-utc", "tide-tables"]
    page.press(*" ramp")
    assert (found(page), page.texts("#count")) == (["tide-tables"], ["1 of 7 nodes"])
    page.press("ArrowDown", "Enter")
    assert opened(page) == "tide-tables"
    assert page.texts("#backlinks .row > :first-child") == ["core", "tide-feed-in-utc"]
    page.press("Tab", "Tab", "Enter")  # past the frontmatter, to the first link
    assert opened(page) == "fixed-timetable"
    page.value("history.back()")
    page.value("await new Promise(done => setTimeout(done, 200))")
    assert opened(page) == "tide-tables"
    page.press("Escape")
    assert page.texts("#found :focus > :first-child") == ["tide-tables"]


def test_the_mouse_picks_a_tier_a_link_and_a_node_on_the_map(page):
    page.open(Memory(PROJECT / "example").view().url)
    page.click(".body a")
    assert opened(page) == "now"
    page.click("#tiers .gotcha")
    assert found(page) == ["pool-exhausted", "tide-feed-in-utc"]
    box = page.value("canvas.getBoundingClientRect().toJSON()")
    x, y = page.value("byPath.get('gotchas/pool-exhausted.md').spot")
    page.click_at(box["x"] + x, box["y"] + y)
    assert opened(page) == "pool-exhausted"


def test_markup_stays_text_everywhere(page, graph):
    body = f"{MARKUP}\n\n# {MARKUP}\n\n`{MARKUP}` [x](javascript:ran=1) [[<b onclick=x>]]\n"
    fields = dict.fromkeys(("name", "description", "trigger"), f'"{MARKUP}"')
    graph.add("gotchas/<img src=x onerror=ran=1>.md", body, **fields)
    page.open(graph.memory.view().url)
    page.press("/", *"onerror", "Enter")
    assert found(page) == [opened(page)] == [page.texts("#reader > p")[0]] == [MARKUP]
    assert page.texts(".body") == [body + "\n"]
    assert page.texts("#rent .under") == [f"if {MARKUP}"]
    assert page.value("[window.ran, document.images.length, document.scripts.length]") == [
        None,
        0,
        2,
    ]


def test_the_cards_show_cost_silence_rent_and_findings(page, graph):
    graph.add("gotchas/old.md", "See [[absent]].", trigger="sailing").configure(signal="ledger")
    graph.log_reads({"node": "old", "ts": moment(200)})
    page.open(graph.memory.view().url)
    assert page.texts("#boot .row > :first-child") == ["_CORE.md", "_TRIPWIRES.md"]
    assert page.texts("#due .row > :first-child") == ["old"]
    assert page.texts("#rent .warning") == ["≈7, and due"]
    assert page.texts("#findings .row .error") == ["dangling-link"]
    page.click("#findings .row")
    assert (opened(page), page.texts(".dead")) == ("old", ["[[absent]]"])


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_theme_follows_the_system_until_it_is_switched(page, graph, scheme, is_dark):
    red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
    page.open(graph.memory.view().url, scheme=scheme)
    assert (page.value(red) < 128) == is_dark
    page.click("#theme")
    assert (page.value(red) < 128) != is_dark


def test_a_markdown_link_leads_on_in_another_tools_memory(page, tmp_path):
    page.open(foreign.claude_code(tmp_path / "memory").memory.view().url)
    page.click(".body a")
    assert opened(page) == "User role"


def test_a_large_graph_is_listed_a_hundred_at_a_time(page, graph):
    for n in range(1000):
        graph.add(f"notes/n{n}.md", f"See [[n{n // 2}]].")
    page.open(graph.memory.view().url)
    assert len(found(page)) == 100
    page.value("document.querySelector('#found button').focus()")
    page.press("Enter")
    assert len(found(page)) == 200
    page.press("/", *"n99", "Enter")
    assert opened(page) == "n99"


def test_a_huge_note_is_shown_a_part_at_a_time_and_namesakes_by_path(page, graph):
    graph.add("_CORE.md", "word " * 30_000, name="core").add("lobe/_CORE.md", name="core")
    page.open(graph.memory.view().url)
    assert found(page) == ["_CORE.md", "lobe/_CORE.md"]
    assert page.texts(".body")[0].count("word") == 20_000 and page.texts("#boot h2 .error")
    page.value("document.querySelector('.body button').click()")
    assert page.texts(".body")[0].count("word") == 30_000
