"""Ledgers: adding and correcting claims, and detecting changes to them."""

import re

import pytest

from otto import OttoError

from support import day, otto

CLAIMS = "ledger/ledger.md"


@pytest.fixture
def ledger(graph):
    for name in ("one", "two", "three"):
        graph.memory.ledger_add(name, f"Claim {name}.\n\n```\n## in code\n```")
    return graph


def blocks(text):
    return re.split(r"(?m)^(?=## (?!in code))", text)


def test_blocks_are_appended_and_their_order_is_the_files(ledger, monkeypatch):
    before = ledger.read(CLAIMS)
    monkeypatch.setenv("OTTO_NOW", "2020-01-01T00:00Z")
    monkeypatch.setenv("OTTO_AGENT", "auditor")
    ledger.memory.ledger_add("four", "Backdated.")
    assert ledger.read(CLAIMS).startswith(before)
    shown = ledger.memory.ledger_show()
    assert [block.name for block in shown.blocks] == ["one", "two", "three", "four"]
    assert shown.blocks[3][4:7] == ("Backdated.", "2020-01-01T00:00:00Z", "auditor")
    assert ledger.memory.ledger_add("four", "Backdated.").written == []


def test_the_hash_is_the_one_that_the_spec_defines(graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-01-01T00:00Z")
    graph.memory.ledger_add("a", "B")
    # printf 'start\n2026-01-01T00:00:00Z\n\na\nB' | sha256sum
    assert graph.read("ledger/ledger.head") == "8ee49f2e7c5da4868320307eb5e542a5\n"


@pytest.mark.parametrize(
    ("tamper", "words"),
    [
        (lambda text: text.replace("Claim two", "Claim 2"), '"two" has changed'),
        (lambda text: text.replace("## two", "## 2"), '"2" has changed'),
        (lambda text: text.replace("## one", "## one\n\nForged\n\n## one"), "takes the name"),
        (lambda text: text.replace("Sealed 2", "Sealed 1", 1), '"one" has changed'),
        (lambda text: text.replace("\n## two", "But no.\n\n## two"), "after the seal"),
        (lambda text: "".join(blocks(text)[n] for n in (0, 1, 3)), "has moved"),
        (lambda text: "".join(blocks(text)[n] for n in (0, 2, 1, 3)), "has moved"),
        (lambda text: "".join(blocks(text)[:3]), "last sealed block"),
        (lambda text: re.sub("Sealed.*", "", text), "last sealed block"),
    ],
)
def test_tampering_is_found_without_git(ledger, tamper, words):
    finding = ledger.write(CLAIMS, tamper(ledger.read(CLAIMS))).memory.validate().findings[0]
    assert (finding.law, words in finding.message) == ("ledger-altered", True)
    assert not ledger.memory.ledger_show().ok
    with pytest.raises(OttoError, match="nothing can be added"):
        ledger.memory.ledger_add("four", "Text")


def test_a_block_by_hand_may_start_as_a_sealed_name_does(ledger):
    start = "the-harbour-office-confirmed-the-winter-timetable-for-the-route-to"
    ledger.memory.ledger_add(f"{start}-north", "Text")
    ledger.write(CLAIMS, f"{ledger.read(CLAIMS)}\n## {start}-south\n\nUnsealed.\n")
    assert ledger.findings() == []


@pytest.mark.parametrize("path", [CLAIMS, "ledger/ledger.head"])
def test_a_missing_file_is_found(ledger, path):
    (ledger / path).unlink()
    assert [law for law, _, _ in ledger.findings()] == ["ledger-altered"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_resaving_and_blocks_by_hand_break_no_chain(ledger, encoding):
    for path, more in ((CLAIMS, "\n## by-hand\n\nUnsealed."), ("ledger/ledger.head", "")):
        ledger.write(path, (ledger.read(path) + more).replace("\n", " \r\n").encode(encoding))
    ledger.memory.ledger_add("four", "Text")
    assert ledger.add("a.md", "[[ledger#by-hand]] [[ledger#Four]]").findings() == []
    assert ledger.add("a.md", "[[ledger#five]]").findings() == [("dangling-link", "a.md", 5)]


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda memory: memory.ledger_add("one", "Other"), "already"),
        (lambda memory: memory.ledger_add("new", " "), "empty"),
        (lambda memory: memory.ledger_add("new", "A\n## one\nB"), "one block"),
        (lambda memory: memory.ledger_add("new", "```\nopen"), "one block"),
        (lambda memory: memory.ledger_correct("tree", "Text"), "did you mean three"),
        (lambda memory: memory.edit("ledger", append="Text"), "a ledger cannot be"),
        (lambda memory: memory.rm("ledger"), "a ledger cannot be"),
        (lambda memory: memory.cut("ledger", section="one"), "a ledger cannot be"),
    ],
)
def test_writes_that_are_refused(ledger, write, words):
    with pytest.raises(OttoError, match=words):
        write(ledger.memory)


def test_a_living_node_must_cite_the_latest_correction(ledger):
    ledger.add("episodes/e.md", "[[ledger#one]]").add("a.md", "[[ledger#one]] [[ledger#two]]")
    ledger.memory.ledger_correct("one", "It was warm.")
    assert ledger.findings() == [("ledger-corrected", "a.md", 5)]
    assert ledger.add("a.md", "[[ledger#one]] [[errata#erratum-1]]").findings() == []
    ledger.memory.ledger_correct("erratum-1", "It was cold.", name="cold")
    assert all("[[errata#cold]]" in finding.cure for finding in ledger.memory.validate().findings)
    shown = otto("ledger", "show", "one", "--dir", ledger).stdout
    assert "CORRECTED by [[errata#erratum-1]], [[errata#cold]]" in shown
    assert shown.endswith("    It was cold.\n")


def test_boot_adds_the_errata_after_the_earliest_errata_through(ledger):
    def booted():
        return re.findall(r"Fix (\w+)", ledger.memory.boot().text)

    for name in ("one", "two", "three"):
        ledger.memory.ledger_correct(name, f"Fix {name}")
    assert booted() == ["one", "two", "three"]
    ledger.memory.edit("core", set={"errata_through": "erratum-3"})
    assert booted() == []
    ledger.add("state/a.md", updated=day(), errata_through="erratum-1")
    assert booted() == ["two", "three"]
    ledger.add("state/a.md", updated=day(), errata_through="typo")
    assert (len(booted()), ledger.findings()) == (3, [("ledger-corrected", "state/a.md", 5)])
