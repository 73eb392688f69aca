import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.notes import escape
from tests.support.markdown import hostile_line, hostile_text

Z = "\u200b"


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $6, a < b, x == y, 100% of C# & issue #12. See C:\\Users\\me.",
        "- **one**\n  - `<div>` and `a[[0]]`\n\n1. _two_\n\n> quoted\n\n---\n\nend\n",
        "| a | b |\n|---|---|\n| `x` | y \\| z |",
        "[docs](https://a.b/c_(d)#e), <https://a.b> and https://a.b/c?d=1&e=2#f",
        "```python\n# comment\nprint('<b>', x[[1]], '\\$')\n```",
        "Größe 日本語 🎉, and `ls | wc`",
    ],
)
def test_ordinary_markdown_stays_byte_for_byte(text):
    assert escape.prose(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<%+ run() %>", f"<{Z}%+ run() %>"),
        ("`<%* a`", f"`<{Z}%* a`"),
        ("&lt;%", r"\&lt;%"),
        ("<\\%", r"<\\%"),
        ("\\<img>", r"\\\<img>"),
        ("http://a.b<img>", f"http://a.b<{Z}img>"),
        ("http://a.b`c <i>`", r"http://a.b\`c \<i>\`"),
        ("![a](https://a.b)", r"!\[a](https://a.b)"),
        ("[a](obsidian://new)", r"[a]\(obsidian\://new)"),
        ("[a]: file:x", r"[a]\: file:x"),
        ("![[a]] [[b]]", r"!\[\[a]] \[\[b]]"),
        ("%% hidden", r"\%\% hidden"),
        ("key:: value #tag", r"key:\: value \#tag"),
        ("$x$ ==y== ^id", r"\$x\$ \=\=y== \^id"),
        ("- [ ] task", f"- {Z}[ ] task"),
        ("> [!failure] no", f"> {Z}[!failure] no"),
        ("`= this.a` ` $= b`", f"`{Z}= this.a` ` {Z}$= b`"),
        ("    = this.a", f"    {Z}= this.a"),
        ("```dataviewjs\n=== a", f"```\n{Z}=== a\n```"),
        ("~~~SH\n```\n~~~", "````sh\n```\n````"),
        ("1. a\n   ```sh\n   ls\n    b\n   ```", "1. a\n```sh\nls\n b\n```"),
        ("## Prompt\n### b\n> # c", f"#### Prompt\n##### b\n> {Z}# c"),
        ("Prompt\r\n---", f"Prompt\n{Z}---"),
        ("a|b\n-|-\n`c|d`|e", "a|b\n-|-\n`c\\|d`|e"),
    ],
)
def test_what_runs_fetches_or_hides_is_disarmed(text, expected):
    assert escape.prose(text) == expected


@settings(max_examples=200)
@given(hostile_text)
def test_nothing_passes_for_a_template_or_for_our_own_lines(text):
    for form in (escape.prose, escape.code_block, escape.inline, escape.code_span, escape.cell):
        result = form(text)
        assert "<%" not in result
        assert "<!-- fleetmem:" not in result
        assert result.splitlines() == result.removesuffix("\n").split("\n") or not result
        for line in result.split("\n"):
            assert not line.lstrip("> ").startswith(("[!failure", "[!example"))
            assert line not in ("## Prompt", "### Reply")


@settings(max_examples=300)
@given(hostile_line)
def test_unescape_is_the_exact_inverse_of_inline(text):
    assert escape.unescape(escape.inline(text)) == text


def test_unescape_leaves_the_backslashes_of_code_alone():
    text = "a <b> `\\$c`\n```sh\necho \\$d <%\n```\n#e"
    assert escape.unescape(escape.prose(text)) == text


def test_one_line_forms():
    assert escape.inline("a\r\n\n  b") == "a b"
    assert escape.inline("[x] done") == f"{Z}[x] done"
    assert escape.code_span("`a`") == "`` `a` ``"
    assert escape.cell("a|`b|c`") == "a\\|`b\\|c`"
    assert escape.code_block("a", "mermaid") == "```\na\n```"


def test_links_go_by_full_path_and_no_label_breaks_out():
    assert escape.link("Hosts/desk.md", "desk") == "[[Hosts/desk|desk]]"
    assert escape.link("Hosts/desk.md", "desk", in_table=True) == "[[Hosts/desk\\|desk]]"
    assert escape.link("a.md", "") == "[[a]]"
    assert escape.link("a.md", "b]] |\n<%") == f"[[a|b)) <{Z}%]]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fix a/b: why?", "Fix a b why"),
        ("../.hidden.", "hidden"),
        ("nul.txt", "_nul.txt"),
        ("???", "Untitled"),
        ("e\u0301" * 300, "é" * 40),
    ],
)
def test_file_names(text, expected):
    assert escape.file_name(text) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Move compose.yml to 10.0.0.5. Then... wait", "Move compose-yml to 10-0-0-5 Then wait"),
        ("🚀 Ship it ✅️ 👩🏽‍💻", "Ship it"),
        ("🎉", "Untitled"),
        ("Lüfter bei 60° → 日本語", "Lüfter bei 60° → 日本語"),
    ],
)
def test_a_title_gives_a_name_that_android_takes(title, expected):
    assert escape.file_name_of_title(title) == expected


@given(hostile_text | st.text(), st.integers(1, 80))
def test_any_text_gives_a_safe_file_name(text, limit):
    name = escape.file_name(text, limit)
    assert 0 < len(name.encode()) <= limit
    assert name == name.strip(". ") == unicodedata.normalize("NFC", name)
    assert name.isprintable()
    assert not set(name) & set("\\/:*?\"<>|+[]'#^%")
