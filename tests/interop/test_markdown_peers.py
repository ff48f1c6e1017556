"""What Otto takes for code, and the tree that the page shows, against markdown-it-py."""

import random
import re

import pytest

from otto.commands.viewer.blocks import parse_markdown
from otto.text.frontmatter import body_of, read_frontmatter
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


def spec_examples():
    spec = shared("data/commonmark/spec.txt").read_text("utf-8")
    examples = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n", spec.replace("→", "\t"))
    assert len(examples) > 600
    return [*examples, spec]


def test_the_examples_of_the_commonmark_spec():
    assert disagreements(spec_examples()) == []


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


def outline_by_otto(contents):
    """Tags and text. What the page shows as text and a browser would hide is left out."""
    for content in contents:
        if isinstance(content, str):
            yield content
        elif content.tag in ("br", "wrap", "html", "comment", "wikilink"):
            yield from content.children
        elif content.tag == "checkbox":
            yield f"[{content.value}]"
        elif content.tag == "link" and content.children == [content.value]:
            yield content.value
        elif content.tag != "definition":
            address = content.value if content.tag in ("link", "image") else ""
            yield f"<{content.tag}>{address}"
            yield from outline_by_otto(content.children)
            yield "</>"


def outline_by_peer(tree):
    for node in tree.children:
        if node.type in ("inline", "thead", "tbody"):
            yield from outline_by_peer(node)
        elif not node.tag or node.tag == "br":
            yield node.content
        elif node.type in ("fence", "code_block"):
            yield f"<pre>{node.content}</>"
        elif node.type == "image":
            yield f"<image>{node.attrs['src']}{''.join(leaf_texts(node))}</>"
        elif node.type == "link" and [*leaf_texts(node)] == [node.attrs["href"]]:
            yield from outline_by_peer(node)
        else:
            tag = {"a": "link", "s": "del"}.get(node.tag, node.tag)
            yield f"<{tag}>{node.attrs.get('href', '')}"
            yield node.content if tag == "code" else "".join(outline_by_peer(node))
            yield "</>"


def leaf_texts(tree):
    return (node.content for node in tree.walk() if not node.children)


def differently_parsed(texts):
    """The texts whose trees differ in more than white space."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    peer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    peer.normalizeLink = peer.normalizeLinkText = str
    differing = []
    for text in texts:
        ours = "".join(outline_by_otto(parse_markdown(text)))
        theirs = "".join(outline_by_peer(SyntaxTreeNode(peer.parse(text))))
        if "".join(ours.split()) != "".join(theirs.split()):
            differing.append(text)
    return differing


def test_the_trees_of_the_commonmark_spec_and_its_examples():
    """Those that differ are oddities, or have a wikilink or an entity for a control character."""
    examples = spec_examples()
    differing = [examples.index(text) + 1 for text in differently_parsed(examples)]
    assert differing == [39, 40, 218, 419, 489, 509, 522, 561, 608]


def test_the_trees_of_a_real_vault_and_of_ottos_manual():
    """Foam defines each wikilink as a reference too. Only the peer would use those."""
    files = [*shared("data/foam-docs").rglob("*.md"), *PROJECT.glob("docs/*.md")]
    texts = [re.sub(r"(?m)^\[.*\]: .*", "", body_of(file.read_text("utf-8"))) for file in files]
    assert differently_parsed(texts) == []
