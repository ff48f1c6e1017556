"""Search: what it finds, in which order, and its cached index."""

import os
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from otto import Memory, OttoError
from otto.recall import fts_index
from otto.recall.search import CANDIDATES

from observing import files_opened
from support import TOKEN, Folder, obey_permissions, otto, random_text, settle, timestamp

NOTES = {
    "library.md": "私は昨日図書館で本を借りた。",
    "deploy-zh.md": "今天把数据库迁移到了新的服务器。",
    "pool.md": "Intro.\n\nIt fails with ERR_POOL_42 at noon.",
    "near-pool.md": "An err in the pool, 42 times. Pool, err, 42.",
    "call.md": "Never call foo.bar() twice.",
    "near-call.md": "A bar for foo, and a foo for the bar.",
    "cafe.md": "Le café de Zoë à Łódź.",
    "code.md": "Use getUserById from src/api/users.py, with --force-with-lease.",
    "verbs.md": "She bought the ferries and went migrating.",
    "logic.md": 'He said "this AND that" => NOT OR (near).',
    "front.md": "---\nowner: harbourmaster\n---\nKubernetes notes.",
}


@pytest.fixture
def notes(tmp_path):
    folder = Folder(tmp_path / "notes")
    for path, text in NOTES.items():
        folder.write(path, text)
    return folder


def paths(folder, query, **options):
    return [hit.path for hit in folder.memory.search(query, **options).hits]


def index_file():
    (file,) = Path(os.environ["OTTO_CACHE_DIR"]).glob("*.index")
    return file


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("図書館", "library.md"),
        ("本", "library.md"),
        ("数据库迁移", "deploy-zh.md"),
        ("ERR_POOL_42", "pool.md"),
        ("foo.bar()", "call.md"),
        ("CAFE zoe lodz", "cafe.md"),
        ("cafe\u0301", "cafe.md"),
        ("user by id", "code.md"),
        ("get_user_by_id", "code.md"),
        ("api/users.py", "code.md"),
        ("--force-with-lease", "code.md"),
        ("buy", "verbs.md"),
        ("going", "verbs.md"),
        ("ferry migrations", "verbs.md"),
        ("kuberentes", "front.md"),
        ("kubern", "front.md"),
        ("harbourmaster", "front.md"),
        ('"this AND', "logic.md"),
        ("NOT OR", "logic.md"),
        ("=>", "logic.md"),
    ],
)
def test_what_is_found_first(notes, query, path):
    assert paths(notes, query)[0] == path


def test_a_hit_has_its_passage_and_line_and_leaves_no_trace(notes):
    before = notes.files()
    hit = notes.memory.search("fails at noon").hits[0]
    assert (hit.name, hit.line, hit.snippet) == ("pool", 3, NOTES["pool.md"])
    assert (paths(notes, "zeppelin"), notes.files()) == ([], before)


def test_a_passage_of_a_long_line(notes):
    notes.write("long.md", "Filler words. " * 5000 + "The zeppelin landed. " + "More. " * 5000)
    (hit,) = notes.memory.search("zeppelin").hits
    assert "zeppelin landed" in hit.snippet and len(hit.snippet) < 600


@pytest.mark.parametrize("query", ["2.31", "C++", "10.0.3.17"])
def test_a_literal_is_found_among_many_notes_with_its_pieces(notes, query):
    for number in range(60):
        notes.write(
            f"log{number}.md", "Step 2 of 31, option c) at 10:03: 0 errors, 3 tries, 17 rows"
        )
    notes.write("wanted.md", "Filler.\n" * 30 + "glibc 2.31 breaks C++ on 10.0.3.17")
    assert paths(notes, query)[0] == "wanted.md"


@pytest.mark.parametrize(("query", "form"), [("run", "ran"), ("try", "tried"), ("added", "add")])
def test_another_form_of_a_word_is_found_on_its_line(notes, query, form):
    (hit,) = notes.write("a.md", "Filler.\n" * 30 + f"We {form} it.").memory.search(query).hits
    assert hit.line == 31


