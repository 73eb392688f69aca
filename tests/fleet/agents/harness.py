"""Runs a real agent program where it can reach nothing but a scripted model.

`run_agent` starts this module again in new network and process namespaces. There it serves the
model and runs the program, with an empty environment. Whatever the program or its hooks leave
running ends with the namespace.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fleetmem.host.integrations.agents import codex
from fleetmem.host.integrations.contract import Setup
from tests.fleet.agents import prepare
from tests.fleet.agents.programs import LAUNCHERS, Turn
from tests.support.scripted_model import Request, ScriptedModel, ToolCall

CHECKOUT = Path(__file__).resolve().parents[3]
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
SECONDS = 150


def run_agent(agent, home, cwd, prompt, failing_command=None, environ=None):
    """One turn; returns the `Request`s that reached the model.

    With `failing_command`, the model first asks the agent to run it. `environ` is added to the
    program's own variables.
    """
    assert prepare.is_prepared(), prepare.FIRST
    job = {
        "agent": agent,
        "home": str(home),
        "cwd": str(cwd),
        "prompt": prompt,
        "command": failing_command,
        "environ": environ or {},
        "programs": str(prepare.folder() / "node_modules" / ".bin"),
        "path": f"{prepare.node_folder()}:{SYSTEM_PATH}",
    }
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    namespaces = ["unshare", *as_root, "--net", "--pid", "--mount-proc", "--kill-child"]
    inside = subprocess.run(
        [*namespaces, sys.executable, "-m", __name__],
        input=json.dumps(job),
        env={"PATH": SYSTEM_PATH, "PYTHONPATH": f"{CHECKOUT}:{CHECKOUT / 'agent'}"},
        capture_output=True,
        text=True,
    )
    assert inside.returncode == 0, f"{agent} failed:\n{inside.stderr}"
    return [Request(*fields) for fields in json.loads(inside.stdout)]


def trust_codex_hooks(home, workspace=None):
    """What Codex writes when a person approves our hooks, and the workspace if one is given."""
    setup = Setup("", {"HOME": str(home)}, workspace and str(workspace))
    (home / ".codex").mkdir(exist_ok=True)
    with open(home / ".codex" / "config.toml", "a") as config:
        for key, digest in codex.hook_hashes(setup).items():
            config.write(f'\n[hooks.state.{json.dumps(key)}]\ntrusted_hash = "{digest}"\n')
        if workspace:
            config.write(f'\n[projects.{json.dumps(str(workspace))}]\ntrust_level = "trusted"\n')


def _script(launch, command):
    waiting = [command] if command else []

    def answer(request):
        if ":generateContent" in request.path:  # Gemini CLI's router
            return json.dumps({"complexity_reasoning": "Simple.", "complexity_score": 10})
        if waiting and launch.shell_tool in request.tools:
            arguments = {launch.command_argument: waiting.pop(), "description": "Run it"}
            return ToolCall(launch.shell_tool, arguments)
        return "Done."

    return answer


def _run_inside(job):
    assert os.getpid() == 1, "Only `run_agent` may start this."
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    routes = subprocess.run(["ip", "route"], capture_output=True, check=True).stdout
    assert not routes, "The namespace has a way out."
    with (
        ScriptedModel() as model,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        turn = Turn(model.url, job["prompt"], Path(job["home"]), job["cwd"], Path(scratch))
        launch = LAUNCHERS[job["agent"]](turn)
        model.script = _script(launch, job["command"])
        basics = {"HOME": job["home"], "PATH": job["path"], "TMPDIR": scratch, "LANG": "C.UTF-8"}
        program = subprocess.run(
            [f"{job['programs']}/{launch.arguments[0]}", *launch.arguments[1:]],
            cwd=job["cwd"],
            env=basics | launch.environ | job["environ"],
            input=launch.stdin.encode(),
            stdout=sys.stderr,
            timeout=SECONDS,
        )
    json.dump(model.requests, sys.stdout)
    return program.returncode


if __name__ == "__main__":
    sys.exit(_run_inside(json.load(sys.stdin)))
