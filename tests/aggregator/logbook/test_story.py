"""An agent stops a service: the alert, the fact and the next agent's briefing all say so."""

import json
import socket
import time

from tests.support import stores
from tests.support.fleet import files_holding, free_port

STOP = "ssh admin@box 'sudo systemctl stop jellyfin'"


def hook(host, event, session="s1", **payload):
    call = json.dumps({"session_id": session, "cwd": str(host.home), **payload})
    reply = json.loads(host.run("hook", "claude-code", event, stdin=call).stdout)
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def before(host, command, session="s1"):
    return hook(host, "PreToolUse", session, tool_name="Bash", tool_input={"command": command})


def test_from_the_command_to_the_repair(stopped, inbox):
    stopped.environ["FLEETMEM_ALERTS__URLS"] = json.dumps([f"json://{inbox.address}/"])
    served, port = stopped.serve(), free_port()
    probe = {"name": "jellyfin", "port": port, "address": "127.0.0.1"}
    desk, laptop = served.add_host("desk"), served.add_host("laptop")
    nas = served.add_host("nas", vault="memory", probes=[probe])

    def probes():
        return {(p["host"], p["name"]): p for p in served.call("verify.verify")["probes"]}

    fact, question = f"Jellyfin listens on port {port}.", "Which port does Jellyfin listen on?"
    with socket.create_server(("127.0.0.1", port)):
        desk.run("add-note", fact, "--on", "nas", "--check", f"port:{port}")
        for host in (desk, nas, laptop):
            host.sync()
        assert "checked just now" in hook(laptop, "UserPromptSubmit", "s0", prompt=question)
        assert probes()["nas", "facts"]["state"] == "ok"
    memory = served.note("Meta/memory.md")
    session = stores.ClaudeSession(desk.home, start=time.time() - 60)
    session.prompt("Quieten the media server.").command(STOP)
    for host in (desk, laptop):
        (host.home / ".ssh").mkdir()
        (host.home / ".ssh/config").write_text("Host box\n  HostName nas.lan\n")
    desk.sync()
    nas.sync()

    found = probes()
    (alert,) = (each["message"] for each in inbox.take() if "jellyfin" in each["message"])
    for said in (alert, found["nas", "jellyfin"]["detail"]):
        assert f"claude-code on desk ran `{STOP}` at " in said and session.id in said
    assert found["nas", "facts"]["state"] == "warn"
    (flag,) = served.call("dream.held")
    assert fact in flag["what"] and "failing since" in flag["what"]
    laptop.sync()
    assert [each["command"] for each in laptop.json("changes", "NAS.lan", "--since", "1h")] == [
        STOP
    ]
    assert f"$ {STOP}" in laptop.run("changes").stdout
    assert before(laptop, "echo ssh nas") == before(laptop, "ssh router uptime") == ""
    briefing = before(laptop, "ssh box uptime")
    for told in (fact, "check failing since", "Failing on nas", STOP, "claude-code on desk: "):
        assert told in briefing
    assert len(briefing) <= 1200
    assert before(laptop, "ssh nas df") == ""
    nas.sync()
    assert STOP not in before(nas, "ssh nas df") and not files_holding(STOP, nas.state)

    with socket.create_server(("127.0.0.1", port)):  # until the sync, as probes also run unasked
        nas.sync()
        found, held = probes(), served.call("dream.held")
        laptop.sync()
    assert found["nas", "facts"]["state"] == found["nas", "jellyfin"]["state"] == "ok"
    assert held == []
    briefing = before(laptop, "ssh nas uptime", "s2")
    assert "checked just now" in briefing and "ailing" not in briefing
    assert served.note("Meta/memory.md") == memory
