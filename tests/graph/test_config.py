"""graph.config.json."""

import pytest


@pytest.mark.parametrize(
    ("text", "law", "words"),
    [
        ('{\n"coreByteCap": "12KB"}', "config", '"coreByteCap" must be a whole number'),
        ('{\n"allowForwardLinks": "false"}', "config", '"allowForwardLinks" must be a boolean'),
        ('{\n"excludeDirs": null}', "config", '"excludeDirs" must be a list of strings, not null'),
        ('{\n"nodeByteCap": true}', "config", "not true"),
        ('{\n"hotDays": NaN}', "config", "must be a number"),
        ('{\n"halfLifeDays": 0}', "config", "above 0"),
        ('{\n"signal": ["atime"]}', "config", '"ledger", not this list'),
        ('{\n"laws": {"secret": "of"}}', "config", '"off"'),
        ('{\n"hotDays": 1, "hotDays": 2}', "config", "twice"),
        ("{\n// note\n}", "config", "not JSON"),
        ('{\n"coreTokenCapp": 1}', "unknown-setting", 'did you mean "coreTokenCap"'),
        ('{"laws": {\n"node-caps": "off"}}', "unknown-setting", 'did you mean "node-cap"'),
    ],
)
def test_a_bad_setting_is_a_finding_on_its_line(graph, text, law, words):
    (finding,) = graph.write("graph.config.json", text).memory.validate().findings
    assert (finding.law, finding.path, finding.line) == (law, "graph.config.json", 2)
    assert words in f"{finding.message}; {finding.cure}"


@pytest.mark.parametrize("key", ["$comment", "_", "//"])
def test_a_comment_key_may_repeat(graph, key):
    assert graph.write("graph.config.json", f'{{"{key}": "a", "{key}": "b"}}').findings() == []


@pytest.mark.parametrize("data", [b"[]", b"\0", b"[" * 100_000], ids=range(3))
def test_configuration_that_is_no_object(graph, data):
    assert graph.write("graph.config.json", data).findings() == [("config", "graph.config.json", 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_configuration_reads_the_same_however_it_was_saved(graph, encoding):
    text = '{\r\n "$schema": "x",\r\n "excludeDirs": ["brouillés"], "nodeByteCap": 1e5\r\n}\r\n'
    graph.write("graph.config.json", text.encode(encoding)).write("a/brouillés/x.md", "No")
    assert graph.add("big.md", "x" * 30000).findings() == []
