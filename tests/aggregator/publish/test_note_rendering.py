"""What we write, as independent Markdown and YAML parsers see it."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fleetmem.core.memory import erasing
from fleetmem.core.notes import escape, properties
from fleetmem.core.notes.fences import KNOWN_LANGUAGES
from fleetmem.core.notes.session_note import render_parts
from fleetmem.core.redaction import fingerprint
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


def shown(markdown):
    """The text of its last paragraph, heading or cell, less our zero-width spaces."""
    *_, last = (token for token in PARSERS[1].parse(markdown) if token.type == "inline")
    return "".join(
        child.content or "\n" * ("break" in child.type) for child in last.children
    ).replace("\u200b", "")


AS_TYPED = [
    r"Logs go to /var/log/*/archive/* on \\nas\media, says __init__.py.",
    r"2*3*4, (*args, **kwargs), **not bold**, _a_ ~~b~~ and ^a\.b\*$",
    r"grep 'a\|b' *.md | sed s/\_/\\/",
    "smb://nas/share/*/daily/* and http://nas/pkg/__init__.py",
    "1. is no list",
    "> is no quote",
]


@pytest.mark.parametrize("text", AS_TYPED)
def test_what_was_typed_is_shown_as_it_was_typed(text):
    line = escape.inline(text)
    for markdown in (f"- {line}", f"# {line}", f"| a |\n|-|\n| {escape.cell(text)} |"):
        assert shown(markdown) == text
    (note,) = render_parts([{"type": "prompt", "text": f"So {text} \\\nand on"}], "codex")
    assert shown(note) == f"So {text} \\\nand on"


@settings(max_examples=500)
@given(st.text("*_~\\/.a1 (),-<$=", min_size=1, max_size=12).map(lambda text: f"a {text} z"))
def test_no_sign_of_one_line_is_eaten(text):
    assert shown(escape.inline(text)) == text


def test_a_reply_keeps_its_emphasis_and_its_paths():
    reply = r"**Done:** *all* of /var/log/*/archive/* is on \\nas\media; see **__init__.py**."
    assert shown(escape.prose(reply)) == (
        r"Done: all of /var/log/*/archive/* is on \\nas\media; see __init__.py."
    )
    assert escape.unescape(escape.prose(reply)) == reply


def test_a_word_after_code_that_holds_an_address_is_kept_too():
    assert shown(escape.inline("`curl http://nas/x` for __main__.py")).endswith("__main__.py")
    assert shown(escape.prose(r"${a[*]} ${b[*]} C:\me\_tmp")) == r"${a[*]} ${b[*]} C:\me\_tmp"


@pytest.mark.parametrize(
    "secret", ["Tr0ub*dor7!", "Xk9_mq2Lp_?", "Zorb*x|Quux_*77$a$", "correct *horse* Flimb_ staple"]
)
def test_a_secret_is_erased_though_part_of_it_was_set_as_code(secret):
    erase = erasing.of_fingerprints([fingerprint(secret)])
    erased = erase(escape.inline(f"The word is {secret} for a*<b>"))
    assert escape.unescape(erased) == "The word is [redacted] for a*<b>"
    inert_tokens(erased, PARSERS[0])


def test_a_fact_from_before_words_were_set_as_code_reads_as_it_did():
    assert escape.unescape(r"\\nas\media and a\*b") == r"\\nas\media and a\*b"
