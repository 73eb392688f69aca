"""Search by meaning with the real model, which the aggregator fetches. `-s` prints the figures."""

import json
import re
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from fleetmem.aggregator.meaning import pieces
from fleetmem.aggregator.meaning.embedder import Embedder
from fleetmem.aggregator.meaning.vectors import Vectors
from fleetmem.aggregator.settings.meaning import MeaningSettings
from fleetmem.core.index import NoteIndex
from tests.support import embedding
from tests.support.fleet import Aggregator
from tests.support.indexed_notes import SAMPLES, add_locomo, gate_set
from tests.support.shared import shared_path
from tests.support.stores import ClaudeSession


@pytest.fixture
def served(tmp_path, caller_environ):
    aggregator = Aggregator(tmp_path)
    aggregator.environ |= embedding.with_real_model(caller_environ, tmp_path / "hub")
    yield aggregator.serve()
    aggregator.stop()


def add_other_sessions(home):
    """120 more about home labs: each prompt of two labelled sets, answered with its items."""
    for name in ("gate-open.json", "gate-second.json"):
        memory, helped, _ = gate_set(name)
        texts = {item["id"]: item["text"] for item in memory}
        for prompt in helped:
            reply = " ".join(map(texts.get, prompt["relevant"]))
            ClaudeSession(home).prompt(prompt["text"]).reply(reply)


@pytest.mark.timeout(900)
def test_questions_that_share_no_word_find_their_sessions(served):
    desk = served.add_host("desk")
    sample = json.loads((SAMPLES / "paraphrases.json").read_bytes())
    cases = sample["first"] + sample["later"]
    ids = [ClaudeSession(desk.home).prompt(c["prompt"]).reply(c["reply"]).id for c in cases]
    add_other_sessions(desk.home)
    desk.sync()
    embedding.wait_until_embedded(served, seconds=600, every=2)
    assert "Fetched the embedding model" in served.log.read_text()

    def best(query, limit):
        hits = desk.json("search", "--meaning", "--limit", limit, query)
        return [hit["session_id"] for hit in hits]

    found = [wanted in best(case["question"], 3) for case, wanted in zip(cases, ids, strict=True)]
    for part in (found[: len(sample["first"])], found[len(sample["first"]) :]):
        print(f"In the top three: {sum(part)} of {len(part)}")
        assert sum(part) >= 0.7 * len(part)
    for exact in ("SEC_ERROR_EXPIRED_CERTIFICATE", "10.0.4.20", "/dev/dri", "Failed password"):
        (holder,) = (wanted for c, wanted in zip(cases, ids, strict=True) if exact in str(c))
        assert best(exact, 1) == [holder]


def locomo_questions(sample):
    for each in sample["qa"]:
        evidence = set(re.findall(r"D\d+", " ".join(each["evidence"])))
        if evidence and each["category"] <= 4:
            yield each["question"], evidence


def embed_notes(embedder, notes, vectors):
    for path, text in notes.items():
        cut = pieces.cut(path, text)
        texts = {piece.key: piece.text for piece in cut.pieces}
        made = embedder.embed(list(texts.values()))
        vectors.put(path, "", cut, dict(zip(texts, made, strict=True)))


@pytest.mark.timeout(900)
def test_meaning_does_not_lower_locomo(tmp_path, caller_environ, monkeypatch):
    samples = json.loads(shared_path("recall/locomo-first-five.json").read_bytes())
    for name, value in embedding.with_real_model(caller_environ).items():
        monkeypatch.setenv(name, value)
    found = {"words": 0, "meaning": 0}
    with closing(Embedder(MeaningSettings(), 0, threading.Event())) as embedder:
        embedder.fetch()
        for sample in samples:
            notes, vectors = {}, Vectors(str(tmp_path / f"{sample['sample_id']}.vectors"))
            add_locomo(SimpleNamespace(update=notes.__setitem__), sample["conversation"])
            embed_notes(embedder, notes, vectors)
            with NoteIndex(tmp_path / sample["sample_id"]) as index:
                index.update_all(notes)
                for question, evidence in locomo_questions(sample):
                    ways = {"words": [], "meaning": embedder.nearest(question, vectors.path)}
                    for way, near in ways.items():
                        hits = index.search(question, limit=5, near=near)
                        found[way] += any(hit.session_id in evidence for hit in hits)
    print(f"LoCoMo: {found}")
    assert found["meaning"] >= found["words"] > 0
