"""Notes as the aggregator writes them, and the labelled sets, for tests of the index."""

import json
from datetime import datetime
from pathlib import Path

from fleetmem.core.memory import attributes
from fleetmem.core.memory.items import format_item
from fleetmem.core.notes import properties
from fleetmem.core.notes.session_note import render_parts

SAMPLES = Path(__file__).resolve().parents[1] / "samples"


def said(*texts):
    """Prompts and replies in turn."""
    return [{"type": ("prompt", "reply")[n % 2], "text": text} for n, text in enumerate(texts)]


def session_notes(name, events, **values):
    """The path and text of each part of a session's note."""
    values = {
        "fleetmem_type": "session",
        "title": "Untitled",
        "agent": "codex",
        "hosts": ["desk"],
        "session_id": name,
        "session_kind": "main",
        "session_note": f"note-{name}",
        "started_at": "2026-10-11T09:00:00",
        **values,
    }
    values.setdefault("updated_at", values["started_at"])
    for number, part in enumerate(render_parts(events, values["agent"]), 1):
        own = values if number == 1 else {**values, "part": number, "updated_at": None}
        body = (
            f"<!-- fleetmem:begin session -->\n# {values['title']}\n\n"
            f"[[Hosts/linked|linked]] · [[Sessions/2026-10/index|table]]\n\n"
            f"{part}<!-- fleetmem:end -->\n"
        )
        suffix = "" if number == 1 else f" part {number}"
        yield f"Sessions/{name}{suffix}.md", properties.update(body, own)


def add_session(index, name, events, **values):
    for path, text in session_notes(name, events, **values):
        index.update(path, text)


def gate_set(name):
    """The memory, the prompts that some item helps, and the prompts that none does."""
    labelled = json.loads((SAMPLES / name).read_text())
    prompts = labelled["prompts"]
    return (
        labelled["memory"],
        [prompt for prompt in prompts if prompt["relevant"]],
        [prompt for prompt in prompts if not prompt["relevant"]],
    )


def gate_cues(name):
    """By item. They were written from the items alone."""
    lines = (SAMPLES / "cues" / name).with_suffix(".txt").read_text().splitlines()
    return dict(line.split(" ", 1) for line in lines)


def memory_note(memory, cues=None):
    lines = []
    for item in memory:
        lines.append(format_item(item["text"], item_id=item["id"]))
        lines += attributes.format_all({"cues": [cues[item["id"]]]} if cues else {})
    return "".join(f"{line}\n" for line in lines)


def add_locomo(index, conversation):
    number = 1
    while turns := conversation.get(f"session_{number}"):
        events = [
            {
                "type": "prompt" if turn["speaker"] == conversation["speaker_a"] else "reply",
                "text": f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip(),
            }
            for turn in turns
        ]
        when = conversation[f"session_{number}_date_time"]
        started_at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").isoformat()
        add_session(index, f"D{number}", events, title=turns[0]["text"][:60], started_at=started_at)
        number += 1
