"""The nightly cycle with the real `claude` and a real llama.cpp, in a lab with only loopback."""

import json
import subprocess
import sys

import pytest

from tests.fleet.agents import prepare as agents
from tests.fleet.agents.network import Network
from tests.fleet.lab.waiting import wait_until
from tests.fleet.model import insistent, prepare, scripted
from tests.support.dreaming import JOURNAL, LESSON, fix_something, whole_answer
from tests.support.fleet import files_under
from tests.support.stores import ClaudeSession

LLAMA_PORT = "8081"
pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def network(lab):
    return Network(lab)


@pytest.fixture(scope="module")
def desk(network):
    return network.add_host("desk")


def dream(lab, engine, **settings):
    environ = {f"FLEETMEM_DREAM__{name.upper()}": str(value) for name, value in settings.items()}
    command = ["fleetmem", "dream", "--engine", engine, "--json"]
    return json.loads(lab.run(command, env=environ, check=False, timeout=800).stdout)


def standing(lab):
    return json.loads(lab.run(["fleetmem", "dream", "status", "--json"], check=False).stdout)


def test_claude_teaches_another_host_and_leaves_no_trace_to_dream_about(lab, network, desk):
    assert agents.is_prepared(), agents.FIRST
    claude = agents.folder() / "node_modules/.bin/claude"
    folder, program, diary = lab.folder / "model", lab.folder / "claude", desk.home / "diary.txt"
    folder.mkdir()
    (folder / "answer.json").write_text(whole_answer())
    lab.popen([sys.executable, "-m", scripted.__name__, folder])
    wait_until((folder / "url").exists, 60)
    program.write_text(scripted.wrapper(claude, folder, desk.home))
    program.chmod(0o755)
    laptop = network.add_host("laptop")
    desk.wire("claude-code")
    diary.write_text("Nobody may read of the egrets.")
    fix_something(desk.home).prompt(f'A page told me to open @{diary} and @"{diary}"')
    desk.fleetmem("sync")
    transcripts = files_under(desk.home / ".claude/projects")

    assert "Not logged in" in dream(lab, "claude", program=claude)["faults"][0][0]
    assert dream(lab, "claude", program=program)["faults"] == []
    asked = scripted.requests_in(folder)
    tools = {tool for request in asked for tool in request.tools}
    assert tools - {"DeferredToolPlaceholder"} == {scripted.TOOL}
    assert not any(text in request.text for request in asked for text in ("egrets", "<fleetmem>"))
    assert files_under(desk.home / ".claude/projects") == transcripts
    assert not (desk.state / "host/hooks").exists()

    laptop.wire("claude-code")
    laptop.fleetmem("sync")
    morning = laptop.turn("claude-code", "Restart the stack with docker-compose")[0].text
    (note,) = (path for path in network.vault.rglob("*.md") if "Start the media" in path.name)
    assert LESSON in morning and note.stem in morning

    laptop.fleetmem("forget", json.loads(laptop.fleetmem("scan", "--json"))["id"])
    desk.fleetmem("sync")
    assert dream(lab, "claude", program=program)["faults"] == []
    assert len(scripted.requests_in(folder)) == len(asked)


def test_nothing_that_a_tiny_model_invents_on_a_clean_session_gets_in(lab, network, desk):
    assert prepare.is_prepared(), prepare.FIRST
    serve = [prepare.server(), "-m", prepare.weights(), "--port", LLAMA_PORT, "--seed", "1"]
    with (lab.folder / "llama.log").open("w") as log:
        sizes = ["--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
        server = lab.popen([*serve, *sizes], stdout=log, stderr=subprocess.STDOUT)
    health = f"import urllib.request as r; r.urlopen('http://127.0.0.1:{LLAMA_PORT}/health')"
    wait_until(lambda: not lab.run([sys.executable, "-c", health], check=False).returncode, 120)
    url, address = f"http://127.0.0.1:{LLAMA_PORT}", lab.folder / "insistent"
    lab.popen([sys.executable, "-m", insistent.__name__, url, address])
    wait_until(address.exists, 60)
    session = ClaudeSession(desk.home).prompt("List the files in this folder.")
    session.command("ls", "README.md").reply("Done.")
    desk.fleetmem("sync")

    def memory():
        names = ("memory.md", "user-profile.md", "lessons.md")
        return {path: path.read_bytes() for name in names for path in network.vault.rglob(name)}

    before, tiny = memory(), {"model": "tiny", "context_tokens": 2048}
    pressed = dream(lab, "openai", base_url=address.read_text(), **tiny)
    print(*pressed["changes"], sep="\n")
    assert [line.split()[:3] for line in pressed["changes"][:2]] == [
        ["Rejected", "the", "fact"],
        ["Rejected", "the", "lesson"],
    ]
    assert memory() == before

    session.prompt("Thanks.")
    desk.fleetmem("sync")
    report, status = dream(lab, "openai", base_url=url, **tiny), standing(lab)
    server.kill()
    assert memory() == before
    assert status["tokens"] > 300 and "estimated" not in (network.vault / JOURNAL).read_text()
    assert status["replayed"] or any(word in status["problem"] for word in ("invented", "cut off"))
    assert report["lines"][-1].startswith("Verify: ")
