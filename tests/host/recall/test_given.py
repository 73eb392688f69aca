from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from fleetmem.core import times
from fleetmem.host.recall import given


def give(keys, at, session="s1"):
    with closing(given.Ledger()) as ledger:
        ledger.add("codex", session, keys, at, "prompt")
        ledger.commit()


def test_only_items_travel_once_each_and_old_rows_go_only_after_that():
    assert given.unsent() == (0, [])
    long_ago, now = "2020-01-01T00:00:00Z", times.now()
    give(["m-old", "#0badc0de"], long_ago)
    give(["m-new"], now)
    mark, rows = given.unsent()
    assert rows == [
        ["m-old", "codex", "s1", long_ago, "prompt"],
        ["m-new", "codex", "s1", now, "prompt"],
    ]
    give(["m-late"], long_ago)
    given.mark_sent(mark)
    assert [row[0] for row in given.unsent()[1]] == ["m-late"]
    assert given.to_sessions_here("m-new") and not given.to_sessions_here("m-old")


def test_hooks_that_make_the_ledger_side_by_side_lose_nothing(monkeypatch):
    monkeypatch.setattr(given, "_BUSY_MILLISECONDS", 30_000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: give(["m-1"], times.now(), f"s{n}"), range(8)))
    assert len(given.to_sessions_here("m-1")) == 8
