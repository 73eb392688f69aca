"""What a mistyped command is answered with."""

import pytest

from fleetmem.cli.main import main


@pytest.mark.parametrize(("typed", "meant"), [("serach", "search"), ("ADD_NOTE", "add-note")])
def test_a_near_miss_names_the_command(typed, meant, capsys):
    assert main([typed]) == 2
    assert f"there is no command {typed!r}\nDid you mean {meant}" in capsys.readouterr().err


@pytest.mark.parametrize("argv", [[], ["xyzzy"]])
def test_anything_else_lists_the_commands(argv, capsys):
    assert main(argv) == 2
    assert "usage: fleetmem COMMAND" in capsys.readouterr().err
