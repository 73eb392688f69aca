"""What we write, as independent Markdown and YAML parsers see it."""

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fleetmem.core.notes import escape, properties
from fleetmem.core.notes.fences import KNOWN_LANGUAGES
from fleetmem.core.notes.session_note import render_parts
from tests.support.markdown import hostile_text

PARSERS = [MarkdownIt("commonmark"), MarkdownIt("commonmark").enable(["table", "strikethrough"])]
for each in PARSERS:
    each.validateLink = lambda url: True  # or the parser would hide the links that we look for


def inert_tokens(markdown, parser):
    blocks = parser.parse(markdown)
    tokens = blocks + [child for block in blocks for child in block.children or []]
    for token in tokens:
        assert token.type not in ("html_block", "html_inline", "image")
        assert "<%" not in token.content
        if token.type == "link_open":
            assert token.attrs["href"].startswith(("http://", "https://"))
        if token.type == "fence":
            assert token.info in {"", *KNOWN_LANGUAGES}
        if token.type in ("fence", "code_block", "code_inline"):
            assert not token.content.strip().startswith(("=", "$="))
    return tokens


@settings(max_examples=300)
@given(hostile_text)
def test_a_session_note_holds_nothing_active_and_only_our_headings(text):
    events = [
        {"type": "prompt", "text": text},
        {"type": "tool", "name": text, "text": text, "path": text},
        {"type": "reply", "text": text},
        {"type": "command", "text": text, "failed": True, "error": text},
        {"type": "reply", "text": text},
    ]
    (body,) = render_parts(events, "codex")
    for parser in PARSERS:
        tags = [token.tag for token in inert_tokens(body, parser) if token.type == "heading_open"]
        assert [tag for tag in tags if tag < "h4"] == ["h2", "h3"]


@settings(max_examples=200)
@given(hostile_text)
def test_one_line_forms_stay_in_their_place(text):
    line, cell, link = escape.inline(text), escape.cell(text), escape.link("a.md", text, True)
    markdown = f"## {line}\n\n- {line}\n\n| a | b | c |\n|-|-|-|\n| {cell} | {link} | end |\n"
    inert_tokens(markdown.partition("\n\n| a | b | c |")[0], PARSERS[0])
    inert_tokens(markdown, PARSERS[1])
    assert "<td>end</td>" in PARSERS[1].render(markdown)


texts = st.text() | hostile_text | st.sampled_from(["null", "No", "1e3", "0x1f", "1_0", "a: b"])
values = texts | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.lists(texts)


@given(st.dictionaries(st.sampled_from(["a", "on", "b c", "d: e"]), values, min_size=1))
def test_yaml_reads_the_properties_that_we_meant(meant):
    note = properties.update("", meant)
    assert properties.read(note) == meant
    assert "<%" not in note
    seen = repr(yaml.safe_load(note.removesuffix("---\n")))
    assert seen.replace("\\u200b", "") == repr(meant).replace("\\u200b", "")
