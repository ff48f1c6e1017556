"""What Otto takes for code, against markdown-it-py."""

import random
import re

import pytest

from otto.text.frontmatter import read_frontmatter
from otto.text.markdown import BLANK, prose

from bench.generate import generate
from support import PROJECT, random_text, shared

PARSER = pytest.importorskip("markdown_it").MarkdownIt("commonmark")


def letters(text):
    return "".join(filter(str.isalpha, text))


def code_by_otto(text):
    pairs = zip(text, prose(text), strict=True)
    return letters("".join(char for char, shown in pairs if shown == BLANK))


def code_in(tokens):
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield token.info + token.content
        elif token.type == "html_block" or token.content.startswith("<!--"):
            yield from re.findall(
                r"(?s)<!(?=--).*?(?:-->|\Z)", token.content * (not token.children)
            )
        yield from code_in(token.children or ())


def disagreements(texts):
    return [
        text
        for text in texts
        if code_by_otto(text) != letters("".join(code_in(PARSER.parse(text))))
    ]


def test_the_examples_of_the_commonmark_spec():
    spec = shared("data/commonmark/spec.txt").read_text("utf-8")
    examples = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n", spec.replace("→", "\t"))
    assert len(examples) > 600
    assert disagreements([*examples, spec]) == []


def test_a_real_vault():
    texts = [file.read_text("utf-8") for file in shared("data/foam-docs").rglob("*.md")]
    assert len(texts) > 50
    assert disagreements(text[read_frontmatter(text)[1] :] for text in texts) == []


def test_ottos_manual_and_a_generated_graph(tmp_path):
    generate(tmp_path, 200)
    files = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md"), *tmp_path.rglob("*.md")]
    texts = [file.read_text("utf-8") for file in files]
    assert disagreements(text[read_frontmatter(text)[1] :] for text in texts) == []


def test_random_nests_of_lists_and_fences():
    rng = random.Random(7)
    pieces = ["a", "b", "c\n", "`", "\n", "\n\n", "```\n", "~~~\n", "- ", "1. ", "  ", "    ", "# "]
    assert disagreements(random_text(rng, 14, pieces) for _ in range(3000)) == []
