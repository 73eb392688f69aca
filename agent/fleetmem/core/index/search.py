"""What a search gives: the best sessions and notes, each with a snippet or with whole passages."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from typing import TYPE_CHECKING

from fleetmem.core.index import (
    answers,
    catalog,
    offsets,
    passages,
    query,
    ranking,
    roles,
    shortlist,
    work,
)
from fleetmem.core.index.answers import Answer, Quote, Reading
from fleetmem.core.index.catalog import Filter, Hit, Reader
from fleetmem.core.index.query import Term
from fleetmem.core.index.ranking import Candidate

if TYPE_CHECKING:
    from fleetmem.core.index.nearness import Near

SPARE_CANDIDATES = 10  # sessions looked at closely, beyond those asked for
SPARE_READINGS = 5
READ_CHUNKS = 32  # on each side of a match: all of a session's part, but not of a huge note
PASSAGE_FACTOR = 2
SCORE_PER_WEIGHT = 1 + ranking.WHOLE_CHUNK_SHARE  # of a candidate that has each term once
OVERTAKEN_SHARE = 0.9  # of a score, where a newer note has the same terms together
MAKER_FACTOR = 4  # for the session that made a commit, against those that mention it
MOST_ITEM_TERMS, ITEMS_WEIGHED = 3, 10
QUOTES = (4, 2)  # from the best notes; one from each of the others


def search(
    db: sqlite3.Connection,
    text: str,
    wanted: Filter,
    limit: int,
    read: Reader | None,
    near: Sequence[Near] = (),
) -> list[Hit]:
    candidates, terms = _ranked(db, text, wanted, limit + SPARE_CANDIDATES)
    if not near:
        return [
            _hit_by_words(db, each, each.score, read, text, terms) for each in candidates[:limit]
        ]
    from fleetmem.core.index import fusion

    by_words = [(each, each.score / SCORE_PER_WEIGHT) for each in candidates]
    return [
        _hit_by_words(db, place, score, read, text, terms)
        if isinstance(place, Candidate)
        else _hit_by_meaning(db, note, place, score, read)
        for note, score, place in fusion.fuse(db, text, terms, by_words, near, wanted)[:limit]
    ]


def answer(
    db: sqlite3.Connection,
    text: str,
    limit: int,
    read: Reader,
    allows: Callable[[Hit], bool],
    near: Sequence[Near] = (),
) -> list[Answer]:
    """Reads the best notes whole, since the conclusion may be far from the match."""
    candidates, terms = _ranked(db, text, ("", []), 2 * (limit + SPARE_CANDIDATES))
    hits = ((each, catalog.hit(db, each.note, "", each.score)) for each in candidates)
    finder = passages.Finder(terms)
    allowed = islice((pair for pair in hits if allows(pair[1])), limit + SPARE_READINGS)
    by_words = {}
    for candidate, hit in allowed:
        reading = _around(db, candidate.note, candidate.number, finder)
        # Commands and paths alone can make a chunk match, so what was said counts as much again.
        score = candidate.score + PASSAGE_FACTOR * candidate.standing * reading.matches[0].score
        # An agent acts on what it reads first, so being overtaken costs twice here.
        by_words[candidate] = (hit._replace(score=score * candidate.standing), reading)
    readings = sorted(by_words.values(), key=lambda pair: -pair[0].score)
    if near:
        fused = _with_meaning(db, text, terms, by_words, near)
        readings = list(islice((pair for pair in fused if allows(pair[0])), limit))
    found = []
    given: set[str] = set()
    for (hit, reading), count in zip(readings[:limit], chain(QUOTES, repeat(1))):
        chosen = answers.for_answer(reading, count, given)
        given.update(map(reading.quote, chosen))
        quotes = [
            Quote(span.role, " ".join(map(reading.quote, parts)))
            for span, parts in groupby(chosen, lambda passage: passage.span)
        ]
        found.append(Answer(_placed(hit, reading.text, chosen[0].start, read), quotes))
    return found


def newest(
    db: sqlite3.Connection,
    wanted: Filter,
    limit: int,
    touched: str | None,
    editors: dict[int, set[str]] | None,
    read: Reader | None,
) -> list[Hit]:
    condition, values = wanted
    rows = db.execute(
        f"""SELECT id, family FROM notes
        WHERE part = 1 AND family IN (SELECT family FROM notes WHERE {condition})
            AND EXISTS (SELECT 1 FROM chunks WHERE note = notes.id)
        ORDER BY updated_at DESC, path LIMIT ?""",
        [*values, limit],
    ).fetchall()
    if editors:
        return [_last_edit(db, family, editors, read) for _, family in rows]
    return [catalog.hit(db, note, _opening(db, family, touched), 0.0) for note, family in rows]


def _ranked(
    db: sqlite3.Connection, text: str, wanted: Filter, count: int
) -> tuple[list[Candidate], list[Term]]:
    """Best first, and the terms that they were scored by."""
    terms = query.parse(db, text)
    if not terms:
        return [], []
    makers = [maker for commit in query.hashes(text) for maker in work.makers_of(db, commit)]
    commits = list(dict.fromkeys(f"commit {made}" for _, made in makers))
    exact = query.outweighing(db, query.exact_phrases(text) + commits, terms)
    chunk_ids = chain.from_iterable(
        shortlist.best_first(db, group, wanted) for group in (exact, terms) if group
    )
    candidates = ranking.rank(db, exact + terms, chunk_ids, count)
    _favour_newer(db, candidates)
    for candidate in candidates:
        if any(note == candidate.note for note, _ in makers):
            candidate.standing *= MAKER_FACTOR
    return sorted(candidates, key=lambda candidate: -candidate.score), exact + terms


def _with_meaning(
    db: sqlite3.Connection,
    text: str,
    terms: list[Term],
    by_words: dict[Candidate, tuple[Hit, Reading]],
    near: Sequence[Near],
) -> Iterator[tuple[Hit, Reading]]:
    from fleetmem.core.index import fusion

    scale = SCORE_PER_WEIGHT + PASSAGE_FACTOR
    scores = [(candidate, hit.score / scale) for candidate, (hit, _) in by_words.items()]
    of_sessions = [each for each in near if not each.item]
    for note, score, place in fusion.fuse(db, text, terms, scores, of_sessions, ("", [])):
        reading = by_words[place][1] if isinstance(place, Candidate) else _at(db, note, place)
        yield catalog.hit(db, note, "", score), reading


def _hit_by_words(
    db: sqlite3.Connection,
    candidate: Candidate,
    score: float,
    read: Reader | None,
    asked: str,
    terms: list[Term],
) -> Hit:
    if item := _best_item(db, candidate, asked, terms):
        return _hit_of_item(db, candidate.note, *item, terms, score, read)
    reading = Reading([(candidate.text, candidate.marks)], candidate.places)
    best = answers.for_snippet(reading)
    snippet, start = passages.snippet(reading.text, reading.places_in(best.start, best.end))
    hit = catalog.hit(db, candidate.note, snippet, score)
    if best.span.role in roles.VERBATIM:
        typed = " ".join(reading.text[start : best.span.end].split())
        hit = hit._replace(verbatim=snippet.startswith("…") + len(typed))
    return _placed(hit, reading.text, start, read)


def _best_item(
    db: sqlite3.Connection, candidate: Candidate, asked: str, terms: list[Term]
) -> tuple[str, str] | None:
    """The id and text of the note's item that matches best, by its cues too."""
    has_items = "SELECT path FROM items JOIN notes USING (path) WHERE notes.id = ? LIMIT 1"
    if not (found := db.execute(has_items, (candidate.note,)).fetchone()):
        return None
    from fleetmem.core.index.terms import terms_of

    # Common words would lead to thousands of items.
    rarest = sorted(candidate.window or terms, key=lambda term: -term.weight)[:MOST_ITEM_TERMS]
    wanted, finder = terms_of(" ".join(term.forms[0] for term in rarest)), passages.Finder(terms)
    rows = db.execute(
        "SELECT id, text, cues FROM items WHERE id = ? AND +path = ?", (asked.strip(" ^"), found[0])
    ).fetchall()
    rows += db.execute(
        f"""SELECT id, text, cues FROM item_terms CROSS JOIN items ON number = item
        WHERE term IN ({catalog.placeholders(wanted)}) AND path = ?
        GROUP BY item ORDER BY count(*) DESC, date DESC LIMIT ?""",
        (*wanted, found[0], ITEMS_WEIGHED),
    )

    def weight(row: tuple[str, str, str]) -> float:
        return passages.weigh(dict.fromkeys(finder.places(" ".join(row)), 1))

    return max(rows, key=weight)[:2] if rows else None


