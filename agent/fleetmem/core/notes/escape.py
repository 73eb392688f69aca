"""Untrusted text as Markdown that stays text in Obsidian. No result ends in a newline of ours."""

from __future__ import annotations

from fleetmem.core.notes import fences, markup
from fleetmem.core.notes.guard import BREAK, guard, guard_code, release
from fleetmem.core.notes.patterns import pattern

_PLAIN_CODE = r"[A-Za-z0-9/._][ A-Za-z0-9/._,:*-]*(?<! )"
_EMOJI = "[\u203c\u2049\u20e3\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]"
_RESERVED_NAME = r"(?i)(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(?:\.|\Z)"


def prose(text: str, is_typed: bool = False) -> str:
    """Lines of Markdown, to stand between blank lines. Headings end up at level 4 or deeper.

    Fences are closed and moved to the margin, where no list or quote can end them early. What a
    person typed has no emphasis: its `*` and `_` stay.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "`" not in text and "~" not in text:
        return markup.escape_lines(guard(text), is_typed)
    return "\n".join(
        fences.fenced(guard_code(fences.dedented(stretch)), stretch.language)
        if stretch.opener
        else markup.escape_lines(stretch.text, is_typed)
        for stretch in fences.stretches(guard(text))
    )


def code_block(text: str, language: str = "") -> str:
    """A fenced block, to start at the margin. A language that we do not know is left out."""
    return fences.fenced(guard_code(guard(text)), language)


def inline(text: str) -> str:
    """One line, for a heading or a bullet."""
    return markup.escape_line(guard(_one_line(text)))


def code_span(text: str) -> str:
    if pattern(_PLAIN_CODE).fullmatch(text):  # most paths and names; there are very many
        return f"`{text}`"
    code = guard_code(guard(_one_line(text))) or BREAK
    ticks = fences.backticks(code, 1)
    pad = " " if code.strip(" ") and (code[0] in "` " or code[-1] in "` ") else ""
    return f"{ticks}{pad}{code}{pad}{ticks}"


def cell(text: str) -> str:
    escaped = markup.escape_pipes(inline(text))
    return escaped + BREAK if escaped.endswith("\\") else escaped


def link(path: str, label: str, in_table: bool = False) -> str:
    """A wikilink by full vault path. A label has no escapes, so signs are dropped or broken."""
    target = guard(pattern(r"[\n|]|\[(?=\[)|\](?=\]|\Z)").sub(" ", path.removesuffix(".md")))
    label = " ".join(pattern(r"[|`]").sub(" ", label).split())
    label = guard(label.replace("[", "(").replace("]", ")"))
    label = pattern(r"[<&](?=[!-~])|\\(?![\w ])|([%:=])(?=\1)|#(?=[^\W\d])").sub(
        rf"\g<0>{BREAK}", label
    )
    if not label:
        return f"[[{target}]]"
    pipe = r"\|" if in_table else "|"
    return f"[[{target}{pipe}{label}]]"


def unescape(text: str) -> str:
    """The text as it was: exactly for `inline`; but for headings and fence lines for `prose`."""
    if "\\" in text or f"{BREAK}`" in text:
        text = "\n".join(map(_without_escapes, fences.stretches(text)))
    return release(text)


def file_name(text: str, limit_bytes: int = 80) -> str:
    """A name, without extension, that works on every system and in links. It may not be unique."""
    import unicodedata  # hooks import this module, and never name a file

    head = text.lstrip()[: limit_bytes * 20].replace("'", "")
    name = head if head.isprintable() else "".join(c if c.isprintable() else " " for c in head)
    name = pattern(r'[\\/:*?"<>|+\[\]#^%`$]|=(?==)').sub(" ", unicodedata.normalize("NFC", name))
    name = _cut(" ".join(name.split()).lstrip(". "), limit_bytes)
    if pattern(_RESERVED_NAME).match(name):
        name = _cut("_" + name, limit_bytes)
    return name or "Untitled"[:limit_bytes]


def file_name_of_title(title: str, limit_bytes: int = 80) -> str:
    """Also without emoji and periods, which some Android devices refuse in a file's name."""
    plain = pattern(_EMOJI).sub(" ", pattern(r"(?<=\w)\.(?=\w)").sub("-", title))
    return file_name(plain.replace(".", " "), limit_bytes)


def _cut(name: str, limit_bytes: int) -> str:
    return name.encode()[:limit_bytes].decode(errors="ignore").rstrip(". ")


def _one_line(text: str) -> str:
    if "\n" not in text and "\r" not in text:
        return text
    return " ".join(filter(None, map(str.strip, text.replace("\r", "\n").split("\n"))))


def _without_escapes(stretch: fences.Stretch) -> str:
    if not stretch.opener:
        return markup.remove_escapes(stretch.text)
    return "\n".join(filter(None, (stretch.opener, stretch.text, stretch.closer)))
