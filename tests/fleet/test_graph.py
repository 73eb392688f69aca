"""The code graph with the real Graphify, in a network namespace with no way out."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from fleetmem.cli.main import main
from fleetmem.core.errors import FleetmemError
from fleetmem.host import graph
from tests.fleet.agents import prepare

SOURCES = {
    ".gitignore": "build/\n",
    "shop/snapshots.py": (
        'def prune(days):\n    """Delete backups that are older than the retention period."""\n'
    ),
    "shop/nightly.py": "from shop.snapshots import prune\n\n\ndef run():\n    prune(30)\n",
    "web/cart.js": "// Cart\n\nexport function applyDiscountCode(cart) { return cart }\n",
    "build/bundle.js": "function applyDiscountCode() {}\n",
}


@pytest.fixture(autouse=True)
def graphify(home):
    """Where uv and pipx put it, which is not on the PATH."""
    assert prepare.graphify().exists(), prepare.FIRST
    as_root = "" if os.geteuid() == 0 else "--map-root-user"
    program = home / ".local/bin/graphify"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec unshare --net {as_root} "{prepare.graphify()}" "$@"\n')
    program.chmod(0o755)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "Zoë's shop"
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


def places(project, question):
    return [(each.path, each.line) for each in graph.query(str(project), question).pointers]


def test_commands_build_and_ask_and_leave_the_checkout_clean(project, home, monkeypatch, capsys):
    def run(*arguments):
        assert main(["graph", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(project / "web")
    before = set(project.rglob("*"))
    status = run("status")
    assert (status["version"], status["graph"]) == (prepare.GRAPHIFY_VERSION, None)
    assert main(["graph", "query", "backups"]) == 1
    assert "graph update" in capsys.readouterr().err

    assert run("update")["fresh"]
    first, second = run("query", "Where are old backups deleted? What prunes them?")["pointers"]
    assert first["path"] == "shop/snapshots.py"
    assert (second["path"], second["relation"]) == ("shop/nightly.py", "run() calls prune()")
    assert places(project, "how is a discount applied") == [("web/cart.js", 3)]
    assert set(project.rglob("*")) == before
    assert {path.name for path in home.iterdir()} == {".local", "fleetmem"}


def test_mcp_tools_build_and_ask(project):
    command = [sys.executable, "-m", "fleetmem", "mcp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project, **pipes) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return str(json.loads(server.stdout.readline())["result"])

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t"})
        assert "has no code graph" in ask("tools/call", name="graph_status")
        assert "It is fresh" in ask("tools/call", name="graph_update")
        answer = ask("tools/call", name="graph_query", arguments={"query": "discount"})
        assert "1. web/cart.js:3" in answer


def test_update_follows_the_checkout_and_repairs_a_damaged_graph(project):
    graph.update(str(project))
    (project / "build/bundle.js").write_text("ignored")
    assert graph.status(str(project)).fresh
    (project / "web/cart.js").unlink()
    (project / "tax.go").write_text("package shop\n\nfunc VatRate() int { return 20 }\n")
    assert graph.status(str(project)).changed == ("tax.go", "web/cart.js")

    status = graph.update(str(project))
    assert status.fresh
    assert places(project, "discount or vat rate") == [("tax.go", 3)]

    with open(status.graph, "w") as damaged:
        damaged.write('{"nodes": [')
    assert graph.update(str(project)).nodes == status.nodes


def test_graph_of_a_deleted_checkout_goes_at_the_next_update(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "worktree")
    file = graph.update(str(copy)).graph
    shutil.rmtree(copy)
    graph.update(str(project))
    assert not os.path.exists(file)


def test_folder_without_code_is_a_clear_failure(tmp_path):
    with pytest.raises(FleetmemError, match=r"(?i)no code"):
        graph.update(str(tmp_path))
