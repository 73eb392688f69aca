"""A note as HTML, with Obsidian's wikilinks, callouts and tasks.

HTML in a note stays text, an image becomes a link, and a link leads to a note or to the web.
"""

import re
from collections.abc import Callable
from itertools import count
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from fleetmem.aggregator.web.marking import Marker
from fleetmem.aggregator.web.rendering import note_url
from fleetmem.core.notes.guard import BREAK, MARKER_START

Resolver = Callable[[str], str | None]  # from a link's target to the path of a note

MATCH = "match"
PROMPT_HEADING = re.compile(r"(?:Prompt|Task)(?: · .*)?")

_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,1200})\]\]")
_COMMENT = re.compile(r"%%[^\n]{0,2000}?%%")
_CALLOUT = re.compile(r"\[!([A-Za-z][\w-]{0,40})\]([+-]?)[ \t]*(.*)\n?")
_TASK = re.compile(r"\[([ xX/-])\] ")
_BLOCK_ID = re.compile(r" \^([A-Za-z0-9-]{1,80})\Z")
_TASK_STATES = {" ": "open", "/": "doing", "-": "cancelled", "x": "done", "X": "done"}


def to_html(text: str, resolve: Resolver, marker: Marker | None = None, line: int = 0) -> Markup:
    """With a marker, the match at this line has the id "match", and its folds are open."""
    html = _parser.render(text, {"resolve": resolve, "marker": marker, "line": line})
    # The breaks that guard Obsidian would spoil a command that is copied from here.
    return Markup(html.replace(BREAK, ""))


def _anchor(heading: str) -> str:
    """Prefixed, so that a note cannot take the id of a part of the page."""
    return "at-" + re.sub(r"\W+", "-", heading.casefold()).strip("-")


def _own_marker(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    text = state.src[state.bMarks[line] : state.eMarks[line]].rstrip()
    if not (text.startswith(MARKER_START) and text.endswith("-->")):
        return False
    if not silent:
        state.line = line + 1
    return True


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        target, _, label = match[1].partition("|")
        state.push("link_open", "a", 1).meta["note"] = target.rstrip("\\")
        state.push("text", "", 0).content = label or target
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def _comment(state: StateInline, silent: bool) -> bool:
    match = _COMMENT.match(state.src, state.pos, state.posMax)
    if match:
        state.pos = match.end()
    return bool(match)


def _callouts(state: StateCore) -> None:
    """A quotation that opens with [!type] becomes a details element, its first line the summary."""
    tokens: list[Token] = []
    closing_tags = []
    for token in state.tokens:
        if token.type == "blockquote_open":
            closing_tags.append("blockquote")
        elif token.type == "blockquote_close":
            token.tag = closing_tags.pop()
        opens = [before.type for before in tokens[-2:]] == ["blockquote_open", "paragraph_open"]
        if opens and (match := _CALLOUT.match(token.content)):
            kind, fold, title = match.groups()
            first, end = token.map or (0, 0)
            token.map = [first + 1, end]
            tokens[-2].tag = closing_tags[-1] = "details"
            tokens[-2].attrs = {"class": "callout", "data-kind": kind.lower()}
            tokens[-2].attrs |= {} if fold == "-" else {"open": ""}
            tokens[-1:-1] = [
                Token("summary_open", "summary", 1),
                Token(
                    "inline",
                    "",
                    0,
                    content=title or kind.capitalize(),
                    children=[],
                    map=[first, first + 1],
                ),
                Token("summary_close", "summary", -1),
            ]
            token.content = token.content[match.end() :]
        tokens.append(token)
    state.tokens[:] = tokens


def _attributes(state: StateCore) -> None:
    """Anchors, tasks, and alignment without the inline styles that our policy forbids."""
    tokens, prompts = state.tokens, count(1)
    for at, token in enumerate(tokens):
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).partition(":")[2])
        if token.type != "inline":
            continue
        is_item = at > 1 and tokens[at - 2].type == "list_item_open"
        holder = tokens[at - 1 - is_item]
        if tokens[at - 1].markup == "##" and PROMPT_HEADING.fullmatch(token.content):
            holder.attrSet("id", f"prompt-{next(prompts)}")
        elif tokens[at - 1].type == "heading_open":
            holder.attrSet("id", _anchor(token.content))
        elif block := _BLOCK_ID.search(token.content):
            holder.attrSet("id", _anchor(block[1]))
            token.content = token.content[: block.start()]
        if is_item and (task := _TASK.match(token.content)):
            holder.attrSet("data-task", _TASK_STATES[task[1]])
            token.content = token.content[task.end() :]


