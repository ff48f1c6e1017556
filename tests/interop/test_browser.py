"""The page, in a real browser."""

import pytest

from otto import Memory

import foreign
from browser import Browser, find_chromium
from support import PROJECT, day, timestamp

MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!--$data"

AT_EVERY_WIDTH = pytest.mark.parametrize("width", [390, 960, 1280])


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
    assert opened(page) == "core" and len(found(page)) == 11
    page.press("/", *"TIDE")
    assert found(page)[:2] == ["tide-feed-in-utc", "tide-tables"]
    page.press(*" ramp")
    assert (found(page), page.texts("#count")) == (["tide-tables"], ["1 of 11 nodes"])
    page.press("ArrowDown", "Enter")
    assert opened(page) == "tide-tables"
    assert page.texts("#backlinks .row > :first-child") == ["core", "tide-feed-in-utc"]
    page.press("Tab", "Tab", "Enter")  # past the frontmatter, to the first link
    assert opened(page) == "fixed-timetable"
    page.back()
    assert opened(page) == "tide-tables"
    page.press("Escape")
    assert page.texts("#found :focus > :first-child") == ["tide-tables"]


def test_the_mouse_picks_a_tier_a_link_and_a_node_on_the_map(page):
    page.open(Memory(PROJECT / "example").view().url)
    page.click(".body a")
    assert opened(page) == "now"
    page.click("#tiers .gotcha")
    assert found(page)[3:] == ["pool-exhausted", "rebuild-fare-cards", "tide-feed-in-utc"]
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
    assert page.texts(".body :is(p:first-child, h3, code)") == [MARKUP] * 3
    assert page.texts(".body a") == [] and "x (javascript:ran=1)" in page.texts(".body p")[1]
    assert page.texts("#gotchas .under") == [f"if {MARKUP}"]
    assert page.value("[window.ran, document.images.length, document.scripts.length]") == [
        None,
        0,
        2,
    ]


def test_the_cards_show_cost_silence_rent_and_findings(page, graph):
    graph.add("gotchas/old.md", "See [[absent]].", trigger="sailing").configure(signal="ledger")
    graph.log_reads({"node": "old", "ts": timestamp(200)})
    page.open(graph.memory.view().url)
    assert page.texts("#boot .row > :first-child") == ["_TRIPWIRES.md", "_CORE.md"]
    assert page.texts("#due .row > :first-child") == ["old"]
    assert page.texts("#gotchas .row > :nth-child(2)") == ["≈7 tokens · due"]
    assert page.texts("#findings .row .error") == ["outdated-index"] * 2 + ["dangling-link"]
    page.click("#findings li:last-child .row")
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


def long_note(graph):
    """Part N is at line 4N + 1, and its text has a dead link at line 136."""
    parts = [f"## Part {n}\n\nText {n}.\nMore {n}.\n" for n in range(1, 61)]
    parts[32] = "## Part 33\n\nText.\nSee [[absent]].\n"
    parts[49] = "## Part 50\n\nSee [[short]],\nand [[long#Part 35]].\n"
    graph.add("long.md", "".join(parts)).add("short.md", "Back to [[long]].").memory.validate()
    return graph.memory.view().url


@AT_EVERY_WIDTH
def test_a_note_opens_at_its_title_and_opens_again_when_chosen_again(page, graph, width):
    page.open(long_note(graph), width, 800)
    assert page.is_on_screen("#title")
    for link, name in [
        ("#found [href='#long.md']", "long"),
        (".body [href='#short.md']", "short"),
        (".body a", "long"),
    ]:
        page.click(link)
        assert opened(page) == name and page.is_on_screen("#reader h2")
    page.value("document.querySelector('#backlinks').scrollIntoView()")
    assert not page.is_on_screen("#reader h2")
    if width < 1000:
        page.click("#to-list")
        assert page.is_on_screen("#filter")
    page.click("#found [href='#long.md']")
    assert page.is_on_screen("#reader h2")


@AT_EVERY_WIDTH
def test_a_finding_and_a_link_lead_to_their_place_and_back_returns(page, graph, width):
    page.open(long_note(graph), width, 800)
    page.click("#findings .row")
    assert page.texts(".callout")[0].startswith('Line 136: no node is named "absent"')
    assert page.is_on_screen(".callout") and page.is_on_screen(".dead")
    link = ".body [href$='/part35']"
    page.value(f"document.querySelector({link!r}).scrollIntoView({{block: 'center'}})")
    where = page.box(link)
    page.click(link)
    assert page.texts(".marked") == ["Part 35"] and page.is_on_screen(".marked")
    assert not page.is_on_screen(link)
    page.back()
    assert page.box(link) == where
    page.back()
    assert opened(page) == "core" and page.is_on_screen("#findings h2")


@pytest.mark.parametrize(
    ("text", "line", "marked"),
    [
        ("---\nname: a\ndescription: See [[absent]]\n---", 3, "description: See [[absent]]"),
        ("---\nname: a\ndescription: A\n---\nA|B\n-|-\n1|2\n3|[[absent]]", 8, "3[[absent]]"),
        ("---\nname: a\ndescription: A\n---\n- a\n  - [[absent]]", 6, "[[absent]]"),
    ],
)
def test_a_line_is_found_in_frontmatter_a_table_and_a_list(page, graph, text, line, marked):
    graph.write("a.md", text).memory.validate()
    page.open(graph.memory.view().url)
    page.click("#findings .row")
    assert page.texts(".marked") == [marked] and page.is_on_screen(".marked")
    assert page.texts(".callout")[0].startswith(f"Line {line}:")


