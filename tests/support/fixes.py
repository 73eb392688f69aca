"""An owner who reads a probe's Fix and does what it says."""

import os
import re
import shlex
import subprocess
import sys

from fleetmem.aggregator import jobs
from fleetmem.aggregator.health.model import AGGREGATOR_ID
from fleetmem.aggregator.probes import history
from fleetmem.aggregator.probes import run as probe_run
from fleetmem.cli.main import main
from tests.support.fleet import SOURCE_ROOT


class Owner:
    """Of a host, they see only what follows from its own reports: nobody dials or verifies."""

    def __init__(self, aggregator, host=None):
        self.aggregator, self.host = aggregator, host

    def troubles(self):
        if self.host:
            jobs.follow_up(self.aggregator)
        else:
            probe_run.verify(self.aggregator)
        shown = history.probes(self.aggregator.store, self.host.id if self.host else AGGREGATOR_ID)
        return {probe.name: probe for probe in shown if probe.state not in ("ok", "skipped")}

    def sees(self, name, state="fail"):
        found = self.troubles()
        assert name in found and found[name].state == state, found
        return found[name]

    def follows(self, fault, leaving_out=None, **placeholders):
        """Runs the Fix's commands in turn, but for the alternatives that match `leaving_out`."""
        for command in commands_in(fault.remedy):
            if not (leaving_out and re.search(leaving_out, command)):
                run(command, **placeholders)
        assert not (left := self.troubles()), left


def commands_in(remedy):
    return re.findall("`(.*?)`", remedy)


def run(line, **placeholders):
    """fleetmem runs in this process, to save its start, and anything else in a shell."""
    for command in line.split(" && "):
        program, *arguments = (placeholders.get(word, word) for word in shlex.split(command))
        if os.path.basename(program) == "fleetmem":
            assert main(arguments) == 0, command
        else:
            subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL)


def run_bound_by_modes(*arguments):
    """A process of fleetmem that files' modes hold for, even if the tests run as root."""
    unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    command = [*unprivileged * (os.getuid() == 0), sys.executable, "-m", "fleetmem", *arguments]
    environ = {**os.environ, "PYTHONPATH": str(SOURCE_ROOT)}
    return subprocess.run(command, env=environ, capture_output=True, text=True)
