"""Finding the links in a node's text."""

import contextlib
import random

import pytest

from otto.graph.parsing import read_node
from otto.text import markdown
from otto.text.commonmark import code_ranges
from otto.text.decoding import NotText

from support import note, random_text


def links(body, **fields):
    return list(read_node("a.md", "unfiled", note("a", body, **fields).encode()).links)


@pytest.mark.parametrize(
    ("body", "targets"),
    [
        ("[[kiln]] and [[kiln|the oven]]", ["kiln", "kiln"]),
        ("| [[kiln\\|the oven]] |", ["kiln"]),
        ("![[kiln#Firing]] [[kiln^b1]] [[ a/b.md ]]", ["kiln#Firing", "kiln^b1", "a/b.md"]),
        ("[[no_such]] [[no such]] [[v1.2]] [[2026]]", ["no_such", "no such", "v1.2", "2026"]),
        ("見[[図書館]]へ [[Smith, John]]", ["図書館", "Smith, John"]),
        ("[[kiln|`code` label]] [[kiln]](hot)", ["kiln", "kiln"]),
        ("- item\n\n    [[in-list]]", ["in-list"]),
        ("a ` b\n\n[[between]]\n\nc ` d", ["between"]),
        ("\\`[[escaped-ticks]]\\`", ["escaped-ticks"]),
        ("<details>\n[[in-html]]\n</details>", ["in-html"]),
        ("> ```\n> x\n\n[[after-quote]]", ["after-quote"]),
    ],
)
def test_links(body, targets):
    assert links(body) == targets


@pytest.mark.parametrize(
    "body",
    [
        "`[[kiln]]` and ``a ` [[kiln]]``",
        "`over\n[[two-lines]]`",
        "```sh\n[[ $# -eq 1 ]]\n[[bin]]\n```",
        "~~~\n[[bin]]",
        "````\n```\n[[bin]]\n```\n````",
        "1. step\n   ```toml\n   [[bin]]\n   ```",
        "Text\n\n    [[bin]]",
        "\t[[bin]]",
        "<!-- [[old]]\n\n[[older]] -->",
        "Text <!-- [[old]] --> text",
        "[[1, 2]] [[0.5,-1]] [[task #12]] [[]] [[...]]",
        'df[["id"]] x[[1]] [[:space:]] if [[ -f $x ]]; then',
        "[[1]](https://example.com/a) \\[[escaped]]",
    ],
)
def test_not_links(body):
    assert links(body) == []


def test_frontmatter_holds_links_but_its_commands_do_not():
    fields = {"related": '"[[kiln]] `[[code]]`"', "match": '\n  - "*[[bin]]*"'}
    assert links("", **fields) == ["kiln"]


def test_lines_and_markdown_links():
    body = "[a](b%20c.md#x)\n[[k]] [w](https://x.org/a.md) `[c](c.md)`\n\n[r]: <d.md> 'D'"
    node = read_node("a.md", "unfiled", note("a", body).encode())
    assert (node.link_lines, node.file_links) == ((6,), (("b c.md", 5), ("d.md", 8)))


def test_the_quick_path_agrees_with_the_parser_on_any_text():
    rng = random.Random(3)
    pieces = [
        "a",
        "b",
        " ",
        "`",
        "`a`",
        "\n",
        "\n\n",
        "```\n",
        "\n```\n",
        "- ",
        "> ",
        "\\",
        "  ",
        "#",
    ]

    def letters(text):
        return [place for place, char in enumerate(text) if char.isalpha()]

    for _ in range(8000):
        text = random_text(rng, 12, pieces)
        parsed = markdown.blanked(text, code_ranges(text))
        assert letters(markdown.prose(text)) == letters(parsed), text


def test_any_bytes_give_a_node_whose_lines_are_in_the_file():
    rng = random.Random(4)
    for _ in range(3000):
        text = f"---\n{random_text(rng, 20)}\n---\n{random_text(rng, 40)}"
        data = text.encode() if rng.random() < 0.9 else rng.randbytes(30)
        with contextlib.suppress(NotText):
            node = read_node("a.md", "state", data)
            lines = [*node.link_lines, *(problem[1] for problem in node.problems)]
            assert all(1 <= line <= len(data.splitlines()) + 1 for line in lines), data


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        "[[",
        "[[a",
        "`",
        "`` `",
        "<",
        "<!--",
        '<a b="',
        "> ",
        "- ",
        "](",
        "~~a ",
        " ",
        "\n",
        "=",
        "glpat-",
    ],
)
def test_a_long_run_of_markup_is_parsed_without_hanging(unit):
    run = unit * (100_000 // len(unit))
    node = read_node("a.md", "state", note("a", f"[[first]] ` <b>\n\n{run}x").encode())
    assert node.links == ("first",)
    assert read_node("a.md", "state", note("a", x=run[:60_000] + "x").encode()).name == "a"
