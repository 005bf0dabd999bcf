"""Every relative link of the README and the manual leads to a file, and to a heading in it."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from capdrill.core.places import DATA


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them: punctuation is dropped, and a repeated heading gets a number."""
    tokens, seen = tokens_of(page), Counter()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[at + 1].children).lower()
            name = re.sub(r"[^\w -]", "", title).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def dead_links(page):
    parts = (part for token in tokens_of(page) for part in token.children or ())
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        url = urlsplit(link)
        if url.scheme:
            continue
        file = page.parent / unquote(url.path) if url.path else page
        wants_heading = url.fragment and file.suffix == ".md"
        if not file.exists() or (wants_heading and url.fragment not in anchors(file)):
            yield link


def test_every_link_of_the_manual_resolves():
    pages = [*sorted(DATA.glob("*.md")), *sorted(DATA.glob("docs/*.md")), DATA / "fakes/README.md"]
    assert [f"{page.name}: {link}" for page in pages for link in dead_links(page)] == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# What `yes` means?\n\n[a](#what-yes-means) [b](a.md#no) ![c](c.png)\n\n"
        "| x |\n|---|\n| [d](d.md) |\n"
    )
    assert list(dead_links(page)) == ["a.md#no", "c.png", "d.md"]
