"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.fleet import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [link for each in inline if (link := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """As GitHub makes them: lower case, no punctuation, and a number after a repeated one."""
    parsed, slugs = tokens(page), []
    for number, token in enumerate(parsed):
        if token.type == "heading_open":
            text = "".join(child.content for child in parsed[number + 1].children).lower()
            slugs.append("".join(c for c in text if c.isalnum() or c in " -_").replace(" ", "-"))
    return {*slugs, *(f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug)))}


def is_broken(page, link):
    url = urlsplit(link)
    if url.scheme:
        return False
    target = page.parent / unquote(url.path) if url.path else page
    if not target.exists():
        return True
    return bool(url.fragment) and unquote(url.fragment) not in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in links(page) if is_broken(page, link)] == []
