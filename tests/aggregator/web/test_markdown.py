import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.aggregator.web.markdown import to_html
from fleetmem.core.notes import escape
from tests.support.page import HOSTILE, Document

TAGS = {"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li"}
TAGS |= {"details", "summary", "table", "thead", "tbody", "tr", "th", "td"}
TAGS |= {f"h{level}" for level in range(1, 7)}
ATTRIBUTES = {"href", "title", "rel", "class", "id", "open", "start", "data-kind", "data-task"}
PIECES = [
    *HOSTILE[:5],
    *"[[ ]] [ ] ( ) ! | # ^id %% ` ``` * - \\ < > \" ' &#106; --- :-: Known".split(),  # noqa: SIM905
    *("\n", "\n\n", " ", "> ", "> [!note]", "- [ ] ", "1. ", "[a]: ", "<!-- fleetmem:", "-->"),
    *("javascript:x", "data:image/png;x", "obsidian://new", "//site.example", "http://a.example"),
]


def rendered(text):
    return Document(to_html(text, {"Known": "Meta/A note.md", "A b.md": "A b.md"}.get))


def assert_harmless(page):
    for tag, attributes in page.elements:
        assert tag in TAGS
        assert set(attributes) <= ATTRIBUTES
        assert attributes.get("id", "at-").startswith("at-")
    assert all(link.startswith(("/notes/", "#at-", "http://", "https://")) for link in page.links)


@pytest.mark.parametrize(
    ("text", "link", "label"),
    [
        ("[[Known]]", "/notes/Meta/A%20note.md", "Known"),
        ("![[Known|*it*]]", "/notes/Meta/A%20note.md", "*it*"),
        ("[[Known#Two Words|it]]", "/notes/Meta/A%20note.md#at-two-words", "it"),
        ("[[Known#^m-1a|it]]", "/notes/Meta/A%20note.md#at-m-1a", "it"),
        ("[[#Below|it]]", "#at-below", "it"),
        ("[it](A%20b.md)", "/notes/A%20b.md", "it"),
        ("|a|\n|-|\n|[[Known\\|it]]|", "/notes/Meta/A%20note.md", "a it"),
        ("![cat](https://a.example/cat.png)", "https://a.example/cat.png", "Image: cat"),
        ("[[Unknown]]", None, "Unknown"),
        ("`[[Known]]`", None, "[[Known]]"),
        ("[it](obsidian://new?file=x&overwrite)", None, "it"),
        ("[it](//a.example) [it](/?token=x)", None, "it it"),
    ],
)
def test_links(text, link, label):
    page = rendered(text)
    assert (page.links, " ".join(page.text.split())) == ([link] if link else [], label)


def test_callouts_fold_and_nest():
    page = rendered("> [!Failure]- It **broke**\n> Body\n> > [!tip]\n> > Inner\n\n> Plain [!no]")
    assert [(each["data-kind"], "open" in each) for each in page.all("details")] == [
        ("failure", False),
        ("tip", True),
    ]
    assert len(page.all("blockquote")) == 1
    assert " ".join(page.text.split()) == "It broke Body Tip Inner Plain [!no]"


def test_tasks_anchors_and_alignment():
    page = rendered("## Two Words\n- [x] Done ^t-1\n* [/] Begun\n\n|n|\n|-:|\n|1|")
    assert page.all("li") == [{"id": "at-t-1", "data-task": "done"}, {"data-task": "doing"}]
    assert (page.words("at-two-words"), page.words("at-t-1")) == ("Two Words", "Done")
    assert page.all("td") == [{"class": "right"}]


def test_our_markers_and_comments_are_hidden_but_not_in_code():
    text = "<!-- fleetmem:begin 1 -->\n|a|\n|-|\n|b %%of 1%%|\n<!-- fleetmem:end -->\n`%%c%%`"
    assert rendered(text).text.split() == ["a", "b", "%%c%%"]


def test_what_was_escaped_for_obsidian_reads_as_it_was_typed():
    typed = "50%% of <%= x %> costs $5 #now [[no link]] 9%% <b>"
    assert rendered(escape.prose(typed)).text.strip() == typed
    assert rendered(escape.code_block(typed)).text.strip() == typed


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text):
    for place in ("{}", "# {}", "> [!note] {}", "[[Known|{}]]", "[a](http://a '{}')", "```{}\n```"):
        assert_harmless(rendered(place.format(text)))


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_mixture_of_markup_escapes(text):
    assert_harmless(rendered(text))
