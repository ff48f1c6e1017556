"""`log`: entries, retries, and the episodes that hold them."""

import pytest

from support import otto


def test_log(graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-03-01T09:05")
    (path,) = graph.memory.log("Chose [[core|metres]]. A tractor is long.").written
    monkeypatch.setenv("OTTO_AGENT", "night shift")
    graph.memory.log("B\n```sh\n[[open fence]]")
    clone = graph.read(".otto/clone").strip()
    assert path == f"episodes/2026-03-01-{clone}.md"
    assert graph.read(path) == (
        f'---\nname: "2026-03-01-{clone}"\ndescription: Chose metres.\n---\n\n'
        "## 09:05\n\nChose [[core|metres]]. A tractor is long.\n\n"
        "## 09:05 night shift\n\nB\n```sh\n[[open fence]]\n```\n"
    )
    assert graph.findings(check=True) == []


def test_a_retry_is_logged_once_and_a_later_repeat_again(graph, monkeypatch):
    entries = [
        ("01T23:58", "Same"),
        ("01T23:59", "Sam"),
        ("02T00:01", "Same"),
        ("02T09:00", "Same"),
    ]
    written = []
    for when, text in entries:
        monkeypatch.setenv("OTTO_NOW", f"2026-03-{when}")
        written.append(len(graph.memory.log(text).written))
    assert written == [1, 1, 0, 1]


@pytest.mark.posix("the TZ variable")
def test_the_day_of_a_log_is_local(graph):
    done = otto(
        "log",
        "-",
        "--dir",
        graph,
        input="Text",
        env={"TZ": "JST-9", "OTTO_NOW": "2026-03-01T16:30Z"},
    )
    assert "episodes/2026-03-02-" in done.stdout


def test_a_full_log_rolls_into_another_file(graph):
    graph.configure(nodeByteCap=260)
    paths = [graph.memory.log(f"Done. X{number:070}").written[0] for number in range(24)]
    stem = paths[0].removesuffix(".md")
    assert paths[::2] == paths[1::2] == [paths[0], *(f"{stem}-{n}.md" for n in range(2, 13))]
    graph.memory.mv(paths[-1], tier="archive")
    assert graph.memory.log("x" * 60).written == [f"{stem}-13.md"]
    assert graph.findings() == []


@pytest.mark.parametrize(
    "text",
    [
        "Met Prof. Lindqvist about the cache.",
        "Asked Capt. Osei about Fig. 3 of the report.",
        "The cache holds approx. 300 rows.",
        "The cache is slow, cf. Lindqvist on paging.",
    ],
)
def test_a_description_does_not_end_at_an_abbreviation(graph, text):
    (path,) = graph.memory.log(f"{text} She agreed.").written
    assert graph.load().by_path[path].description == text


def test_an_entry_that_comes_again_after_another_is_no_retry(graph, monkeypatch):
    written = []
    for minute, text in (
        (10, "Reverted."),
        (15, "Deployed."),
        (20, "Reverted."),
        (40, "Reverted."),
    ):
        monkeypatch.setenv("OTTO_NOW", f"2026-03-01T09:{minute}")
        written.append(len(graph.memory.log(text).written))
    assert written == [1, 1, 1, 0]


def test_a_log_is_described_by_its_first_sentence(graph):
    (path,) = graph.memory.log("Asked Dr. Okafor about the pool. She agreed.").written
    assert "\ndescription: Asked Dr. Okafor about the pool.\n" in graph.read(path)