def _links(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = [new for token in block.children for new in _without_image(token)]
            for token in block.children:
                if token.type == "link_open":
                    token.attrs = dict(_destination(token, state.env["resolve"]))


def _marks(state: StateCore) -> None:
    marker, wanted = state.env["marker"], state.env["line"]
    if marker is None:
        return
    folds: list[Token] = []
    is_placed = False
    for token in state.tokens:
        if token.tag == "details":
            folds = [*folds, token] if token.nesting > 0 else folds[:-1]
        if token.type not in ("inline", "fence", "code_block"):
            continue
        is_there = not is_placed and token.map is not None and wanted < token.map[1]
        _mark_block(token, marker, wanted if is_there else None)
        is_placed |= is_there
        for fold in folds if is_there else ():
            fold.attrSet("open", "")


def _mark_block(block: Token, marker: Marker, wanted: int | None) -> None:
    """The first match from the `wanted` line on gets the id, or else the block's start does."""
    line, anchor = block.map[0] if block.map else 0, "" if wanted is None else MATCH

    def marked(text: str, line: int) -> Markup:
        nonlocal anchor
        text = text.replace(BREAK, "")
        if anchor and line >= (wanted or 0) and marker.finds(text):
            anchor = ""
            return marker(text, MATCH)
        return marker(text)

    start = Markup('<span id="{}"></span>').format(MATCH)
    if block.type != "inline":
        lines = enumerate(block.content.split("\n"), line + (block.type == "fence"))
        code = Markup("\n").join([marked(text, number) for number, text in lines])
        block.type = "html_block"
        block.content = str(
            Markup("<pre>{}<code>{}</code></pre>\n").format(start * bool(anchor), code)
        )
        return
    children = block.children or []
    for child in children:
        line += child.type.endswith("break")
        if child.type in ("text", "code_inline"):
            form = Markup("<code>{}</code>" if child.type == "code_inline" else "{}")
            child.type, child.content = "html_inline", str(form.format(marked(child.content, line)))
    block.children = [Token("html_inline", "", 0, content=str(start * bool(anchor))), *children]


def _without_image(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
        Token("text", "", 0, content=f"Image: {token.content or token.attrs['src']}"),
        Token("link_close", "a", -1),
    ]


def _destination(link: Token, resolve: Resolver) -> dict[str, str]:
    address = str(link.attrs.get("href", ""))
    if address.lower().startswith(("http://", "https://")):
        return {"href": address, "title": address, "rel": "noreferrer nofollow", "class": "outside"}
    target, _, heading = link.meta.get("note", unquote(address)).partition("#")
    fragment = f"#{quote(_anchor(heading))}" if heading else ""
    if fragment and not target:
        return {"href": fragment}
    if path := resolve(target.strip()):
        return {"href": note_url(path) + fragment}
    return {"class": "unresolved", "title": "This leads to no shared note"}


_parser = MarkdownIt("js-default", {"html": False, "breaks": True, "maxNesting": 20})
_parser.block.ruler.before(
    "table", "own_marker", _own_marker, {"alt": ["paragraph", "blockquote", "list"]}
)
_parser.inline.ruler.before("link", "wikilink", _wikilink)
_parser.inline.ruler.before("link", "comment", _comment)
_parser.core.ruler.before("inline", "callouts", _callouts)
_parser.core.ruler.before("inline", "attributes", _attributes)
_parser.core.ruler.push("links", _links)
_parser.core.ruler.push("marks", _marks)