def _hit_of_item(
    db: sqlite3.Connection,
    note: int,
    item_id: str,
    text: str,
    terms: list[Term],
    score: float,
    read: Reader | None,
) -> Hit:
    """Without its neighbours, its id and its cues."""
    is_long = len(text) > passages.SNIPPET_CHARS
    snippet, start = passages.snippet(text, passages.Finder(terms).places(text) if is_long else {})
    hit = catalog.hit(db, note, snippet, score)._replace(item_id=item_id)
    return _placed(hit, text, start, read)


def _hit_by_meaning(
    db: sqlite3.Connection, note: int, near: Near, score: float, read: Reader | None
) -> Hit:
    """Where a prompt is what is near, the reply that it led to says more."""
    if near.item:
        of_item = "SELECT text FROM items WHERE id = ? AND path = ?"
        said = db.execute(of_item, (near.item, near.path)).fetchone()[0]
        return _hit_of_item(db, note, near.item, said, [], score, read)
    reading = _at(db, note, near)
    best = reading.conclusion_of(reading.matches[0].span) or reading.matches[0]
    text, start = reading.text[: best.span.end], best.start
    snippet, start = passages.snippet(text, {}, start)
    return _placed(catalog.hit(db, note, snippet, score), text, start, read)


def _at(db: sqlite3.Connection, note: int, near: Near) -> Reading:
    reading = _around(db, note, 0, passages.Finder([]))
    reading.point_at(near.start)
    return reading


