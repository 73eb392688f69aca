"""The list of commands, and what a mistyped one is answered with."""

import pkgutil
import re

import pytest

from fleetmem.cli import commands
from fleetmem.cli.main import main


@pytest.mark.parametrize(("typed", "meant"), [("serach", "search"), ("ADD_NOTE", "add-note")])
def test_a_near_miss_names_the_command(typed, meant, capsys):
    assert main([typed]) == 2
    assert f"there is no command {typed!r}\nDid you mean {meant}" in capsys.readouterr().err


@pytest.mark.parametrize("argv", [[], ["xyzzy"]])
def test_anything_else_lists_the_commands(argv, capsys):
    assert main(argv) == 2
    assert "usage: fleetmem COMMAND" in capsys.readouterr().err


def test_help_leads_with_ten_daily_commands_and_lists_every_one_once(capsys):
    assert main(["--help"]) == 0
    groups = [re.findall(r"^  (\S+)", g, re.M) for g in capsys.readouterr().out.split("\n\n")[1:]]
    assert len(groups[0]) == 10
    assert {"up", "search", "add-note"} <= set(groups[0])
    modules = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]
    assert sorted(name for group in groups for name in group) == sorted(modules)
