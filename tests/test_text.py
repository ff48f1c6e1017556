import re
import time
from datetime import datetime, timezone

import pytest

from otto.text.dates import parse_seconds, parse_time
from otto.text.display import printable
from otto.text.html import text_of_html
from otto.text.lines import LineCounter, tokens_of
from otto.text.names import fold
from otto.text.regex import lazy_pattern
from otto.text.secrets import MASK, find_secrets, mask

from support import TOKEN


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (
            "<!DOCTYPE html>\n<H2 id=a>Goal</H2>\n<p>a <b>b</b>c &amp; d</p>\n",
            "\n## Goal\na bc & d\n",
        ),
        ("<ul><li>a</li><li>b<br>c</li></ul>", "- a\n- b c"),
        ("a<!-- x\ny -->b<script>\nif (a<b) f('<p>')\n</script>c", "a\nb\n\nc"),
        ('<h1\n title="a > b">T</h1\n>x', "\n# T\nx"),
        ("a&#10;b &lt;p&gt; &amp;lt; R&D", "a b <p> &lt; R&D"),
        ("a <b and c\n<p>d", "a <b and c\nd"),
        ('<a href="x>a\n<p>b', '<a href="x>a\nb'),
        ("<![odd]> a", "<![odd]> a"),
        ("a\n<!-- never\nclosed", "a\n\n"),
        ("a\n<style>never\nclosed", "a\n\n"),
    ],
)
def test_html_as_text(page, text):
    assert text_of_html(page) == text


@pytest.mark.parametrize(
    "piece", ["<", "<a ", "</", "<!--", "<![", "<?", "<a b='>", '<a "b="c>', "<script>", "&#", "1"]
)
def test_hostile_html_is_read_quickly_and_keeps_its_lines(piece):
    start = time.process_time()
    assert text_of_html("a\n&#" + piece * 30_000 + "\n").count("\n") == 2
    assert time.process_time() - start < 2


def test_a_lazy_pattern_is_compiled_only_when_it_is_used():
    assert lazy_pattern("a+").findall("a aa") == ["a", "aa"]
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.search("")


def test_a_line_counter_gives_the_line_of_each_offset():
    counter = LineCounter("a\n\nbc\n")
    assert [counter.line_at(offset) for offset in (0, 1, 2, 4, 4, 6)] == [1, 1, 2, 3, 3, 4]


def test_tokens_round_a_half_up():
    assert [tokens_of("é" * length) for length in range(7)] == [0, 0, 1, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("不要删除数据库，好吗？", 11),
        ("データを消さない", 8),
        ("삭제하지 마세요", 7),
        ("не удалять базу", 7),
        ("run 数据库 now", 5),
        ("café — naïve → 😀", 4),
    ],
)
def test_tokens_depend_on_the_script(text, tokens):
    assert tokens_of(text) == tokens


def test_folding():
    assert fold("Cafe\u0301 au_Lait") == fold("CAFÉ-AU-LAIT") == "café-au-lait"