def _favour_newer(db: sqlite3.Connection, candidates: Iterable[Candidate]) -> None:
    """Notes that match by the same terms speak of the same thing, and the newer may correct it."""
    last_active = """SELECT max(updated_at) FROM notes
        WHERE family = (SELECT family FROM notes WHERE id = ?)"""
    dated = [(db.execute(last_active, (each.note,)).fetchone()[0], each) for each in candidates]
    latest: dict[frozenset[Term], str] = {}
    for at, candidate in sorted((p for p in dated if p[0]), key=lambda p: p[0], reverse=True):
        terms = frozenset((*candidate.window, *candidate.in_head))
        if any(terms <= others and at < when for others, when in latest.items()):
            candidate.standing *= OVERTAKEN_SHARE
        else:
            latest.setdefault(terms, at)


def _around(db: sqlite3.Connection, note_id: int, number: int, finder: passages.Finder) -> Reading:
    chunks = db.execute(
        "SELECT text, marks FROM chunks WHERE note = ? AND abs(number - ?) <= ? ORDER BY number",
        (note_id, number, READ_CHUNKS),
    ).fetchall()
    return Reading(chunks, finder.places("".join(text for text, _ in chunks)))


def _placed(hit: Hit, text: str, start: int, read: Reader | None) -> Hit:
    note = read(hit.path) if read else None
    return hit._replace(offset=offsets.offset_in(note, text, start)) if note else hit


def _last_edit(
    db: sqlite3.Connection, family: str, editors: dict[int, set[str]], read: Reader | None
) -> Hit:
    """With what the agent concluded in that turn, which says why; failing that, the edit itself."""
    parts = db.execute("SELECT id FROM notes WHERE family = ? ORDER BY part DESC", (family,))
    note = next(part for (part,) in parts.fetchall() if part in editors)
    reading = _around(db, note, 0, passages.Finder([]))
    edits = (
        span
        for span in reversed(reading.spans)
        if span.role == roles.EDIT
        and reading.text[span.start : span.end].partition("\n")[0] in editors[note]
    )
    edit = next(edits, reading.spans[0])
    conclusion = reading.conclusion_of(edit)
    snippet, start = passages.snippet(reading.text, {}, (conclusion or edit).start)
    return _placed(catalog.hit(db, note, snippet, 0.0), reading.text, start, read)


def _opening(db: sqlite3.Connection, family: str, touched: str | None) -> str:
    """The commands that reached the machine asked for; failing that, how the text begins."""
    rows = db.execute(
        """SELECT text FROM notes JOIN chunks ON note = notes.id WHERE family = ?
        ORDER BY part, number LIMIT ?""",
        (family, -1 if touched else 1),
    )
    texts = [text for (text,) in rows]
    if touched:
        from fleetmem.core.touched import commands_reaching

        if commands := commands_reaching(touched, texts):
            return commands
    return passages.snippet(texts[0], {})[0]
