"""An aggregator with no `claude` of its own borrows a host's, through the forced command."""

import json
import subprocess

import pytest

from tests.fleet.agents import prepare as agents
from tests.fleet.lab.cache import CHECKOUT
from tests.fleet.lab.waiting import wait_until
from tests.fleet.model import scripted
from tests.fleet.rollout import hand_over
from tests.support.dreaming import LESSON, LESSONS, fix_something, whole_answer

pytestmark = pytest.mark.timeout(600)


def test_the_opted_in_host_runs_the_model_and_each_obstacle_is_named(lab):
    assert agents.is_prepared(), agents.FIRST
    claude = (agents.folder() / "node_modules/.bin/claude").resolve()
    desk = lab.add_host("desk", shared={CHECKOUT: "/mnt/source", claude.parent: "/mnt/claude"})
    source = {"PYTHONPATH": "/mnt/source/agent:/mnt/source", "FLEETMEM_HOME": f"{desk.home}/state"}
    desk.run(["python3", "-m", "fleetmem", "install", "--no-agents"], env=source)
    fleetmem, vault = f"{desk.home}/state/bin/fleetmem", lab.folder / "vault"
    listen = ["--ssh-listen", f"{lab.address}:2222", "--web-listen", "127.0.0.1:8080"]
    with (lab.folder / "aggregator.log").open("w") as log:
        serve = ["fleetmem", "serve", "--vault", vault, *listen]
        lab.popen(serve, stdout=log, stderr=subprocess.STDOUT)
    wait_until(lambda: "127.0.0.1:8080" in lab.run(["ss", "-Hltn"]).stdout, 60, "the aggregator")
    server_key = lab.run(["fleetmem", "hosts", "server-key"]).stdout.strip()
    key = desk.run([fleetmem, "join", listen[1], "--server-key", server_key]).stdout.strip()
    policy = {"address": desk.address, "user": desk.user, "host_key": desk.host_key}
    policy = json.dumps(policy | {"runs_model": True})
    lab.run(["fleetmem", "hosts", "add", "desk", "--key", key, "--policy", policy])
    desk.write(".ssh/authorized_keys", f'restrict,command="{fleetmem} remote" {server_key}\n')
    fix_something(desk.path())
    hand_over(desk)
    desk.run([fleetmem, "sync"])

    def dream():
        return lab.run(["fleetmem", "dream", "--engine", "claude"], check=False, timeout=300)

    assert "does not run the model" in dream().stderr
    desk.run([fleetmem, "config", "runs_model", "true"])
    assert "On desk: The program claude was not found" in dream().stderr

    folder = f"{desk.home}/model"
    desk.write("model/answer.json", whole_answer())
    desk.popen(["python3", "-m", scripted.__name__, folder], env=source)
    wait_until(desk.path("model/url").exists, 60)
    script = scripted.wrapper(f"/mnt/claude/{claude.name}", folder, desk.home)
    desk.write(".local/bin/claude", script, mode=0o755)
    done = dream()
    assert done.returncode == 0, done.stderr
    assert LESSON in (vault / LESSONS).read_text()
    assert "Start the media stack" in scripted.requests_in(desk.path("model"))[0].text
