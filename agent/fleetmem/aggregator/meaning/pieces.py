"""Cuts a note into the pieces that are embedded. Pure: no database and no files."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fleetmem.core import digests
from fleetmem.core.index import reader, roles

PIECE_CHARS = 600  # a longer text's vector says a little of everything
# The pieces taken from one message. The rest of a long prompt is mostly pasted.
_MOST_PIECES = {
    roles.PROMPT: 2,
    roles.CONCLUSION: 6,
    roles.DECISION: 4,
    roles.SUMMARY: 2,
    roles.TEXT: 6,
}
_ASKED_CHARS = 200
_FEWEST_CHARS = 16  # "go on" and "Done." are near everything, and say nothing


class Piece(NamedTuple):
    text: str
    start: int = 0  # in the text that the search index keeps of a session's note
    item: str | None = None  # its id

    @property
    def key(self) -> str:
        return digests.of_bytes(self.text.encode(errors="replace"))[:16]


class Cut(NamedTuple):
    identity: str  # stays when a session's note is renamed
    pieces: list[Piece]


def cut(path: str, text: str) -> Cut:
    """`text` is the note as it is shared, so without its private regions."""
    note = reader.read(path, text)
    pieces = _of_session(note) if note.description.type == "session" else _of_items(note)
    return Cut(f"{note.description.family} {note.description.part}", list(pieces))


def _of_items(note: reader.Note) -> Iterator[Piece]:
    for item in note.items:
        for text in filter(None, (item.text, item.cues)):
            yield Piece(text[: 2 * PIECE_CHARS], item=item.id)


def _of_session(note: reader.Note) -> Iterator[Piece]:
    text = "".join(chunk.text for chunk in note.chunks)
    if not text:
        return
    if note.description.part == 1:
        outcome = note.work and note.work.outcome
        yield Piece("\n".join(filter(None, (note.description.title, outcome))))
    asked = ""
    for span in roles.spans((chunk.text, chunk.marks) for chunk in note.chunks):
        for start, end in islice(_stretches(text, span), _MOST_PIECES.get(span.role, 0)):
            said = text[start:end].strip()
            if len(said) >= _FEWEST_CHARS:
                yield Piece(said, start)
            if start == span.start and span.role == roles.PROMPT:
                asked = said[:_ASKED_CHARS]
            elif start == span.start and span.role == roles.CONCLUSION and asked:
                yield Piece(f"{asked}\n{said}", start)  # a reply seldom repeats its subject


def _stretches(text: str, span: roles.Span) -> Iterator[tuple[int, int]]:
    """Each ends with a paragraph, a line or a sentence, if one ends in its second half."""
    start = span.start
    while span.end - start > PIECE_CHARS:
        end = start + PIECE_CHARS
        gaps = (
            at + len(gap)
            for gap in ("\n\n", "\n", ". ", " ")
            if (at := text.rfind(gap, start + PIECE_CHARS // 2, end)) >= 0
        )
        end = next(gaps, end)
        yield start, end
        start = end
    yield start, span.end
