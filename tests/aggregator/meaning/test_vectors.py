"""What is embedded, and how the vectors follow the notes. The model is a scripted server."""

import json
import os
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from fleetmem.aggregator import app, settings
from fleetmem.aggregator.api import operations
from fleetmem.aggregator.meaning import process, worker
from fleetmem.aggregator.probes.of_aggregator import meaning as probe
from fleetmem.aggregator.publish import publisher
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from tests.support import embedding
from tests.support.fleet import files_holding, wait_until
from tests.support.local import events, note_of, push, session
from tests.support.scripted_model import Raw, ScriptedModel

ASKED = "Is sdc fine? It has 184 reallocated sectors."
FANS = "The fans of the rack server are pinned by a script."


class Lab:
    def __init__(self, aggregator, server):
        self.aggregator, self.server = aggregator, server
        self.worker = worker.Worker(aggregator.meaning, aggregator.catalog, aggregator.stopping)

    def embed(self):
        """The texts that this took."""
        self.server.requests.clear()
        self.aggregator.catalog.refresh()
        self.worker.catch_up()
        return [text for request in self.server.requests for text in request.body["input"]]

    def near(self, query):
        return [each.item or each.path for each in self.aggregator.meaning.nearest(query, 60).near]

    def remember(self, *lines):
        (self.aggregator.vault.root / "Meta/memory.md").write_text("\n".join(lines) + "\n")

    def verdict(self, later=0):
        found = probe.observe(self.aggregator, thorough=False)
        return probe.judge(found, found.progressed_at + later)


@pytest.fixture
def server():
    with ScriptedModel(embedding.by_subject) as server:
        yield server


@pytest.fixture
def opened(server, tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "_NICENESS", 0)  # beside other tests it would hardly run

    @contextmanager
    def opened(**changes):
        meaning = {"enabled": True, "base_url": server.url, "model": "one", **changes}
        with app.opened(settings.load({"vault": tmp_path / "vault", "meaning": meaning})) as found:
            publisher.open_vault(found)
            with closing((lab := Lab(found, server)).worker):
                yield lab

    return opened


@pytest.fixture
def lab(opened):
    with opened() as lab:
        yield lab


def stored_vectors():
    with closing(sqlite3.connect(aggregator_path("vectors.db"))) as db:
        return dict(db.execute("SELECT path, vectors FROM notes"))


def test_prompts_conclusions_and_items_are_embedded_once_however_they_grow_or_move(lab):
    header = session(title="A look at the pool")
    narration = {"type": "reply", "text": "Let me read the SMART table first."}
    command = {"type": "command", "text": "smartctl --all /dev/sdc"}
    closing_reply = {"type": "reply", "text": "Replace it before the next scrub."}
    push(lab.aggregator, header, events(ASKED, narration, command, closing_reply))
    lab.remember(
        f"- {FANS} <private>The PIN is in the drawer.</private> ^m-00000a",
        "  - cues: the cupboard hums",
        "- Log in with sshpass -p Tr0ub4dor-x9 ssh nas. ^m-00000b",
    )
    sent = "\n".join(lab.embed())
    assert all(text in sent for text in (ASKED, "next scrub", "at the pool", FANS, "cupboard hums"))
    assert not any(text in sent for text in ("SMART table", "smartctl", "drawer", "Tr0ub4dor"))
    assert "sshpass" in sent
    assert lab.near("too loud") == ["m-00000a"]
    assert lab.embed() == []

    push(lab.aggregator, header, events("And does the UPS work?", first=4))
    lab.remember("- Mail to Gmail lands in spam. ^m-00000a")
    sent = "\n".join(lab.embed())
    assert "UPS work" in sent and "lands in spam" in sent and "next scrub" not in sent
    assert (lab.near("too loud"), lab.near("junk")) == ([], ["m-00000a"])

    note = note_of(lab.aggregator, header)
    moved = note.rename(note.with_name("Renamed by hand.md"))
    assert lab.embed() == []
    assert lab.near("dying") == [str(moved.relative_to(lab.aggregator.vault.root))]
    assert not any(note.name in path for path in stored_vectors())


@pytest.mark.parametrize("is_on", [True, False])
def test_forget_and_scrub_reach_the_file_and_spare_the_rest_without_a_model(opened, is_on):
    gone, scrubbed, kept = (session(title=title) for title in ("Quokka", "Wombat", "Numbat"))
    with opened() as lab:
        for header, text in ((gone, ASKED), (scrubbed, "The UPS has code hunter-4711-x.")):
            push(lab.aggregator, header, events(text))
        push(lab.aggregator, kept, events(FANS))
        lab.embed()
        before = stored_vectors()
    lab.server.script = lambda request: Raw(500, "{}")
    with opened(enabled=is_on) as lab:
        operations.forget_by_id(lab.aggregator, gone["id"])
        operations.run(lab.aggregator, "memory.scrub", {"secret": "hunter-4711-x"})
    with open(aggregator_path("vectors.db"), "rb") as file:
        on_disk = file.read()
    prompt_of = {
        path.split()[1]: before[path][64:128]
        for path in before
        if "bat (" in path or "Quokka" in path
    }
    assert {title: vector in on_disk for title, vector in prompt_of.items()} == {
        "Quokka": False, "Wombat": False, "Numbat": True,
    }  # fmt: skip
    assert files_holding("Quokka", aggregator_path()) == []


