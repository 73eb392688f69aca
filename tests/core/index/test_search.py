import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.index import NoteIndex, shortlist
from fleetmem.core.index.stemmer import stem
from tests.support.indexed_notes import add_session, gate_set, said

# What was said, and a decoy that holds the same pieces apart or in another sense.
PLANTED = {
    "apostrophe": ("Please don't touch the pool.", "Don brought a t-shirt."),
    "hyphen": ("The disk in nas-01 is failing.", "The nas-02 box came on 01 May."),
    "path": ("Add the share to /etc/fstab first.", "An fstab, a crontab, etc."),
    "address": ("It listens on 10.0.0.5:22 only.", "It listens on 10.0.0.50:22 and 5 more."),
    "plus": ("The driver is written in C++.", "The kernel is written in C."),
    "sharp": ("The tool is written in C#.", "Vitamin C helps."),
    "underscore": ("Raise client_max_body_size.", "The body size of a client is at its max."),
    "flag": ("Dump with --single-transaction.", "A transaction is single."),
    "accents": ("Le café de Zoë est fermé.", "Nothing here."),
    "decomposed": ("Das Gera\u0308t ist kaputt.", "Nothing there."),
    "japanese": ("東京のサーバーでバックアップが失敗しました。", "京都の東にある寺です。"),
    "korean": ("서버에서 백업이 실패했습니다", "날씨가 좋습니다"),
    "russian": ("Сервер перезагружен вчера.", "Хорошая погода."),
    "irregular": ("We bought a quieter fan.", "We sold a loud one."),
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    with NoteIndex(tmp_path_factory.mktemp("planted") / "index.db") as index:
        for name, (text, decoy) in PLANTED.items():
            add_session(index, f"decoy-{name}", said(decoy))
            add_session(index, name, said(text))
        yield index


def found(index, query, **options):
    return [hit.session_id for hit in index.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "name", "shown"),
    [
        ("don't", "apostrophe", "don't"),
        ("don’t", "apostrophe", "don't"),
        ("nas-01", "hyphen", "nas-01"),
        ("NAS01", "hyphen", "nas-01"),
        ("/etc/fstab", "path", "/etc/fstab"),
        ("10.0.0.5:22", "address", "10.0.0.5:22"),
        ("C++", "plus", "C++"),
        ("c#", "sharp", "C#"),
        ("client_max_body_size", "underscore", "client_max_body_size"),
        ("--single-transaction", "flag", "--single-transaction"),
        ("cafe zoe", "accents", "café"),
        ("FERMÉ", "accents", "fermé"),
        ("cafe\u0301", "accents", "café"),
        ("gerät", "decomposed", "Gerät"),
        ("東京", "japanese", "東京"),
        ("バックアップ", "japanese", "バックアップ"),
        ("バックアップの失敗はなぜ？", "japanese", "失敗"),
        ("백업", "korean", "백업"),
        ("сервер", "russian", "Сервер"),
        ("what did we buy?", "irregular", "bought"),
        ("quiet", "irregular", "quieter"),
        ('"written in C++"', "plus", "C++"),
    ],
)
def test_finds_the_planted_note_and_not_its_decoy(planted, query, name, shown):
    (hit,) = planted.search(query)
    assert hit.session_id == name
    assert shown in hit.snippet


@pytest.mark.parametrize(
    "query", ["", " ", '"', "'", '""', "*", "(", "^", "-", "%", "\\", "\0", "\ud800", "🙂", "NEAR("]
)
def test_a_query_without_known_words_finds_nothing(planted, query):
    assert planted.search(query) == []


@pytest.mark.parametrize(
    "query",
    ['"pool', "pool AND", "NOT pool", "OR pool", "head: pool", "pool*", "{pool}", "pool " * 5000],
    ids=lambda query: query[:12],
)
def test_search_syntax_is_only_text(planted, query):
    assert found(planted, query) == ["apostrophe"]


def test_a_bare_operator_is_a_word(planted):
    assert found(planted, "AND") == ["decoy-address"]


