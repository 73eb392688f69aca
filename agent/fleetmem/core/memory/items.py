"""Reads what a memory note says as items, and writes an item as a bullet."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from fleetmem.core.agents import FULL_NAMES
from fleetmem.core.memory import attributes, categories, native, statements
from fleetmem.core.memory.item import LESSONS_HEADING, Item
from fleetmem.core.memory.outline import BULLET, Block, Line, Outline
from fleetmem.core.memory.statements import Statement
from fleetmem.core.notes import escape, properties
from fleetmem.core.project import display_name

_SCOPE_OF_NOTE = {
    "meta/memory.md": "global",
    "meta/user-profile.md": "user",
    "meta/lessons.md": "lessons",
    "meta/session-notes.md": "session",
}
_AGENT_NOTE = re.compile(r"meta/([^/]+)-memory\.md")
_MARKER = re.compile(rf"^{BULLET.pattern}(?:\[[ xX]\]\s+)?")
_DATE = re.compile(r"(?:\*\*|\[)?(\d{4}-\d\d-\d\d)(?:\*\*:?|:\*\*|\]:?|:|\s[-–—])\s+")
_ID = re.compile(r"\s\^([A-Za-z0-9-]+)$")
_SOURCE = re.compile(r"\s\((?:\[\[([^\[\]|]+)(?:\|([^\[\]]*))?\]\]|from ([^(),]+, [^(),\s]+))\)$")
_LONE_SOURCE = re.compile(r"\s\(from ([^(),\s]+)\)$")
_WORD = re.compile(r"\w+(?:\+\+|#)?|[<>=!]+")
# What must be the same letter for letter. Each starts only where a word does, to stay linear.
_EXACT = (
    r"((?<![\w.~$/\\-])(?:[\w.~$-]*(?:[/\\][\w.~$*@+-]+)+"  # a path
    r"|--?[A-Za-z][\w-]*"  # a flag
    r"|[\w-]*(?:\.[\w-]+)*\.[a-z][a-z0-9]{0,7}(?!\w))"  # a file's name
    r"|(?<!\w)(?:[-+]?\d+(?:[.,:]\d+)+|(?:[-+]\.?|(?<!\.)\.)\d+|\d+(?=%))%?)"  # a number
)


def scope_of(path: str, project_id: str | None = None) -> tuple[str, str | None] | None:
    """The scope (or "lessons") and the owner of a memory note; None for any other note."""
    lowered = path.lower()
    if lowered in _SCOPE_OF_NOTE:
        return _SCOPE_OF_NOTE[lowered], None
    if agent := _AGENT_NOTE.fullmatch(lowered):
        return "agent", FULL_NAMES.get(agent[1], agent[1])
    if project_id and lowered.endswith("/memory.md"):
        return "project", project_id
    return None


def parse(
    path: str, text: str, project_id: str | None = None, bullets_only: bool = False
) -> list[Item]:
    """The items of a note. `project_id` stands in where a memory.md has lost that property."""
    if is_native(text):
        return _of_native_note(path, text)
    place = place_of(path, text, project_id)
    if not place:
        return []
    blocks = (block for block in Outline(text).blocks() if block.is_bullet or not bullets_only)
    return of_blocks(blocks, path, *place)


def place_of(path: str, text: str, project_id: str | None) -> tuple[str, str | None] | None:
    """As `scope_of`, with the project that the note itself names."""
    if path.lower().endswith("/memory.md"):
        project_id = str(properties.read(text).get("project_id") or "") or project_id
    return scope_of(path, project_id)


def of_blocks(blocks: Iterable[Block], path: str, scope: str, owner: str | None) -> list[Item]:
    """`scope` and `owner` are those that `scope_of` gives for the note."""
    if scope == "project":  # all of its items are offered at a session's start
        blocks = (block for block in blocks if block.is_bullet)
    found = (_item(path, each, scope, owner) for each in statements.of_blocks(blocks))
    return [item for item in found if item.text]


def is_lessons_heading(title: str) -> bool:
    return title.strip(" :").casefold() in (LESSONS_HEADING.casefold(), "lessons learned")


def is_native(text: str) -> bool:
    return native.TYPE in text and properties.read(text).get("fleetmem_type") == native.TYPE


def of_native_text(text: str, project: str | None) -> list[Item]:
    """`text` is escaped. The same words are one item in a project, whichever agent keeps them."""
    blocks = (b for b in Outline(text).blocks() if not b.lines[0].text.startswith(native.PREFACE))
    found = []
    for block, named_cells in statements.with_sequels(blocks):
        if said := " ".join(block.text.split()):
            item = _item("", Statement(block), "project" if project else "global", project)
            found.append(
                item._replace(
                    id=derived_id(f"native {project} {normalized(said)}"),
                    text=escape.unescape(named_cells) or said,
                    topic=_native_topic(block, project),
                    kind="fact",
                    id_written=False,
                    guards="",  # an agent wrote it
                )
            )
    return found


def _native_topic(block: Block, project: str | None) -> str | None:
    """Prompts are matched with it, so it leaves out what every note of the project is about."""
    title = next((title for level, title in block.headings if level == 1), "")
    if not project or "memory" in title.lower():  # it only says which file this is
        title = ""
    name = r"[\W_]".join(map(re.escape, display_name(project or "").split("_")))
    title = " ".join(re.sub(rf"(?i)\b{name}\b", "", title).split())
    return " / ".join(filter(None, [title, *block.titles])) or None


def _of_native_note(path: str, text: str) -> list[Item]:
    values = {name: str(value) for name, value in properties.read(text).items() if value}
    keeper = native.keeper(values.get("host"), values.get("agent"))
    date = values.get("updated_at", "")[:10] or None
    return [
        item._replace(path=path, date=date, source=keeper, keeper=keeper)
        for item in of_native_text(text, values.get("project_id"))
    ]


def without(text: str, going: Iterable[Item]) -> str:
    """The note that these items were read from, without their lines, or a heading left empty."""
    outline, going = Outline(text), list(going)
    gone = {number for item in going for number in range(item.first_line - 1, item.last_line)}
    ours = [item.first_line - 1 for item in going if item.id_written]
    for section in reversed(outline.sections):  # inner ones first
        if section.level > 1 and any(section.start <= number < section.end for number in ours):
            body = range(section.start, section.end)
            if all(number in gone or not outline.raw[number].strip() for number in body):
                gone.update(range(section.heading, section.end))
                is_last = gone.issuperset(range(section.end, len(outline.raw)))
                if is_last and section.heading and not outline.raw[section.heading - 1].strip():
                    gone.add(section.heading - 1)
    outline.raw[:] = [line for number, line in enumerate(outline.raw) if number not in gone]
    return outline.text


def normalized(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation, `exact_parts` aside."""
    parts = _split(text)
    words = [[p] if n % 2 else _WORD.findall(p.casefold()) for n, p in enumerate(parts)]
    return " ".join(word for some in words for word in some) or bare_words(text)


