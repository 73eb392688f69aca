"""Our hooks in JavaScript, under Node, leave the user's turn alone whatever the program does."""

import json
import subprocess

import pytest

from fleetmem.host.integrations import install
from tests.fleet.agents import prepare

# Each calls every hook with nothing, then sends a long prompt, and leaves what it got in `added`.
OPENCODE_1 = """
const hooks = await script.server({ directory: "/src" })
for (const hook of Object.values(hooks)) await hook(undefined, null)
const output = { parts: [{ type: "text", text, id: "p", sessionID: "s", messageID: "m" }] }
await hooks["chat.message"]({ sessionID: "s" }, output)
const added = output.parts.slice(1).map((part) => part.text)
"""
OPENCODE_2 = """
const hooks = {}
const hook = (name, handler) => (hooks[name] = handler)
const session = { hook, get: async () => ({}) }
await script.setup({ location: { directory: "/src" }, session, tool: { hook } })
for (const hook of Object.values(hooks)) await hook(undefined)
const input = { sessionID: "s", prompt: { text } }
await hooks.prompt(input)
const messages = [{ content: [], metadata: input.metadata }]
await hooks.context({ messages })
const added = messages[0].content.map((part) => part.text)
"""
PI = """
const hooks = {}, added = []
script({ on: (name, hook) => (hooks[name] = hook), sendMessage: (one) => added.push(one.content) })
for (const hook of Object.values(hooks)) await hook(undefined, null)
await hooks.input({ text }, { cwd: "/src", sessionManager: { getSessionId: () => "s" } })
"""
PI_BEFORE_COMMAND = """
const hooks = {}, added = []
script({ on: (name, hook) => (hooks[name] = hook) })
const context = { cwd: "/src", sessionManager: { getSessionId: () => "s" }, hasUI: true }
for (const confirm of [async () => true, async () => false, undefined]) {
  const call = { toolName: "bash", input: { command: "ls" } }
  added.push((await hooks.tool_call(call, { ...context, ui: { confirm } }))?.block ?? false)
}
"""
PI_AFTER_COMMAND = """
const hooks = {}
script({ on: (name, hook) => (hooks[name] = hook) })
const context = { cwd: "/src", sessionManager: { getSessionId: () => "s" } }
const result = { toolName: "bash", input: { command }, content: [], isError: false }
const added = JSON.stringify((await hooks.tool_result(result, context)) ?? {})
"""
ANSWERING = """echo '{"additionalContext": "é"}'"""


def run(agent, driver, behaviour, home, tmp_path, before=""):
    program = tmp_path / "fleetmem"
    if behaviour:
        program.write_text(f"#!/bin/sh\n{behaviour}\n")
        program.chmod(0o755)
    install.install([agent], str(program), {"HOME": str(home)}, tmp_path / "state")
    next(home.rglob("fleetmem.js")).rename(tmp_path / "script.mjs")
    (tmp_path / "driver.mjs").write_text(
        f'{before}\nconst script = (await import("./script.mjs")).default\n'
        f'const text = "x".repeat(200_000)\n{driver}\nconsole.log(JSON.stringify(added))'
    )
    node = [prepare.node_folder() / "node", tmp_path / "driver.mjs"]
    return json.loads(subprocess.check_output(node, text=True, env={}))


@pytest.mark.parametrize(
    ("agent", "driver"),
    [("opencode", OPENCODE_1), ("opencode", OPENCODE_2), ("pi", PI)],
    ids=["opencode", "opencode-2", "pi"],
)
@pytest.mark.parametrize(
    ("behaviour", "added"),
    [
        (ANSWERING, ["é"]),
        ("""echo '{"additionalContext": 7}'""", []),
        ("echo rubbish; exit 2", []),
        (None, []),
    ],
)
def test_turn_goes_on(agent, driver, behaviour, added, home, tmp_path):
    assert run(agent, driver, behaviour, home, tmp_path) == added


@pytest.mark.parametrize(
    ("decision", "blocked"),
    [("ask", [False, True, True]), ("deny", [True] * 3), ("rubbish", [False] * 3)],
)
def test_pi_asks_the_person_and_takes_only_yes(decision, blocked, home, tmp_path):
    reply = json.dumps({"permissionDecision": decision, "permissionDecisionReason": "No."})
    assert run("pi", PI_BEFORE_COMMAND, f"echo '{reply}'", home, tmp_path) == blocked


@pytest.mark.parametrize(
    ("command", "is_asked"),
    [("ssh nas ls", True), ("mosh nas", True), ("docker --context nas ps", True), ("ls", False)],
)
def test_a_script_asks_after_each_command_that_may_connect(command, is_asked, home, tmp_path):
    given = f"const command = {json.dumps(command)}"
    added = run("pi", PI_AFTER_COMMAND, ANSWERING, home, tmp_path, given)
    assert ("é" in added) == is_asked


def test_a_program_that_hangs_is_not_waited_for(home, tmp_path):
    assert run("opencode", OPENCODE_1, "exec sleep 600", home, tmp_path) == []


def test_an_early_opencode_can_call_what_is_exported(home, tmp_path):
    early = "globalThis.Bun = { semver: { satisfies: () => true } }"
    driver = OPENCODE_1.replace("script.server", "script")
    assert run("opencode", driver, ANSWERING, home, tmp_path, early) == ["é"]
