"""Reading, ranking and freshness, over graphs written here. tests/fleet runs the real Graphify."""

import json
import os
import time

import pytest

from fleetmem.cli.main import main
from fleetmem.core.errors import FleetmemError
from fleetmem.host import graph
from fleetmem.host.graph import graphify

SYMBOLS = {
    "auth/tokens.py": ["refreshAccessToken()", "revoke_token()"],
    "web/routes.py": ["home_page()"],
    "billing/invoice.py": ["total()"],
}


@pytest.fixture(autouse=True)
def no_graphify(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))


@pytest.fixture
def project(tmp_path):
    return tmp_path / "my project"


def write_graph(project, symbols=SYMBOLS, links_key="links"):
    """As the user's own run of Graphify would leave it in the checkout."""
    nodes = []
    for path, labels in symbols.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).touch()
        place = {"source_file": path, "file_type": "code"}
        nodes += [
            {"id": label, "label": label, "source_location": f"L{line}", **place}
            for line, label in enumerate(labels, 7)
        ]
    call = {"source": "home_page()", "target": "refreshAccessToken()", "relation": "calls"}
    file = project / "graphify-out/graph.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"nodes": nodes, links_key: [call]}))
    time.sleep(0.02)  # file times move in steps
    return file


def put_program(home, script):
    program = home / ".local/bin/graphify"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


@pytest.mark.parametrize("links_key", ["links", "edges"])
def test_question_finds_the_symbol_and_then_its_caller(project, links_key):
    write_graph(project, links_key=links_key)
    answer = graph.query(str(project), "Where are access tokens refreshed?")
    assert answer.text().splitlines()[1:] == [
        "1. auth/tokens.py:7  refreshAccessToken(); revoke_token()",
        "2. web/routes.py:7  home_page() calls refreshAccessToken()",
    ]
    assert graph.query(str(project), "billing").pointers[0].path == "billing/invoice.py"
    assert "Nothing in the graph" in graph.query(str(project), "the weather").text()


def test_answers_are_bounded_and_stay_inside_the_checkout(project):
    symbols = {f"m{n}.py": [f"token {n} {'x ' * 500}"] for n in range(50)}
    write_graph(project, {**symbols, "../token.py": ["token()"]})
    answer = graph.query(str(project), "token", limit=1000)
    assert len(answer.pointers) == graph.MAX_POINTERS
    assert len(answer.text()) < 4000 and ".." not in answer.text()


def test_edited_added_and_deleted_files_make_the_graph_stale(project):
    write_graph(project)
    assert graph.status(str(project)).fresh
    (project / "web/routes.py").write_text("edited")
    os.utime(project / "web/routes.py", (0, 0))
    (project / "new.py").touch()
    (project / "auth/tokens.py").unlink()
    status = graph.status(str(project))
    assert status.changed == ("auth/tokens.py", "new.py", "web/routes.py") and not status.fresh
    answer = graph.query(str(project), "token").text()
    assert "3 files have changed" in answer and "auth/tokens.py" not in answer


@pytest.mark.parametrize("damage", ["", "[]", '{"nodes": [1]}', '{"nodes": [{"source_file": 7}]}'])
def test_damaged_graph_is_named_with_the_remedy(project, damage):
    write_graph(project).write_text(damage)
    with pytest.raises(FleetmemError, match=r"graph\.json is not a graph.*graph update"):
        graph.query(str(project), "token")


@pytest.mark.parametrize(("action", "code"), [("status", 0), ("update", 1), ("query token", 1)])
def test_without_graphify_each_command_says_how_to_get_it(action, code, project, capsys):
    project.mkdir()
    assert main(["graph", *action.split(), "--workspace", str(project)]) == code
    assert "install graphifyy" in "".join(capsys.readouterr())


def test_home_and_missing_folders_are_refused(home):
    for folder in (home, home.parent, home / "missing"):
        with pytest.raises(FleetmemError, match="Name a project's folder"):
            graph.update(str(folder))


def test_failure_is_reported_and_no_key_reaches_graphify(project, home, monkeypatch):
    project.mkdir()
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    put_program(home, 'echo "out of memory, key=$OPENAI_API_KEY."; exit 3')
    with pytest.raises(FleetmemError, match=r"exit 3\): out of memory, key=\."):
        graph.update(str(project))


def test_build_that_hangs_is_stopped(project, home, monkeypatch):
    project.mkdir()
    put_program(home, "sleep 600")
    monkeypatch.setattr(graphify, "BUILD_SECONDS", 0.1)
    with pytest.raises(FleetmemError, match=r"stopped after.*\.graphifyignore"):
        graph.update(str(project))