def test_no_query_is_read_as_search_syntax(notes):
    rng = random.Random(8)
    for query in [
        "*",
        "NEAR(a b)",
        "head: x",
        "^a",
        '"',
        "\udcff",
        *(random_text(rng, 6) + "a" for _ in range(200)),
    ]:
        assert notes.memory.search(query).notices == []
    assert "code.md:1" in otto("search", "--force-with-lease", "--dir", notes).stdout


@pytest.mark.parametrize(
    ("query", "options", "words"),
    [
        (" ", {}, "empty"),
        ("x" * 10_001, {}, "limit"),
        ("a", {"limit": 0}, "1 or more"),
        ("a", {"tier": "gotchas"}, "did you mean gotcha"),
        ("a", {"scope": "nowhere"}, "no node is under"),
        ("a", {"since": "03/04/2026"}, "day-month"),
    ],
    ids=range(6),
)
def test_searches_that_are_refused(notes, query, options, words):
    with pytest.raises(OttoError, match=words):
        notes.memory.search(query, **options)


@pytest.mark.parametrize(
    "head", [{"name": "tide"}, {"description": "The tide"}, {"trigger": "tide"}]
)
def test_the_head_weighs_more_than_the_body(graph, head):
    graph.add("a.md", "The tide turns, and the tide falls.").add(
        "gotchas/z.md", "Long text. " * 9, **head
    )
    assert paths(graph, "tide") == ["gotchas/z.md", "a.md"]


def test_heat_breaks_only_near_ties(graph):
    graph.add("x.md", "Tide ramp").add("y.md", "Tide ramp").add("z.md", "Tide only")
    graph.log_reads(*({"node": name, "ts": timestamp(), "credit": True} for name in "yzzz"))
    assert paths(graph, "tide ramp") == ["y.md", "x.md", "z.md"]


def test_filters_dates_and_lobes(graph):
    graph.add("episodes/2026-03-04.md", "Tide").add("episodes/2026-05-01.md", "Tide").add(
        "ep.md", "Tide"
    )
    graph.add("lobe/_CORE.md").add("lobe/a.md", "Tide", updated="2020-01-01")
    assert len(paths(graph, "tide", limit=3)) == 3
    assert paths(graph, "tide", tier="episode", since="2026-04-01") == ["episodes/2026-05-01.md"]
    assert sorted(paths(graph, "tide", tier="note")) == ["ep.md", "lobe/a.md"]
    assert paths(graph, "tide", scope="ep") == ["ep.md"]
    assert paths(graph, "tide", scope="./lobe/") == ["lobe/a.md"]
    assert paths(graph, "the tide on March 2, 2026")[0] == "episodes/2026-03-04.md"
    assert graph.memory.read("lobe/a.md").path == graph.memory.read("a").path == "lobe/a.md"


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-04",
        "2026/03/04",
        "2026.3.4",
        "20260304",
        "2026-03-04T09:30:00Z",
        "Wed, 4th Mar 2026",
        "the 4th of March, 2026",
        "4-Mar-2026",
        "Mar. 4, 2026",
        "27/02/2026",
        "March 2026",
    ],
)
def test_a_date_in_any_form_finds_the_nodes_of_its_day(graph, written):
    graph.add("old.md", "Tide", updated="2026-01-01").add("z.md", "Tide", updated="2026-03-04")
    graph.add("a.md", "Tide")
    assert paths(graph, f"tide on {written}")[0] == "z.md"
    assert "z.md" in paths(graph, f"zeppelin on {written}")


def test_a_warm_search_reads_only_its_candidates(graph):
    for number in range(3 * CANDIDATES):
        graph.add(f"episodes/{number}.md", "Tide", updated="2020-01-01")
    settle()
    first = graph.memory.search("tide on March 4, 2026")
    with files_opened() as opened:
        assert graph.memory.search("tide on March 4, 2026") == first
    assert 0 < len({path for path in opened if path.endswith(".md")}) <= CANDIDATES


