import shutil
import subprocess

import pytest

from tests.support.fleet import CHECKOUT

LAUNCHER = CHECKOUT / "deploy/bin/pyinfra"


def launch(launcher, path, *arguments):
    environ = {"PATH": f"{launcher.parent}:{path}:/usr/bin:/bin"}
    command = [launcher, *arguments]
    return subprocess.run(command, cwd=CHECKOUT, env=environ, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        ("inventory/|deploy/", "inventory/hosts.py|deploy/site.py"),
        ("-y|./inventory|deploy|--dry", "-y|./inventory/hosts.py|deploy/site.py|--dry"),
        ("inventory/|deploy/remove.py", "inventory/hosts.py|deploy/remove.py"),
        ("inventory/|deploy/|--limit|deploy", "inventory/hosts.py|deploy/site.py|--limit|deploy"),
        ("nas|exec|--|ls|deploy|a  b|*", "nas|exec|--|ls|deploy|a  b|*"),
    ],
)
def test_folders_become_entry_files_and_the_rest_passes_through(tmp_path, typed, passed):
    (tmp_path / "pyinfra").write_text('#!/bin/sh\nIFS="|"; echo "$*"; exit 3\n')
    (tmp_path / "pyinfra").chmod(0o755)
    done = launch(LAUNCHER, tmp_path, *typed.split("|"))
    assert (done.stdout.strip(), done.returncode) == (passed, 3)


@pytest.mark.skipif(bool(shutil.which("pyinfra", path="/usr/bin:/bin")), reason="has a pyinfra")
def test_it_never_calls_itself_or_a_copy(tmp_path):
    copy = tmp_path / "deploy/bin/pyinfra"
    copy.parent.mkdir(parents=True)
    shutil.copy(LAUNCHER, copy)
    done = launch(copy, LAUNCHER.parent, "--version")
    assert done.returncode == 127
    assert "make deploy" in done.stderr