@AT_EVERY_WIDTH
def test_markdown_is_formatted_and_only_tables_and_code_scroll_sideways(page, graph, width):
    row = "|".join(f"column_{n}" for n in range(20))
    text = f"""## Fares
**Bold** [site](https://a.example) ![chart](https://a.example/c.png) {"unbroken" * 40}

- outer
  1. inner

{row}
{"-|" * 20}

```
{"code " * 80}
```"""
    page.open(graph.add("a.md", text).memory.view().url + "#a.md", width, 800)
    assert page.texts(".body :is(h4, strong, ul ol li, th:first-child)") == [
        *("Fares", "Bold", "inner", "column_0")
    ]
    assert page.value("[...document.querySelectorAll('.body a')].map(a => a.href)") == [
        *("https://a.example/", "https://a.example/c.png")
    ]
    boxes = "[...document.querySelectorAll('html, article, .body .scroller')]"
    overflows = page.value(f"{boxes}.map(box => box.scrollWidth > box.clientWidth)")
    assert overflows == [False, False, True, True]


@pytest.mark.parametrize("width", [390, 960, 1024, 1280])
def test_the_fullest_file_of_boot_is_seen_first_with_its_whole_name(page, graph, width):
    for n in range(6):
        text = "word " * (4700 if n == 4 else 10)
        graph.add(f"state/open-questions-of-the-harbour-office-{n}.md", text, updated=day())
    page.open(graph.memory.view().url, width, 800)
    assert page.texts("#boot .row > :first-child")[0].endswith("office-4.md")
    assert page.texts("#boot .share")[0] == "96% of 24,576 bytes for one node"
    assert page.is_on_screen("#boot .share")
    cells = "[...document.querySelectorAll('#boot .row > *')]"
    assert not page.value(f"{cells}.some(cell => cell.scrollWidth > cell.clientWidth)")


def test_the_generated_parts_of_boot_open_their_text(page, graph):
    graph.add("gotchas/pool.md", trigger="migrating").add("_CORE.md", "[[absent]]", name="core")
    page.open(graph.memory.view().url)
    page.click("#boot [href='#NOTICE']")
    assert opened(page) == "NOTICE" and "dangling-link" in page.texts(".body")[0]
    page.click("#boot [href='#_TRIPWIRES.md']")
    assert opened(page) == "_TRIPWIRES.md" and "IF migrating" in page.texts(".body")[0]
    page.click(".body a")
    assert opened(page) == "pool"


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("#notes%2Fgone.md", "notes/gone.md is not on this page"),
        ("#100%", "100% is not on this page"),
        ("#_CORE.md/gone", "The heading in that link is not here"),
    ],
)
def test_an_address_of_something_that_is_gone_says_so(page, graph, address, words):
    page.open(graph.memory.view().url + address, 390, 800)
    assert words in page.texts("#reader > p")[0] and page.is_on_screen("#reader > p")


def test_a_gotcha_shows_its_globs_and_how_often_it_fired(page, graph):
    graph.add("gotchas/push.md", match='["git push*"]', unless='["*--dry*"]', always="true")
    fired = {"node": "push", "ts": timestamp(), "fired": True}
    graph.log_reads(fired, fired, {"node": "push", "ts": timestamp()})
    page.open(graph.memory.view().url)
    page.click("#gotchas .row")
    assert dict(zip(page.texts("dt"), page.texts("dd"), strict=True)) == {
        "Match": "git push*",
        "Unless": "*--dry*",
        "Stops": "every time",
        "Fired": "2 times",
    }


def test_a_graph_with_no_record_of_use_says_so(page, graph):
    page.open(graph.add("a.md").configure(signal="ledger").memory.view().url)
    assert page.texts("#due p") == ["No use is on record yet."]
    assert "No use is on record" in page.texts("#legend")[0]
    assert page.value("byId('by-heat').disabled")


def test_hot_nodes_lead_the_list_and_are_labelled_on_a_crowded_map(page, graph):
    for n in range(2000):
        graph.add(f"notes/n{n}.md")
    reads = [{"node": name, "ts": timestamp(ago)} for name, ago in [("n7", 9), ("n1500", 1)]]
    page.open(graph.configure(signal="ledger").log_reads(*reads).memory.view().url, 1280, 800)
    assert found(page)[0] == "core"
    page.click("#by-heat")
    assert found(page)[:2] == ["n1500", "n7"]

    box = page.box("canvas")
    labels = page.value("map.labels.map(({text, x, y, half}) => [text, x + half - 3, y])")
    assert [text for text, _, _ in labels] == ["core", "n1500", "n7"]
    page.click_at(box["x"] + labels[2][1], box["y"] + labels[2][2])
    assert opened(page) == "n7"

    for _ in range(5):
        page.click("[data-key='+']")
    spot = "byPath.get('notes/n999.md').spot"
    middle = pytest.approx([box["width"] / 2, box["height"] / 2], abs=1)
    assert page.value(spot) != middle
    page.click("#by-heat")
    page.press("/", *"n999", "Enter")
    assert opened(page) == "n999" and page.value(spot) == middle


def test_the_open_node_has_a_label_even_in_a_dense_cluster(page, graph):
    for n in range(250):
        graph.add(f"a-note-with-a-long-name-{n}.md", "[[core]]")
    page.open(graph.memory.view().url, 1280, 800)
    assert page.value("map.labels[0].text") == "core"
