"""Sessions to dream about, and answers for a scripted model to give."""

import json
import re

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.dream import cues, second_opinion, status
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from tests.support.local import events, push, session
from tests.support.stores import ClaudeSession

LESSON = "Use `docker compose`, not `docker-compose`, because the old program is not installed."
FACT = "Jellyfin listens on port 8920."
JOURNAL, LESSONS, MEMORY = "Meta/dream-journal.md", "Meta/lessons.md", "Meta/memory.md"


def failed(command, error):
    return {"type": "command", "text": command, "failed": True, "exit_code": 1, "error": error}


def worked(command):
    return {"type": "command", "text": command, "failed": False}


def reply(text):
    return {"type": "reply", "text": text}


EDIT = {"type": "edit", "path": "src/app.py"}
FIXED = (
    "Start the media stack.",
    failed("docker-compose up -d", "bash: docker-compose: command not found"),
    worked("docker compose up -d"),
    reply("The media stack is up."),
)
CLEAN = ("Move jellyfin to port 8920.", EDIT, reply("Jellyfin now listens on port 8920."))


def fix_something(home):
    """`FIXED`, as Claude Code writes it."""
    written = ClaudeSession(home).prompt("Start the media stack.")
    written.command("docker-compose up -d", "bash: docker-compose: command not found", 127)
    written.call("Bash", {"command": "docker compose up -d"}, "toolu_2").result(call_id="toolu_2")
    return written.reply("The media stack is up.")


def answer(summary="", **lists):
    empty = {"facts": [], "lessons": [], "merges": [], "retirements": []}
    return json.dumps({"summary": summary, **empty, **lists})


def lesson(text=LESSON, evidence=(2, 3), **fields):
    return {"text": text, "evidence": evidence, "topic": "Containers", "same_as": "", **fields}


def fact(text=FACT, evidence=(3,), quote="now listens on port 8920", **fields):
    usual = {"category": "project_fact", "scope": "global", "replaces": ""}
    return {"text": text, "evidence": evidence, "quote": quote, **usual, **fields}


def whole_answer():
    """Teaches `LESSON`, with every field of the schema, since the real `claude` insists on them."""
    taught = lesson(scope="global", cues=["start the containers"])
    return answer(title="", outcome="", lessons=[taught])


def verdicts(*given):
    return json.dumps({"verdicts": [{"proposal": n, "verdict": v} for n, v in enumerate(given, 1)]})


def asked_first(script, opinion=None):
    """The script answers about sessions. Unless told otherwise, the model stands by it."""

    def answering(request):
        if second_opinion.SYSTEM in request.text:
            return opinion or verdicts(*["keep"] * 12)
        if cues.SYSTEM in request.text:
            return '{"items": []}'
        return script(request)

    return answering


@asked_first
def sensible(request):
    """What a good model says about `FIXED` and `CLEAN`."""
    if failure := re.search(r"^\[(\d+)\] command FAILED: docker-compose", request.text, re.M):
        steps = [int(failure[1]), int(failure[1]) + 1]
        return answer("Started the media stack.", lessons=[lesson(evidence=steps)])
    if "[3] agent: Jellyfin now listens on port 8920" in request.text:
        return answer("Moved Jellyfin to port 8920.", facts=[fact()])
    return answer()


class Nights:
    """An aggregator in this process, with a scripted model behind the engine openai."""

    def __init__(self, aggregator, model):
        self.aggregator, self.model = aggregator, model
        self.settings = {"engine": "openai", "base_url": f"{model.url}/v1", "model": "scripted"}

    def add(self, *specs, host="desk", day=11, **header):
        moment = f"2026-10-{day:02}T09:00:00Z"
        header = session(started_at=moment, updated_at=moment, **header)
        push(self.aggregator, header, events(*specs), host=host)
        return header

    def run(self, says=None, dry_run=False, opinion=None, **settings):
        """`says` answers every question about a session from now on, or is a script."""
        if says is not None:
            self.model.script = asked_first(says if callable(says) else lambda _: says, opinion)
        return operations.dream(self.aggregator, self.settings | settings, dry_run)

    def configure(self, **settings):
        chosen = self.aggregator.settings.dream.overridden(self.settings | settings)
        self.aggregator.settings = self.aggregator.settings.model_copy(update={"dream": chosen})

    def note(self, path):
        return self.aggregator.vault.read(path)

    def save_by_hand(self, path, text):
        file = self.aggregator.vault.root / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode())

    def id_of(self, text):
        return next(
            k.item.id for k in NightlyWriter(self.aggregator).items() if k.item.text == text
        )

    @property
    def texts(self):
        return [kept.item.text for kept in NightlyWriter(self.aggregator).items()]

    @property
    def status(self):
        return status.current(self.aggregator)
