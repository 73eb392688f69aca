"""The nightly run's reads and writes of memory, validated like any other write."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fleetmem.aggregator.memory import item_records, user_edits
from fleetmem.aggregator.memory.losses import BY_DREAM
from fleetmem.aggregator.memory.writer import Observer, Writer
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault import disk
from fleetmem.core.memory import change, guarded, note_paths
from fleetmem.core.memory.change import Author, Receipt, Refused
from fleetmem.core.memory.erased import words_digest
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.note_paths import no_such_item


class StoredItem(NamedTuple):
    item: Item
    ours: bool  # it came through fleetmem, and nobody has changed its words
    learned: bool  # it is ours, and only the nightly run stands behind it
    sessions: list[str]  # identities of those that it came from


class NightlyWriter:
    """Writes raise `Refused`. `evidence` holds sessions' identities; the first is linked to."""

    def __init__(self, aggregator: Aggregator, observe: Observer | None = None) -> None:
        self._aggregator, self._observe = aggregator, observe

    def items(self) -> list[StoredItem]:
        """Bullets only: the nightly run leaves a person's prose and tables alone."""
        aggregator = self._aggregator
        with aggregator.store.lock:
            user_edits.apply_user_edits(aggregator)
            read = aggregator.catalog.reader()
            return with_origins(
                aggregator.store,
                (
                    item
                    for path in item_records.notes_with_items(aggregator.store)
                    for item in item_records.items_in(
                        aggregator.store, path, read(path), bullets_only=True
                    )
                ),
            )

    def is_unwanted(self, text: str) -> bool:
        """Whether a person deleted or corrected an item of these words, or had it forgotten."""
        user_edits.apply_user_edits(self._aggregator)
        digest = words_digest(text)
        was_removed = self._aggregator.ledger.holds(ledger.ITEM, digest)
        return was_removed and not item_records.is_present(self._aggregator.store, digest)

    def add(
        self,
        kind: str,
        text: str,
        *,
        project: str | None = None,
        evidence: Sequence[str] = (),
        day: str | None = None,
        **fields: object,
    ) -> Receipt:
        """`validate.FIELDS` lists the fields of a "fact" and of a "lesson"."""
        self._require_wanted(text)
        return self._apply(kind, evidence, project, day, text=text, **fields)

    def reword(
        self, item_id: str, text: str, evidence: Sequence[str] = (), curated: bool = False
    ) -> Receipt:
        """`curated` says that the user handed the item's note over, so it need not be ours."""
        with self._aggregator.store.lock:
            self._require_ours(item_id, curated)
            self._require_wanted(text)
            return self._apply("reword", evidence, None, item=item_id, text=text)

    def retire(self, item_id: str, curated: bool = False) -> Receipt:
        """Unlike a forgotten item, it may be learned again."""
        with self._aggregator.store.lock:
            self._require_ours(item_id, curated)
            return self._apply("forget", (), None, item=item_id)

    def adopt(self, item_id: str, sessions: Sequence[str], learned: bool = True) -> None:
        """Count an item as ours again, after `edit_note` has put its bullet back."""
        store = self._aggregator.store
        with store.transaction():
            store.execute(
                "REPLACE INTO written_items SELECT id, mark, ? FROM seen_items WHERE id = ?",
                *(learned, item_id),
            )
            store.execute("DELETE FROM item_sources WHERE item = ?", item_id)
            store.execute_many(
                "REPLACE INTO item_sources VALUES (?, ?, 0)", [(item_id, s) for s in sessions]
            )

    def log(self, text: str, by: str = "fleetmem") -> Receipt:
        return Writer(self._aggregator).apply(change.new("log", Author(by), text=text))

    def edit_note(self, path: str, edit: disk.Change) -> bool:
        """For the journal, and for undoing. The caller has redacted what it adds."""
        path = note_paths.as_kept(self._aggregator.vault, path)

        def sparing_guards(text: str | None) -> str | None:
            edited = edit(text)
            return text if guarded.differ(path, text, edited) else edited

        return item_records.edit_note(self._aggregator, path, sparing_guards, BY_DREAM)

    def _apply(
        self,
        kind: str,
        evidence: Sequence[str],
        project: str | None,
        day: str | None = None,
        **fields: object,
    ) -> Receipt:
        session = self._aggregator.archive.get(evidence[0]) if evidence else None
        author = Author(session.agent, session.id, project) if session else Author(project=project)
        name = session.hosts[0] if session else ""
        writer = Writer(
            self._aggregator, name=name, evidence=evidence, is_nightly=True, observe=self._observe
        )
        made = change.new(kind, author, **fields)
        return writer.apply(made._replace(day=min(day or made.day, made.day)))

    def _require_wanted(self, text: str) -> None:
        if self.is_unwanted(text):
            raise Refused("A person deleted or corrected this before, or had it forgotten.")

    def _require_ours(self, item_id: str, curated: bool) -> None:
        user_edits.apply_user_edits(self._aggregator)
        written = self._aggregator.store.column(
            "SELECT learned FROM seen_items LEFT JOIN written_items USING (id, mark) WHERE id = ?",
            item_id,
        )
        if not written:
            raise no_such_item(item_id)
        if None in written and not curated:
            raise Refused(f"The item {item_id} is in a person's own words, so it is left alone.")


def with_origins(store: Store, items: Iterable[Item]) -> list[StoredItem]:
    learned = {(i, words): flag for i, words, flag in store.rows("SELECT * FROM written_items")}
    sources: dict[str, list[str]] = {}
    for item_id, session in store.rows("SELECT item, session FROM item_sources"):
        sources.setdefault(item_id, []).append(session)
    stored = []
    for item in items:
        flag = learned.get((item.id, words_digest(item.text)))
        stored.append(StoredItem(item, flag is not None, bool(flag), sources.get(item.id, [])))
    return stored