def test_what_is_forgotten_while_the_model_computes_is_not_stored(lab):
    header = session(title="Quokka")
    push(lab.aggregator, header, events(ASKED))

    def forget_meanwhile(request):
        if ASKED in request.body["input"]:  # it would wait for ever if the worker held a lock
            operations.forget_by_id(lab.aggregator, header["id"])
        return embedding.by_subject(request)

    lab.server.script = forget_meanwhile
    assert ASKED in lab.embed()
    assert files_holding("Quokka", aggregator_path()) == []


def test_another_model_or_a_damaged_file_makes_the_vectors_again(opened):
    def reversed_vectors(request):
        data = [{"embedding": embedding.vector_of(text)[::-1]} for text in request.body["input"]]
        return Raw(200, json.dumps({"data": data}))

    with opened() as lab:
        push(lab.aggregator, session(), events(ASKED))
        lab.embed()
    with opened() as lab:
        assert ASKED not in lab.embed()
    with opened(model="two") as lab:
        with pytest.raises(FleetmemError, match="Nothing is embedded yet"):
            lab.near("dying")
        assert ASKED in lab.embed()
        lab.server.script = reversed_vectors  # under the same name
        push(lab.aggregator, session(), events(FANS))
        assert ASKED in lab.embed()
        with open(aggregator_path("vectors.db"), "wb") as file:
            file.write(b"rubbish" * 1000)
        with pytest.raises(FleetmemError, match="damaged"):
            lab.near("dying")
        assert ASKED in lab.embed()
        assert len(lab.near("dying")) == 1


def test_a_servers_failures_have_remedies_and_quote_nothing(opened):
    with opened(api_key=" key-for-tests\n") as lab:
        lab.embed()
        assert lab.server.requests[0].headers["authorization"] == "Bearer key-for-tests"
        assert lab.server.requests[0].path == "/v1/embeddings"
        for answer, said in [
            (Raw(401, '{"error": "key-for-tests is wrong for dying"}'), "401.*meaning.api_key"),
            (Raw(404, "{}"), "404.*meaning.model"),
            (Raw(200, "<html>dying</html>"), "a vector for each text"),
            (Raw(200, '{"data": [{"embedding": [1, 2]}]}'), "a vector for each text"),
        ]:
            lab.server.script = lambda request, answer=answer: answer
            with pytest.raises(FleetmemError, match=said) as raised:
                lab.near("dying")
            assert "key-for" not in str(raised.value) and "dying" not in str(raised.value)
        released = threading.Event()
        lab.server.script = lambda request: released.wait(60) and embedding.by_subject(request)
        with pytest.raises(FleetmemError, match="did not answer within"):
            lab.aggregator.meaning.nearest("dying", 0.05)
        released.set()


def test_a_note_that_the_server_refuses_holds_up_no_other(lab):
    push(lab.aggregator, session(), events(FANS))
    lab.aggregator.catalog.refresh()
    push(lab.aggregator, session(), events(ASKED))
    lab.server.script = lambda r: Raw(400, "{}") if ASKED in r.text else embedding.by_subject(r)
    for _ in range(2):
        with pytest.raises(FleetmemError, match="400"):
            lab.embed()
    assert len(lab.near("loud")) == 1
    assert (lab.verdict().state, lab.verdict(later=3600).state) == ("ok", "warn")
    assert "1 note(s) wait" in lab.verdict(later=3600).detail


def test_the_model_leaves_when_idle_and_comes_back(lab, monkeypatch):
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.3)
    before = set(embedding.children_of(os.getpid()))
    push(lab.aggregator, session(), events(ASKED))
    lab.embed()
    assert len(lab.near("dying")) == 1
    wait_until(lambda: set(embedding.children_of(os.getpid())) <= before)
    assert len(lab.near("dying")) == 1


@pytest.mark.parametrize(
    ("given", "said"),
    [({"base_url": "http://gpu.lan:11434"}, "model's name"), ({"model": "nomic"}, "add base_url")],
)
def test_settings_that_cannot_work_are_refused(given, said):
    with pytest.raises(FleetmemError, match=said):
        settings.load({"meaning": given})
