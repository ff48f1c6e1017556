"""Reading an HTML page as markdown."""

import time

import pytest

from otto.text.html import text_of_html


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
