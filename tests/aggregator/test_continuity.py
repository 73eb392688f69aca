"""Work stops in Claude Code on the desk, and goes on in Codex in another clone on the laptop."""

import json
import re
import subprocess
import time

from tests.support.fleet import wait_until
from tests.support.stores import ClaudeSession

OBJECTIVE = "Serve every app through caddy with automatic certificates."
TASK = "Move jellyfin behind the proxy"
DECISION = "Use the DNS challenge, since port 80 is closed upstream."
WRAP_UP = "Caddy is installed and serves gitea; jellyfin is untested."
NEXT_STEP = "Try playback from the living room"
LAST_REPLY = "The gitea vhost answers with a valid certificate."
EVERYTHING = (OBJECTIVE, TASK, DECISION, WRAP_UP, NEXT_STEP, LAST_REPLY)


def clone(folder, remote):
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
    return folder


def codex_hook(host, event, **payload):
    """Runs the command that `install` wrote into Codex's settings, with an empty environment."""
    (group,) = json.loads((host.home / ".codex/hooks.json").read_text())["hooks"][event]
    command, sent = group["hooks"][0]["command"], json.dumps(payload, default=str).encode()
    reply = json.loads(subprocess.check_output(command, shell=True, input=sent, env={}))
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_the_second_agent_knows_the_work_and_a_namesake_does_not(served):
    desk, laptop = served.add_host("desk"), served.add_host("laptop")
    over_ssh = clone(desk.home / "homelab", "git@example.com:me/homelab.git")
    over_https = clone(laptop.home / "src/lab", "https://example.com/me/homelab")
    namesake = clone(laptop.home / "other/homelab", "https://example.com/stranger/homelab")

    session = ClaudeSession(desk.home, cwd=over_ssh, start=time.time() - 60)
    session.prompt("Put gitea behind caddy.").reply(LAST_REPLY)
    author = ("--agent", "claude-code", "--session", session.id, "--workspace", over_ssh)
    desk.sync()
    desk.run("task", "objective", OBJECTIVE, *author)
    desk.run("task", "add", TASK, *author)
    desk.run("add-note", DECISION, "--scope", "project", "--category", "decision", *author)
    desk.run("wrap-up", WRAP_UP, "--next", NEXT_STEP, *author)
    laptop.run("install", "--agent", "codex")
    laptop.sync()

    packet = codex_hook(laptop, "SessionStart", session_id="second", cwd=over_https)
    assert all(text in packet for text in EVERYTHING), packet
    assert "Also active in this project:\n- claude-code on desk" in packet

    unrelated = codex_hook(laptop, "SessionStart", session_id="third", cwd=namesake)
    for prompt in EVERYTHING:
        unrelated += codex_hook(
            laptop, "UserPromptSubmit", session_id="third", cwd=namesake, prompt=prompt
        )
    assert unrelated == ""

    # The end of the turn syncs, and so the desk learns who was given its decision.
    item_id = re.search(r"m-\w+", packet)[0]
    codex_hook(laptop, "Stop", session_id="second", cwd=over_https)
    wait_until(lambda: served.call("memory.given_to", item=item_id), what="the record")
    served.stop()
    assert DECISION in codex_hook(laptop, "SessionStart", session_id="offline", cwd=over_https)
    served.serve()
    for account in (desk, served):
        why = account.json("why", item_id)
        assert why["source"] == "desk, claude-code" and why["source_path"].startswith("Sessions/")
        given = [(row["host"], row["agent"], row["session_id"]) for row in why["given_to"]]
        assert ("laptop", "codex", "second") in given
    assert OBJECTIVE in served.run("context", "--workspace", over_https).stdout
    laptop.sync()  # waits for the syncs that the hooks began