def test_only_controls_are_escaped():
    assert printable("a\n\x1b[0m\u202e 👩‍💻\u00a0é") == "a\\n\\x1b[0m\\u202e 👩‍💻\u00a0é"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-04", "2026-03-04 00:00"),
        ("2026-12-01 (after the audit)", "2026-12-01 00:00"),
        ("2026-12-01, in a hurry", "2026-12-01 00:00"),
        ("2026-03-04T09:30", "2026-03-04 09:30"),
        ("2026-03-04 9:30 pm", "2026-03-04 21:30"),
        ("2026/03/04", "2026-03-04 00:00"),
        ("20260304", "2026-03-04 00:00"),
        ("4 March 2026", "2026-03-04 00:00"),
        ("Wed, 4th Mar 2026", "2026-03-04 00:00"),
        ("March 4, 2026", "2026-03-04 00:00"),
        ("25.12.2026", "2026-12-25 00:00"),
        ("12/25/2026", "2026-12-25 00:00"),
        ("03/03/2026", "2026-03-03 00:00"),
    ],
)
def test_local_dates(text, expected):
    assert f"{parse_time(text):%Y-%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04T09:30:00Z",
        "2026-03-04T09:30:00.000Z",
        "2026-03-04T09:30:00.0000000+00:00",
        "2026-03-04T18:30+09:00",
        "2026-03-04 04:00:00 -0530",
        "2026-03-04 09:30 UTC",
    ],
)
def test_times_with_a_zone(text):
    assert parse_seconds(text) == datetime(2026, 3, 4, 9, 30, tzinfo=timezone.utc).timestamp()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026", "day-month or month-day"),
        ("yesterday", "not a date"),
        ("4 Smarch 2026", "not a date"),
        ("2026-12", "not a date"),
        ("2026-12-011", "not a date"),
        ("2026-02-30", "calendar"),
        ("2026-03-04T25:00:00Z", "calendar"),
        ("0000-01-01", "calendar"),
    ],
)
def test_bad_dates(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_seconds(text)


RANDOM = "q7Zk2Lm9Xw4Rt6Vb8Nc3Hd5Jf1Gs0Py" * 3
KEY_LINE = "-----{} RSA PRIVATE" + " KEY-----"
PRIVATE_KEY = "\n".join([KEY_LINE.format("BEGIN"), RANDOM[:64], "abc=", KEY_LINE.format("END")])


@pytest.mark.parametrize(
    "secret",
    [
        TOKEN,
        "AKIA" + RANDOM[:16].upper(),
        "github_pat_" + RANDOM[:60],
        "glpat-" + RANDOM[:20],
        "xoxb-" + "1234567890-" + RANDOM[:24],
        "hooks.slack.com/services/" + "T0123456/B0123456/" + RANDOM[:24],
        "sk-ant-" + "api03-" + RANDOM,
        *(f"sk-{kind}-{RANDOM}" for kind in ("proj", "svcacct", "admin", "or-v1")),
        "sk-" + RANDOM[:48],
        "sk_live_" + RANDOM[:24],
        "AIza" + RANDOM[:35],
        "npm_" + RANDOM[:36],
        "pypi-AgE" + RANDOM,
        "hf_" + RANDOM[:34],
        "SG." + RANDOM[:22] + "." + RANDOM[:43],
        "eyJ" + RANDOM[:20] + ".eyJ" + RANDOM[:20] + "." + RANDOM[:40],
        PRIVATE_KEY,
        PRIVATE_KEY.replace("\n", "\\n"),
        *(PRIVATE_KEY.replace("\n", gap) for gap in ("\n> ", "\n-", "\n# ", "\n  12\t", "\\\\n")),
        PRIVATE_KEY.replace("\n", '\\n"\n    "').replace("Zk", "\\/"),
        PRIVATE_KEY.partition("\nabc")[0] + "\n" + RANDOM[:64],
    ],
)
def test_secrets_are_masked_and_lines_keep_their_numbers(secret):
    assert mask(f"KEY='{secret}' end") == f"KEY='{MASK}" + "\n" * secret.count("\n") + "' end"


@pytest.mark.parametrize(
    "text",
    [
        "task-runner-configuration-for-staging",
        "sk-learn-pipeline-configuration-for-staging-2026",
        "sk-proj-notes-about-the-staging-environment-keys",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-ant-api03-your-api-key-goes-right-here",
        f"The file starts with {KEY_LINE.format('BEGIN')} and must stay private.",
        f"{KEY_LINE.format('BEGIN')}\n...\n{KEY_LINE.format('END')}",
        "sk-ant-api03-YOUR_ANTHROPIC_API_KEY_HERE",
        "glpat-YOUR_GITLAB_TOKEN_HERE",
        f"{KEY_LINE.format('BEGIN')}\nsnip\n{KEY_LINE.format('END')}",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_not_secrets(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize("before", ["Bearer%20", "key%3D", "\\t", "GH_"])
def test_a_token_after_an_escape(before):
    assert mask(before + TOKEN) == before + MASK


def test_today_is_local(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        local = parse_time("2026-03-01T16:30:00Z")
    time.tzset()
    assert str(local.date()) == "2026-03-02"