def exact_parts(text: str) -> list[str]:
    """Its paths, file names and flags, and its numbers that have a sign or a point."""
    return _split(text)[1::2]


def bare_words(text: str) -> str:
    """With no case or punctuation at all: for finding words in a text, not for sameness."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(_WORD.findall(folded.rstrip("!. "))) or folded.strip()


def _split(text: str) -> list[str]:
    """Prose and exact parts by turns. A capital at the very start is only sentence case."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip().rstrip("!. ")
    parts = re.split(_EXACT, text[:1].lower() + text[1:])
    return [piece.rstrip(".") if n % 2 else piece for n, piece in enumerate(parts)]


def derived_id(text: str) -> str:
    """The id of an item that has none. Nobody checks it for clashes, hence ten digits."""
    return "m-" + hashlib.sha256(normalized(text).encode(errors="replace")).hexdigest()[:10]


def format_item(
    text: str,
    date: str | None = None,
    source_label: str | None = None,
    source_path: str | None = None,
    item_id: str | None = None,
) -> str:
    """One bullet, without a line ending."""
    parts = ["-", f"{date}:" if date else "", escape.inline(" ".join(text.split()))]
    label = " ".join(re.sub(r"[\[\]()|<>`]", " ", source_label or "").split())
    if source_path:
        target = source_path.removesuffix(".md")
        parts.append(f"([[{target}|{label}]])" if label else f"([[{target}]])")
    elif label:
        parts.append(f"(from {label})")
    if item_id:
        parts.append(f"^{item_id}")
    return " ".join(part for part in parts if part)


def _item(path: str, statement: Statement, scope: str, owner: str | None) -> Item:
    """A row's id comes from its cells, so that renaming a column changes none."""
    block, named_cells = statement
    own_lines, attribute_lines = attributes.split(block)
    text, item_id, source, source_path = _without_trailers(own_lines)
    date = _DATE.match(text)
    text = escape.unescape(text[date.end() :] if date else text)
    titles = [title for _, title in block.headings]
    topic = titles[-1] if titles else None
    named = (categories.of_heading(heading) for heading in reversed(titles))
    is_lesson = scope == "lessons" or (scope == "project" and any(map(is_lessons_heading, titles)))
    category = "learned_pattern" if is_lesson else next(filter(None, named), None)
    if scope == "session":
        sessions = [name for name in titles if name.lower().startswith("session ")]
        owner = sessions[-1][len("session ") :].strip() if sessions else None
    return Item(
        id=item_id or derived_id(text),
        text=escape.unescape(named_cells) or text,
        date=date[1] if date else None,
        kind="lesson" if is_lesson else "fact",
        category=category or categories.guess(text),
        scope="global" if scope == "lessons" else scope,
        owner=owner,
        topic=topic,
        source=source,
        source_path=source_path,
        path=path,
        first_line=block.start + 1,
        last_line=block.end,
        id_written=item_id is not None,
        **attributes.read_all(own_lines, attribute_lines),
    )


def _without_trailers(own: list[Line]) -> tuple[str, str | None, str | None, str | None]:
    """The text, id, source label and source path. Sub-bullets may follow the id's line."""
    lines = [" " + (ln.text if ln.literal else _MARKER.sub("", ln.text)) for ln in own]
    end = next((n for n, line in enumerate(lines, 1) if _ID.search(line)), len(lines))
    text = "".join(lines[:end])
    item_id = label = link = None
    if written := _ID.search(text):
        text, item_id = text[: written.start()].rstrip(), written[1]
    if source := _SOURCE.search(text):
        text, link, label = text[: source.start()], source[1], source[2] or source[3]
    elif item_id and (source := _LONE_SOURCE.search(text)):
        # Without an id, "(from apt)" is more likely a person's own words.
        text, label = text[: source.start()], source[1]
    return " ".join((text + "".join(lines[end:])).split()), item_id, label, link
