"""Whatever an enrolled host sends is refused, or else becomes a note that can be searched."""

import json

from hypothesis import given
from hypothesis import strategies as st

from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.aggregator.vault import subjects
from fleetmem.core.cleaning import rules_version
from fleetmem.core.index import reader

TRICKY = [
    "../",
    "/",
    ".",
    "\n",
    "\0",
    "|",
    "[[",
    "]]",
    "```",
    "<%",
    "---",
    " ",
    "é",
    "ssh ",
    "\\",
    '"',
]
TEXT = st.lists(st.sampled_from(TRICKY) | st.text(max_size=4), max_size=6).map("".join)
IDS = st.sampled_from(["a", "b", "../c", "d" * 300])
TIMES = st.sampled_from(
    [None, "2026-10-11T09:43:45Z", "2026-02-31T00:00:00Z", "9999-12-31T23:59:59Z"]
)
HEADERS = st.fixed_dictionaries(
    {"agent": st.just("codex"), "id": IDS},
    optional={
        **dict.fromkeys(("title", "preview", "cwd", "project", "branch", "model"), TEXT),
        **dict.fromkeys(("started_at", "updated_at"), TIMES),
        "kind": st.sampled_from(["main", "fork", "subagent", None]),
        "parent_id": IDS,
        "steps": st.integers(-1, 2**41),
    },
)
EVENTS = st.fixed_dictionaries(
    {"key": IDS},
    optional={
        **dict.fromkeys(("text", "path", "name", "error"), st.none() | TEXT),
        **dict.fromkeys(("failed", "inherited", "abridged"), st.none() | st.booleans()),
        **dict.fromkeys(("order", "exit_code"), st.integers(-(2**53), 2**53)),
        "type": st.sampled_from(["prompt", "reply", "command", "edit", "tool", "new-kind"]),
        "at": TIMES,
    },
)


@given(HEADERS, st.lists(EVENTS, max_size=4), st.booleans())
def test_any_record(aggregator, header, events, was_redacted):
    record = json.dumps({"session": header, "events": events}).encode()
    rules = rules_version([]) if was_redacted else None
    receipt = ingest(aggregator, aggregator.hosts.record("desk"), record, rules)
    publisher.publish_all(aggregator)
    if not receipt.refused:
        (stored,) = aggregator.archive.with_id(header["id"])
        path = aggregator.notes.path_of(subjects.session(stored.identity))
        assert path.count("/") == 2
        assert reader.read(path, aggregator.vault.read(path)).description.type == "session"
    with aggregator.store.transaction():
        for table in ("sessions", "copies", "events", "logbook"):
            aggregator.store.execute(f"DELETE FROM {table} WHERE ?", not was_redacted)
