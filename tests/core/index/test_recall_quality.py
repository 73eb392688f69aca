"""The figures of docs/recall.md and docs/search.md. `pytest -s` prints them."""

import json
import re

import pytest

from fleetmem.core.index import NoteIndex, relevance
from tests.support.indexed_notes import SAMPLES, add_locomo, gate_cues, gate_set, memory_note
from tests.support.shared import shared_path


@pytest.mark.parametrize("has_cues", [False, True], ids=["plain", "with cues"])
@pytest.mark.parametrize(
    ("name", "least_helped"),  # without cues, and with them
    [
        ("gate-open.json", (0.8, 0.85)),
        ("gate-second.json", (0.8, 0.9)),
        ("gate-third.json", (0.65, 0.85)),
        ("gate-fourth.json", (0.65, 0.75)),
        ("gate-fifth.json", (0.65, 0.75)),
        ("gate-held-out.json", (0.7, 0.8)),
    ],
)
def test_the_gate_helps_often_and_seldom_disturbs(index, name, least_helped, has_cues):
    memory, positives, negatives = gate_set(name)
    index.update("Meta/memory.md", memory_note(memory, gate_cues(name) if has_cues else None))
    coding = (SAMPLES / "coding-prompts.txt").read_text().splitlines()

    def given(text):
        return {found.item.id for found in relevance.relevant_items(index, text)}

    helped = sum(bool(given(prompt["text"]) & set(prompt["relevant"])) for prompt in positives)
    disturbed = sum(bool(given(prompt["text"])) for prompt in negatives)
    print(f"{name}: {helped} of {len(positives)} helped, {disturbed} of {len(negatives)} disturbed")
    assert helped / len(positives) >= least_helped[has_cues]
    assert disturbed <= 3
    assert sum(bool(given(text)) for text in coding) / len(coding) <= 0.06


def test_search_finds_the_evidence_for_locomo_questions(tmp_path):
    outcomes = []
    for sample in json.loads(shared_path("recall/locomo-first-five.json").read_bytes()):
        with NoteIndex(tmp_path / sample["sample_id"]) as index:
            add_locomo(index, sample["conversation"])
            for question in sample["qa"]:
                evidence = set(re.findall(r"D\d+", " ".join(question["evidence"])))
                if evidence and question["category"] <= 4:
                    hits = index.search(question["question"], limit=5)
                    outcomes.append(any(hit.session_id in evidence for hit in hits))
    print(f"LoCoMo: {sum(outcomes)} of {len(outcomes)}")
    assert sum(outcomes) / len(outcomes) >= 0.92
