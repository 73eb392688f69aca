"""What processes cost, and the two floors that the costs are divided by. Linux only."""

import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

# The interpreter behind the venv, which is the one that the installed program runs.
PYTHON = [os.path.realpath(sys.executable), "-I", "-S"]
_STOPWATCH = Path(__file__).with_name("stopwatch.py")
_PARSE = """import json, sys
for path in sys.stdin.read().splitlines():
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""


class WrongResult(Exception):
    """The work was not done, so its speed means nothing."""


class Cost(NamedTuple):
    seconds: float  # of CPU, user and system
    mebibytes: float  # at the peak
    output: str


class Ratio(NamedTuple):
    times: float
    seconds: float
    floor: float


def require(condition, fault):
    if not condition:
        raise WrongResult(fault)


def cost_of(command, environ=None, stdin="", cwd=None):
    done = subprocess.run(
        [*PYTHON, _STOPWATCH, *command],
        env=environ or {},
        input=stdin,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
    )
    complaints, _, figures = done.stderr.rstrip().rpartition("\n")
    require(done.returncode == 0, f"{command} failed: {complaints}")
    seconds, kibibytes = map(float, figures.split())
    return Cost(seconds, kibibytes / 1024, done.stdout)


def start():
    return cost_of([*PYTHON, "-c", "import json, sqlite3"]).seconds


def parse(transcripts):
    return cost_of([*PYTHON, "-c", _PARSE], stdin="\n".join(map(str, transcripts))).seconds


def in_starts(subject, runs):
    """`subject(number)` returns a Cost. Each run follows one of the floor, to share its noise."""
    return median_ratio([(start(), subject(number).seconds) for number in range(runs)])


def median_ratio(pairs):
    """Of (floor, subject) pairs."""
    floors, subjects = zip(*pairs)
    return Ratio(median(s / floor for floor, s in pairs), median(subjects), median(floors))


def seconds_used_by(pid):
    """By all its threads, and by the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def mebibytes_of(pid, field="VmRSS"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024
