"""The real programs accept what `install` writes, and hand our text to the model."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from fleetmem.host.integrations import wiring
from tests.fleet.agents.harness import CHECKOUT, run_agent, trust_codex_hooks
from tests.fleet.agents.programs import LAUNCHERS

PROMPT = "Move jellyfin to port 8920."
# The pause is for Qwen Code, which can lose the output of a command that ends at once.
FAILING = "cat docker-compose.yml; sleep 0.5; false"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls.jsonl"


@pytest.fixture
def program(tmp_path, log):
    path = tmp_path / """Zoë's "lab" data""" / "bin" / "fleetmem"
    path.parent.mkdir(parents=True)
    stand_in = [sys.executable, str(Path(__file__).with_name("stand_in.py")), str(log)]
    command = shlex.join(["/usr/bin/env", f"PYTHONPATH={CHECKOUT / 'agent'}", *stand_in])
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("agent", LAUNCHERS)
def test_real_program_delivers_our_text_and_starts_our_server(agent, home, tmp_path, program, log):
    project = tmp_path / "homelab"
    project.mkdir()
    (home / ".claude").mkdir()
    (home / ".claude" / "CLAUDE.md").write_text("MARK-own-instructions\n")
    where = (program, {"HOME": str(home)}, tmp_path / "state")
    assert wiring.install([agent], *where).ok
    if agent == "codex":
        trust_codex_hooks(home)

    requests = run_agent(agent, home, project, PROMPT, failing_command=FAILING)

    first, *_, last = [request.text for request in requests if request.tools]
    for expected in (PROMPT, "MARK-start", "MARK-prompt", "Shared memory (fleetmem)"):
        assert expected in first
    assert "MARK-failure" in last
    assert "MARK-stop" not in last
    assert ("MARK-own-instructions" in first) == (agent in ("claude-code", "opencode"))
    assert "fleetmem-curate" in first

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert {"mcp": "tools/list", "agent": agent} in entries
    calls = [entry for entry in entries if entry.get("moments")]
    assert [call["prompt"] for call in calls if call["prompt"]] == [PROMPT]
    error = "cat: docker-compose.yml: No such file or directory"
    assert [call["failure"] for call in calls if call["failure"]] == [[FAILING, error, 1, False]]
    assert calls[-1]["moments"] == ["stop"]
    assert {(call["session_id"], *call["workspaces"]) for call in calls} == {
        (calls[0]["session_id"], str(project))
    }

    # The program may have rewritten its settings.
    (status,) = wiring.inspect([agent], *where)
    assert (status.hooks, status.mcp, status.findings.steps) == (True, True, ())
    assert not wiring.install([agent], *where, dry_run=True).changed
    assert wiring.uninstall([agent], *where).ok
    (status,) = wiring.inspect([agent], *where)
    assert (status.hooks, status.mcp) == (False, False)
