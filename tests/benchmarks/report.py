"""Prints each figure as it is measured, beside its target."""

import os
import platform
import re
import sqlite3
import subprocess
from pathlib import Path


class Report:
    def __init__(self):
        self.missed = 0
        print(_machine(), end="\n\n")
        _print_row("", "Measured", "Target", "", "")

    def figure(self, name, value, unit, target=None, detail=""):
        is_met = target is None or value <= target
        self.missed += not is_met
        measured = f"{value:.{2 if unit == 'x start' else 1}f} {unit}"  # its targets are close
        if target is None:
            _print_row(name, measured, "", "", detail)
        else:
            verdict = "met" if is_met else "MISSED"
            _print_row(name, measured, f"{target} {unit}", verdict, detail)

    def starts(self, name, ratio, target=None):
        detail = f"{ratio.seconds * 1000:.0f} ms; start {ratio.floor * 1000:.1f} ms"
        self.figure(name, ratio.times, "x start", target, detail)


def _print_row(name, measured, target, verdict, detail):
    print(f"{name:<52}{measured:>16}{target:>14}  {verdict:<8}{detail}".rstrip(), flush=True)


def _machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    ssh = subprocess.run(["ssh", "-V"], capture_output=True, text=True).stderr.split()[0]
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, {ssh}"
    )
