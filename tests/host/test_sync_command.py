"""What `fleetmem sync` does before it reaches the aggregator."""

import subprocess
import sys

import pytest

from fleetmem.cli.commands import sync
from fleetmem.cli.main import main
from tests.support.recalling import program_environ


@pytest.mark.parametrize("flags", ["", "--quiet", "--coalesce", "--coalesce --quiet"])
def test_flags_mean_the_same_with_and_without_argparse(flags, monkeypatch):
    calls = []
    monkeypatch.setattr(sync, "_sync_and_show", lambda *given: calls.append(given))
    abbreviated = [flag[:-1] for flag in flags.split()]
    assert main(["sync", *flags.split()]) == main(["sync", *abbreviated]) == 0
    assert calls == [("--quiet" in flags, "--coalesce" in flags)] * 2


def test_an_unknown_flag_is_refused():
    with pytest.raises(SystemExit, match="2"):
        main(["sync", "--quiet", "--all"])


def test_it_starts_without_what_few_syncs_need():
    program = "import sys, fleetmem.cli.commands.sync, fleetmem.core.index.lab; print(*sys.modules)"
    command = [sys.executable, "-S", "-c", program]
    loaded = subprocess.check_output(command, env=program_environ(), text=True).split()
    assert not {"argparse", "hashlib", "fleetmem.core.notes.escape"} & set(loaded)
