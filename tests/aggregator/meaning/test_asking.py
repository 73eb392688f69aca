"""Hosts, agents and the page ask a running aggregator. The model is a scripted server."""

import json

import httpx

from fleetmem.host import connection, enrolment
from tests.support import embedding
from tests.support.fleet import TOKEN, files_holding, wait_until
from tests.support.scripted_model import ScriptedModel
from tests.support.stores import ClaudeSession

QUESTION = "Which drive was dying?"
CONCLUSION = "Replace sdc before the next scrub."
BY_WORDS = "went by words alone"


def recall(host, query):
    call = {"name": "recall", "arguments": {"query": query}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    reply = host.run("mcp", "--agent", "codex", stdin=json.dumps(request) + "\n").stdout
    return json.loads(reply)["result"]["content"][0]["text"]


def page(aggregator, query):
    url, headers = f"http://{aggregator.web_address}/search", {"Authorization": f"Bearer {TOKEN}"}
    return httpx.get(url, params={"q": query}, headers=headers, trust_env=False, timeout=60).text


def with_a_session(aggregator):
    desk = aggregator.add_host("desk")
    ClaudeSession(desk.home).prompt("sdc has 184 reallocated sectors").reply(CONCLUSION)
    desk.sync()
    return desk


def test_each_way_in_finds_by_meaning_within_its_share_and_scope(stopped, monkeypatch):
    with ScriptedModel(embedding.by_subject) as server:
        stopped.environ |= embedding.with_server(server)
        desk, guest = with_a_session(stopped.serve()), stopped.add_host("guest", vault="memory")
        (other := desk.home / "other").mkdir()
        desk.run("add-note", "A UPS carries the rack for 22 minutes.")
        desk.run(
            "add-note", "The UPS of this project is emulated.", "--scope", "project", cwd=other
        )
        desk.sync()
        embedding.wait_until_embedded(stopped)

        for account in (desk, stopped):
            (hit,) = account.json("search", "--meaning", QUESTION)
            assert hit["snippet"] == CONCLUSION
            assert stopped.note(hit["path"])[hit["offset"] :].startswith(CONCLUSION)
        assert desk.json("search", QUESTION) == []
        assert desk.json("search", "--meaning", QUESTION, "--agent", "codex") == []
        assert CONCLUSION in page(stopped, QUESTION)
        told = recall(desk, "a dying thing, or a blackout")
        assert f"[Concluded] {CONCLUSION}" in told and "22 minutes" in told
        assert "emulated" not in told and BY_WORDS not in told

        monkeypatch.setenv("FLEETMEM_HOME", str(guest.state))
        with connection.connect(enrolment.load()) as link:
            reply, _ = link.ask("nearest", query="dying blackout", seconds=30.0)
        assert reply["near"] and all(path.endswith("memory.md") for path, *_ in reply["near"])

        desk.run("config", "redact_patterns", "LAB-[0-9]+")
        desk.run("search", "--meaning", "zanzibar LAB-4711 <private>marmot</private>")
        sent = server.requests[-1].text
        assert "zanzibar" in sent and "4711" not in sent and "marmot" not in sent
        assert files_holding("zanzibar", stopped.folder) == []


def test_with_no_model_to_be_had_all_else_works_and_says_why(stopped):
    stopped.environ |= {"FLEETMEM_MEANING__ENABLED": "true", "HF_HUB_OFFLINE": "1"}
    desk = with_a_session(stopped.serve())
    wait_until(lambda: "cannot be fetched" in stopped.log.read_text(), 120)
    assert "Fetching the embedding model" in stopped.log.read_text()
    (probe,) = (each for each in stopped.json("verify")["probes"] if each["name"] == "meaning")
    assert probe["state"] == "warn" and "meaning.enabled" in probe["remedy"]
    assert "cannot be fetched" in desk.run("search", "--meaning", "sectors", expect=1).stderr
    for told in (recall(desk, "sectors"), page(stopped, "sectors")):
        assert BY_WORDS in told and "184" in told


def test_turned_off_it_starts_nothing(served):
    assert "turned off" in served.run("search", "--meaning", "sectors", expect=1).stderr
    assert embedding.children_of(served.process.pid) == []
    assert not (served.state / "aggregator/vectors.db").exists()
