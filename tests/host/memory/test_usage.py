import pytest

from fleetmem.cli.main import main


@pytest.mark.parametrize(
    ("flags", "missing"),
    [
        (["--scope", "agent"], "needs --agent"),
        (["--scope", "session", "--agent", "codex"], "needs --session"),
        (["--role", "reviewer"], "needs --scope"),
    ],
)
def test_a_missing_flag_is_wrong_usage_and_leaves_nothing(home, capsys, flags, missing):
    with pytest.raises(SystemExit) as exited:
        main(["add-note", "Plover", *flags])
    assert exited.value.code == 2
    assert missing in capsys.readouterr().err
    assert list(home.rglob("changes/*")) == []
