"""Otto's frontmatter against yaml-test-suite and PyYAML."""

import random
import re
from collections import Counter

import pytest

from otto.text.fields import write_frontmatter
from otto.text.yaml import read_entries

from support import random_fields, random_text, shared

yaml = pytest.importorskip("yaml")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "\\": "\\"}


def read(block):
    """The fields and the laws broken by a block that ends in a newline."""
    entries, problems = read_entries(block, 0, len(block))
    return {key: entry.value for key, entry in entries.items()}, {
        problem[0] for problem in problems
    }


def visible(text):
    """Undo the marks with which the suite shows white space."""
    text = re.sub("—*»", "\t", text).replace("␣", " ").replace("↵", "").replace("←", "\r")
    return re.sub("∎\n?", "", text).replace("⇔", "")


def value_of(events):
    """The value that the suite's events describe, with every scalar as text."""
    event = next(events)
    if event.startswith("=VAL"):
        text = re.match(r"=VAL (?:&\S+ )?(?:<\S*> )?.(.*)", event)[1]
        return re.sub(r"\\(.)", lambda found: ESCAPES[found[1]], text)
    if event.startswith("+"):
        items = list(iter(lambda: value_of(events), None))
        is_map = event.startswith("+MAP")
        return dict(zip(map(str, items[::2]), items[1::2], strict=True)) if is_map else items
    return None if event.startswith("-") else {"alias": event}


def cases():
    for file in sorted(shared("data/yaml-test-suite").glob("*.yaml")):
        case = {}
        for variant in yaml.load(file.read_text("utf-8"), yaml.BaseLoader):
            case = {**case, "fail": "", **variant}
            block = re.sub(r"\A(?:(?:#.*)?\n)*--- *\n", "", visible(case["yaml"]))
            block = re.sub(r"\n\.\.\.\n\Z", "\n", block)
            events = [line.lstrip(" ") for line in visible(case.get("tree", "")).split("\n")]
            yield file.stem, block.removesuffix("\n") + "\n", bool(case["fail"]), events


def test_every_mapping_of_the_suite_is_read_as_yaml_reads_it_or_refused():
    counts = Counter()
    for name, block, invalid, events in cases():
        fields, laws = read(block)
        if invalid:
            assert laws or not fields, name
            counts["invalid, refused"] += 1
        elif (
            events[2].startswith("+MAP") and sum(event.startswith("+DOC") for event in events) == 1
        ):
            assert laws or fields == value_of(iter(events[2:])), name
            counts["refused" if laws else "read"] += 1
    print(dict(counts))
    assert counts["read"] >= 67


def test_pyyaml_reads_back_what_otto_writes():
    rng = random.Random(5)
    for _ in range(1000):
        fields = random_fields(rng)
        assert next(yaml.safe_load_all(write_frontmatter(fields))) == fields


def test_whatever_both_accept_means_the_same():
    pieces = [*"ab '\"[]{},|>#-", ": ", "- ", "\n", "\n ", "\n  ", "\n  - ", "\n  c: ", "\\n", "|+"]
    rng, compared = random.Random(6), 0
    for _ in range(6000):
        block = f"key: {random_text(rng, 8, pieces)}\n"
        fields, laws = read(block)
        if not laws:
            try:
                expected = yaml.load(block, yaml.BaseLoader)
            except yaml.YAMLError:
                continue  # PyYAML follows YAML 1.1, which allows less
            assert fields == expected, block
            compared += 1
    assert compared > 1000
