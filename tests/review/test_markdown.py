"""What a CommonMark parser makes of `--format markdown`."""

import re

import pytest
from markdown_it import MarkdownIt

from streamt_datahub.base.text import escape
from tests.review import builds
from tests.review.support import HOSTILE_NAMES, chain, model, proposals, source

GITHUB_LIMIT = 65_536


def markdown(desk, old, new):
    return desk.diff(old, new, "--format", "markdown")["data"]["text"]


def skeleton_and_spans(text):
    """Everything outside code spans, and what is inside them."""
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = [leaf for token in html.parse(text) for leaf in token.children or [token]]
    spans = [token.content for token in tokens if token.type == "code_inline"]
    return [(t.type, t.content) for t in tokens if t.type != "code_inline"], spans


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_a_name_stays_inside_a_code_span(desk, name):
    def report(word):
        old = proposals(source("s"), model(word, "s", topic="t"), catalog=word)
        return markdown(desk, old, proposals(source("s", "s", f"{word}\n\n# {word}")))

    skeleton, spans = skeleton_and_spans(report(name))
    assert skeleton == skeleton_and_spans(report("plain"))[0]
    assert escape(name) in spans


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_so_does_an_owner_a_column_and_an_exposure(desk, name):
    def reports(word):
        raw, reader = builds.source("raw"), builds.exposure(word, "m", owner=word)
        sql = f"SELECT id, id AS `{word.replace('`', '``')}` FROM <raw>"
        old = builds.built(word, raw, builds.model("m", sql, tags=[word]), reader)
        new = builds.built(word, raw, builds.model("m", "SELECT id FROM <raw>"), reader)
        changes = markdown(desk, old, new)
        impact = desk.run("impact", "old.json", "--of", "raw", "--format", "markdown")
        return changes + impact.stdout.decode()

    skeleton, spans = skeleton_and_spans(reports(name))
    assert skeleton == skeleton_and_spans(reports("plain"))[0]
    assert escape(name) in spans


@pytest.mark.parametrize("prefix", ["m", "😀" * 90, "`" * 190], ids=["plain", "emoji", "backticks"])
def test_a_large_report_fits_a_comment_and_counts_what_it_leaves_out(desk, prefix):
    text = markdown(desk, chain(600, prefix + "a"), chain(600, prefix + "b", fabric="DEV"))
    assert GITHUB_LIMIT * 0.8 < len(text.encode()) < GITHUB_LIMIT - 4000
    sections = re.findall(r"\*\*.* \(([\d,]+)\)\*\*\n\n((?:- .*\n)+)", text)
    assert len(sections) == 7
    for total, bullets in sections[1:]:  # The first is the one line about the fabric.
        *shown, last = bullets.splitlines()
        assert shown
        assert last.startswith(f"- and {int(total.replace(',', '')) - len(shown):,} more")


def test_a_small_section_is_whole_beside_a_large_one(desk):
    text = markdown(desk, proposals(source("raw"), source("gone")), chain(2000))
    assert "**Removed (1)**\n\n- topic `gone`\n" in text
