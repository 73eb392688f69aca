"""Where Antigravity keeps things."""

from __future__ import annotations

from fleetmem.host.sources import files

INDEX = "conversation_summaries.db"
LOGS = "/.system_generated/logs"
FULL, ABRIDGED = NAMES = ("transcript_full.jsonl", "transcript.jsonl")


def data_folders(home: str) -> list[str]:
    listing = files.entries(f"{home}/.gemini")
    return [entry.path for entry in listing if entry.name.startswith("antigravity")]