def test_a_python_without_sqlite3_gives_the_same_hits(notes, monkeypatch):
    expected = notes.memory.search("pool 2026-03-04")
    monkeypatch.setitem(sys.modules, "sqlite3", None)
    monkeypatch.delitem(sys.modules, "otto.recall.fts_index")
    result = notes.memory.search("pool 2026-03-04")
    assert (result.hits, "no sqlite3" in result.notices[0]) == (expected.hits, True)


def test_secrets_are_neither_shown_nor_indexed(notes):
    notes.write("leak.md", f"The zeppelin key is {TOKEN}")
    assert notes.memory.search("zeppelin").hits[0].snippet == "The zeppelin key is (secret masked)"
    assert TOKEN[4:].lower().encode() not in index_file().read_bytes().lower()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data[:20000] + b"\xff" * len(data),
        # These two raise OperationalError, as a lock does.
        lambda data: data.replace(b"files", b"filez"),
        lambda data: data[:47] + b"\x63" + data[48:],
    ],
)
def test_a_corrupt_index_is_made_again(notes, damage):
    settle()
    expected = notes.memory.search("pool")
    index_file().write_bytes(damage(index_file().read_bytes()))
    assert notes.memory.search("pool") == expected


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"])
def test_a_locked_index_is_done_without_and_left_alone(notes, monkeypatch, lock):
    expected = notes.memory.search("pool")
    before = index_file().read_bytes()
    notes.write("pool.md", NOTES["pool.md"] + "\n")
    monkeypatch.setattr(fts_index, "LOCK_TIMEOUT", 0.01)
    with closing(sqlite3.connect(index_file())) as rival:
        rival.execute(lock)
        rival.execute("SELECT * FROM files").fetchall()
        result = notes.memory.search("pool")
    assert (result.hits, "locked" in result.notices[0]) == (expected.hits, True)
    assert index_file().read_bytes() == before


@pytest.mark.posix("file permissions")
def test_a_read_only_folder_and_cache(graph, tmp_path):
    graph.add("a.md", "Tide").root.chmod(0o555)
    options = {"env": {"OTTO_CACHE_DIR": str(graph / "cache")}, "preexec_fn": obey_permissions}
    searched, read = (
        otto(*args, "--dir", graph, **options) for args in (["search", "tide"], ["read", "a"])
    )
    assert (searched.returncode, searched.stdout[:6], "without an index" in searched.stderr) == (
        0,
        "a.md:5",
        True,
    )
    assert (read.returncode, "was not recorded" in read.stderr) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_kept_index_answers_as_a_new_one_and_as_none(
    tmp_path, monkeypatch, seed
):
    rng, folder = random.Random(seed), Folder(tmp_path / "notes")
    words = [
        "tide ",
        "tides ",
        "ramp ",
        "ferry\n",
        "deck_load ",
        "Café ",
        "図書館",
        "went ",
        "go ",
        "pool ",
    ]
    for step in range(40):
        path, other = (f"{rng.choice('ab')}/{rng.randrange(40)}.md" for _ in range(2))
        for number in range(70 if step == 0 else 0):
            folder.write(f"{'ab'[number % 2]}/{number // 2}.md", random_text(rng, 20, words))
        if (folder / path).exists() and rng.random() < 0.4:
            (folder / path).unlink() if rng.random() < 0.5 else (folder / path).replace(
                folder / other
            )
        else:
            folder.write(path, random_text(rng, 20, words))
        query = random_text(rng, 2, words) + rng.choice(["tide", "ferrys", "ramq"])
        hits = folder.memory.search(query).hits
        with monkeypatch.context() as patch:
            patch.setenv("OTTO_CACHE_DIR", str(tmp_path / f"cache-{step}"))
            if step % 2:
                patch.setattr(
                    fts_index, "SCHEMA", ["CREATE VIRTUAL TABLE texts USING absent(head)"]
                )
            fresh = folder.memory.search(query)
        assert (fresh.hits, len(fresh.notices)) == (hits, step % 2)


def test_progress_is_reported_while_the_index_is_built(notes):
    calls = []
    Memory(notes, progress=lambda *counts: calls.append(counts)).search("pool")
    assert calls == [("indexing files", done, len(NOTES)) for done in (0, len(NOTES))]