@settings(max_examples=150)
@given(st.text(max_size=30) | st.text("\"'*^:-+()[] 東のé_#.ANDORnas01İß", max_size=20))
def test_any_query_gives_each_note_once_and_best_first(planted, query):
    hits = planted.search(query)
    assert len({hit.path for hit in hits}) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_words_that_stand_together_win(index):
    filler = "Other things were discussed at length. " * 30
    add_session(index, "together", said(f"{filler} The restic lock was stale. {filler}"))
    add_session(index, "apart", said(f"The restic job. {filler} A lock. {filler} Stale bread."))
    assert found(index, "why was the restic lock stale?") == ["together", "apart"]


def test_commands_errors_paths_titles_and_dates_are_searched(index):
    events = [
        {"type": "command", "text": "zpool scrub tank", "failed": True, "error": "suspended"},
        {"type": "edit", "path": "roles/traefik.yml"},
    ]
    add_session(index, "1fb64054", events, title="Weekend chores", started_at="2026-03-02T10:00:00")
    add_session(index, "other", said("Unrelated."))
    for query in ("zpool", "suspended", "traefik.yml", "chores", "March", "1fb640"):
        assert found(index, query) == ["1fb64054"], query


def test_our_own_markup_is_not_searched(index):
    add_session(index, "one", said("Hello.", "Goodbye."))
    assert found(index, "fleetmem begin linked table") == []


def test_a_long_session_is_one_result_that_names_the_matching_part(index):
    add_session(index, "long", said(*["heron " + "lorem ipsum " * 2000] * 8, "heron and egret"))
    assert len(index.paths()) == 2
    (hit,) = index.search("heron egret")
    assert hit.path == "Sessions/long part 2.md"
    assert "egret" in hit.snippet


def test_a_changed_or_removed_note_is_found_only_as_it_is_now(index):
    index.update("Notes/rack.md", "# Rack\nThe switch is a Netgear. 東京 C++")
    index.update("Notes/rack.md", "# Rack\nThe switch is a Mikrotik.")
    assert index.search("netgear 東京 C++") == []
    assert [hit.title for hit in index.search("mikrotik")] == ["Rack"]
    index.remove("Notes/rack.md")
    assert index.search("mikrotik") == []


@pytest.mark.parametrize(
    "path",
    ["Meta/review/a.md", "Meta/dream-journal.md", ".trash/a.md", "a.sync-conflict-1.md", "a.txt"],
)
def test_proposals_journals_and_stray_copies_are_not_searched(index, path):
    index.update(path, "heron")
    assert index.search("heron") == []


@pytest.mark.parametrize("limit", [0, 1, 25, 10**30])
def test_the_limit_is_kept(index, limit):
    for number in range(30):
        index.update(f"{number}.md", "heron")
    assert len(index.search("heron", limit=limit)) == min(limit, 30)


def test_a_large_index_loses_no_match_to_the_scoring_budget(index, monkeypatch):
    monkeypatch.setattr(shortlist, "BUDGET", 10)
    words = {2: "nginx", 3: "restart", 4: "config", 5: "timeout", 7: "cache"}
    for number in range(1, 200):
        text = " ".join(word for step, word in words.items() if number % step == 0)
        add_session(index, f"s{number}", said(f"service {text}"), hosts=[f"host{number % 2}"])
    add_session(index, "best", said("service nginx restart config timeout cache"), hosts=["host1"])
    query = "service nginx restart config timeout cache"
    assert found(index, query)[0] == found(index, query, host="host1")[0] == "best"
    assert len(found(index, query, limit=500)) == 200
    assert [hit.host for hit in index.search(query, host="host1", limit=500)] == ["host1"] * 101


def test_our_stemmer_agrees_with_sqlites():
    text = " ".join(item["text"] for item in gate_set("gate-open.json")[0]).lower()
    words = sorted({word for word in text.split() if word.isalpha() and word.isascii()})
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize=porter)")
    db.execute("CREATE VIRTUAL TABLE v USING fts5vocab (t, instance)")
    db.execute("INSERT INTO t VALUES (?)", (" ".join(words),))
    theirs = [term for (term,) in db.execute("SELECT term FROM v ORDER BY offset")]
    db.close()
    assert [stem(word) for word in words] == theirs
