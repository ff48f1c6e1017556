"""Reading and writing frontmatter."""

import random

import pytest

from otto.text.fields import write_frontmatter
from otto.text.frontmatter import read_frontmatter, read_simple_fields
from otto.text.yaml import read_entries

from support import random_fields, random_text


def read(block):
    fields, _, problems = read_frontmatter(f"---\n{block}\n---\nBody")
    return fields, [(problem.law, problem.line) for problem in problems]


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        ("name: 007\ntrigger: no", {"name": "007", "trigger": "no"}),
        ("tier: gotcha   # optional", {"tier": "gotcha"}),
        ("description: done # a note", {"description": "done"}),
        ("description: C# and a#b", {"description": "C# and a#b"}),
        ("a: 'it''s'\nb: \"\\u00e9\\t\\\"\\ud83d\\ude00\"", {"a": "it's", "b": 'é\t"😀'}),
        ("trigger: >-\n  one\n  two", {"trigger": "one two"}),
        ("trigger: one\n  two\n\n  three", {"trigger": "one two\nthree"}),
        ("trigger:\n  one\n  # a comment", {"trigger": "one"}),
        ('a: "one\n  two\\\n  three"', {"a": "one twothree"}),
        ("a: |\n  one\n   two\n\nb: |+\n  x\n", {"a": "one\n two\n", "b": "x\n\n"}),
        ("a: >2\n   one\n  two\n\n  three", {"a": " one\ntwo\nthree\n"}),
        ("a:\n- x\n- y: z\n  w: [1]\n-\n- - v", {"a": ["x", {"y": "z", "w": ["1"]}, "", ["v"]]}),
        ("a: [x, 'y, z', {k: v, e}, p: q,]", {"a": ["x", "y, z", {"k": "v", "e": ""}, {"p": "q"}]}),
        ("a: [\n  x, # first\n  y # last\n]", {"a": ["x", "y"]}),
        ("# only a comment\n\na:", {"a": ""}),
        ("  a: 1\n  b: 2", {"a": "1", "b": "2"}),
        ('"a b" : 1', {"a b": "1"}),
        ("name: top\nmetadata: \n  name: other", {"name": "top", "metadata": {"name": "other"}}),
        ("metadata:\n  name: other", {"name": "other", "metadata": {"name": "other"}}),
    ],
)
def test_yaml(block, fields):
    assert read(block) == (fields, [])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("Rule: run tests first", "Rule: run tests first"),
        ("Fixed in PR #12 after review", "Fixed in PR #12 after review"),
        ("Fixed in PR #12 # a note", "Fixed in PR #12"),
        ("#12 is fixed", "#12 is fixed"),
        ("Fixed in PR #12 and\n  in #13", "Fixed in PR #12 and in #13"),
        ("[WIP] thing", "[WIP] thing"),
        ("[WIP]", "[WIP]"),
        ("`git push` fails", "`git push` fails"),
        ("*never* do this", "*never* do this"),
        ('"Error # 5" appears # a note', '"Error # 5" appears'),
        ('"Quoted" and more', '"Quoted" and more'),
        ('"C:\\Users\\me"', "C:\\Users\\me"),
    ],
)
def test_loose_prose_is_taken_as_written(written, value):
    assert read(f"description: {written}") == ({"description": value}, [("loose-yaml", 2)])


@pytest.mark.parametrize(
    ("bad", "line"),
    [
        ("a: &anchor x", 3),
        ("a: *alias", 3),
        ("a: !!str x", 3),
        ("a: b: c", 3),
        ("a: 'open", 3),
        ("a: [x,", 3),
        ('a: ["x" "y"]', 3),
        ("a: {k: 1, k: 2}", 3),
        ("a: {[k]: 1}", 3),
        ('a: "\\q"', 3),
        ('a: "\\ud83d"', 3),
        ("a: | x", 3),
        ("a: |\n    \n  x", 4),
        ("a: |\n\tx", 4),
        ("a:\n  k: 1\n k2: 2", 5),
        ("a:\n  k: 1\n  nonsense", 5),
        ("a:\n \t- x", 4),
        ('a: "x\n\ty"', 3),
        ("a:b", 3),
        ("? complex", 3),
        ("first: again", 3),
        ("description: Rule: one\n  two", 3),
        ("a: " + "[" * 33 + "]" * 33, 3),
        ("a:\n" + "- " * 40 + "x", 4),
    ],
)
def test_a_problem_has_its_line_and_costs_no_other_key(bad, line):
    assert read(f"first: 1\n{bad}\nlast: 2") == (
        {"first": "1", "last": "2"},
        [("frontmatter", line)],
    )


def test_keys_out_of_line():
    assert read("  a: 1\nb: 2") == ({"a": "1", "b": "2"}, [("frontmatter", 3)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no frontmatter"),
        ("# Title\n---\na: b\n---\n", "no frontmatter"),
        ("---\na: b\n", "never closed"),
        ("---\na: " + "x" * 66000 + "\n---\n", "64 KiB"),
    ],
    ids=range(4),
)
def test_no_readable_block(text, cause):
    fields, _, problems = read_frontmatter(text)
    assert fields is None
    assert cause in problems[0][2]


@pytest.mark.parametrize("text", ["\n--- \na: b\n---\t\n", "---\na: b\n...\n", "---\na: b\n---"])
def test_delimiters(text):
    assert read_frontmatter(text) == ({"a": "b"}, len(text), [])


def test_the_quick_path_agrees_with_the_parser_on_any_text():
    rng = random.Random(1)
    for _ in range(4000):
        keys = rng.choices(["name", "description", "a", "b"], k=rng.randint(1, 3))
        block = "".join(f"{key}: {random_text(rng, 4)}\n" for key in keys)
        if "\n---" not in block and "\n..." not in block:
            text = f"---\n{block}---\n"
            entries, problems = read_entries(text, 4, len(text) - 4)
            fields = {key: entry.value for key, entry in entries.items() if entry.value is not None}
            assert read_frontmatter(text) == (fields, len(text), problems), block


def test_the_simple_reader_agrees_with_the_parser_or_gives_up():
    rng = random.Random(3)
    starts = ["a:", "b:", "name:", "metadata:", "  a:", "  b:", " a:", "-", "  -"]
    values = ["", "", " ", " x y ", " x:y", " x: y", " x #y", " 'x'", " 'x''y'", ' "x"', ' "\\t"']
    values += [" []", " [x, 'y, z',]", " [x: y]", " [x,,y]"]
    compared = 0
    for _ in range(8000):
        lines = [rng.choice(starts) + rng.choice(values) for _ in range(rng.randint(1, 4))]
        block = "\n".join(lines) + "\n"
        fields = read_simple_fields(block)
        if fields is not None:
            entries, problems = read_entries(block, 0, len(block))
            assert ({key: entry.value for key, entry in entries.items()}, problems) == (fields, [])
            compared += 1
    assert compared > 500


def test_what_otto_writes_it_reads_back():
    rng = random.Random(2)
    for _ in range(1000):
        fields = random_fields(rng)
        assert read_frontmatter(write_frontmatter(fields))[::2] == (fields, [])