@pytest.mark.parametrize(
    ("query", "wanted", "others"),
    [
        ("пароль", "Срок действия пароля истёк.", ["Пароход пришёл.", "Король уехал."]),
        ("паролями", "Смените пароль.", ["Пара лодок."]),
        ("مكتبة", "ذهبت إلى المكتبة أمس", ["كتب الرسالة"]),
        ("المكتبات", "هذه مكتبة", ["هذه مدرسة"]),
        ("مكتبة", "هذه مكـــتبة", ["هذه مدرسة"]),
        ("مكـــتبة", "هذه مكتبة", ["هذه مدرسة"]),
        ("ספרייה", "הלכתי לספרייה", ["הלכתי לים"]),
        ("hasło", "Zmiana hasła trwa dzień.", ["Masz czas."]),
        ("salasana", "Vaihda salasanojen pituus.", ["Sauna on lämmin."]),
        ("tulis", "Catatan itu ditulis kemarin.", ["Kapal tiba."]),
        ("пароль", "Где пароль?", ["Нет пароля."]),
        ("C++", "The parser is in C++17.", ["C is a language. C code, in C.", "We use C# too."]),
        ("C#", "The client is in C#.", ["C is a language. C code, in C.", "We use C++ too."]),
        ("C", "The driver is in C.", ["C++ is a language. C++ code.", "C# and C# code."]),
        ("why is the C# build slow", "A C# build.", ["A C build.", "A C++ build."]),
    ],
)
def test_the_note_with_a_form_of_the_word_comes_first(tmp_path, monkeypatch, query, wanted, others):
    folder = Folder(tmp_path).write("wanted.md", wanted)
    for number, text in enumerate(others):
        folder.write(f"other{number}.md", text)
    hits = folder.memory.search(query).hits
    assert (hits[0].path, hits[0].snippet) == ("wanted.md", wanted)
    monkeypatch.setitem(sys.modules, "sqlite3", None)
    monkeypatch.delitem(sys.modules, "otto.recall.fts_index")
    assert folder.memory.search(query).hits == hits


def test_in_english_a_word_inside_another_is_no_form_of_it(tmp_path):
    folder = Folder(tmp_path).write("a.md", "The port is open.").write("b.md", "The report is in.")
    assert (paths(folder, "port"), paths(folder, "export")) == (["a.md"], [])


@pytest.mark.parametrize(
    ("query", "text"),
    [("passport", "Reset the password."), ("port", "CSV export: UTF-8"), ("C#", "The F# tool.")],
)
def test_a_lookalike_is_no_hit(tmp_path, query, text):
    assert paths(Folder(tmp_path).write("a.md", text), query) == []


def test_a_note_in_another_language_is_found_among_english_ones(tmp_path):
    folder = (
        Folder(tmp_path).write("a.md", "The port is open.").write("b.md", "Vaihda salasanojen.")
    )
    assert paths(folder, "salasanaksi") == ["b.md"]


@pytest.mark.parametrize(
    ("path", "body", "fields", "date"),
    [
        ("episodes/2026-02-03.md", "## Plan for 2026-02-09\nGangway.", {}, "2026-02-03"),
        ("a.md", "Gangway.", {"updated": "2026-03-01"}, "2026-03-01"),
        ("a.md", "## 2026-01-05\nRope.\n## 2026-02-03\n### Paint\nGangway.", {}, "2026-02-03"),
        ("a.md", "## Due 2999-01-01\nGangway.", {}, None),
        ("a.md", "Gangway.", {}, None),
    ],
)
def test_a_passage_shows_its_date(graph, path, body, fields, date):
    memory = graph.add(path, body, name="a", **fields).memory
    context = memory.context("gangway")
    assert memory.search("gangway").hits[0].date == context.sources[0].date == date
    if date:
        assert f", a, {date}" in context.text
        assert f"[[a]] ({date})" in otto("search", "gangway", "--dir", graph).stdout
