import json

import pytest

from fleetmem.cli.main import main
from fleetmem.host import report


@pytest.fixture
def link(capsys):
    def run(*arguments, code=0):
        assert main(["open", *arguments]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out.strip()

    return run


def synced_with(folder, name="Lab notes"):
    report.record_success({"vault": str(folder), "vault_name": name}, [])


def make_vault(folder, marked=True):
    (folder / ".fleetmem").mkdir(parents=True)
    if marked:
        (folder / ".fleetmem/vault.json").write_text("{}")
    return folder


def obsidian_lists(home, settings=".config", **folders):
    vaults = {key: {"path": str(path), "ts": n} for n, (key, path) in enumerate(folders.items())}
    (home / settings / "obsidian").mkdir(parents=True, exist_ok=True)
    (home / settings / "obsidian/obsidian.json").write_text(json.dumps({"vaults": vaults}))


def test_vault_on_another_machine_is_linked_by_its_name(link):
    synced_with("/srv/vault")
    assert link() == "obsidian://open?vault=Lab%20notes"
    assert link("Lessons").endswith("&file=Meta%2Flessons.md")
    assert link("Hosts/R&D é#^m-1").endswith("&file=Hosts%2FR%26D%20%C3%A9%23%5Em-1")


def test_local_vault_that_obsidian_does_not_list_is_linked_by_its_path(link, tmp_path):
    synced_with(make_vault(tmp_path / "vault"))
    path = f"{tmp_path}/vault/Meta/memory.md".replace("/", "%2F")
    assert link("memory") == f"obsidian://open?path={path}"


@pytest.mark.parametrize("settings", [".config", ".var/app/md.obsidian.Obsidian/config"])
def test_listed_vault_with_the_marker_is_preferred(link, home, settings):
    synced_with("/srv/vault")
    mount, namesake = make_vault(home / "mount"), make_vault(home / "Lab notes", marked=False)
    obsidian_lists(home, settings, a1=mount, b2=namesake, c3=home)
    assert link() == "obsidian://open?vault=a1"
    obsidian_lists(home, settings, b2=namesake, c3=home)
    assert link() == "obsidian://open?vault=b2"


def test_of_two_marked_vaults_this_aggregators_is_chosen(link, home):
    synced_with(make_vault(home / "ours"))
    obsidian_lists(home, ours=home / "ours", work=make_vault(home / "work"))
    assert link() == "obsidian://open?vault=ours"


@pytest.mark.parametrize("text", ["{", "[]", '{"vaults": []}', '{"vaults": {"a": {"path": 1}}}'])
def test_obsidian_settings_in_another_form_are_passed_over(link, home, text):
    synced_with("/srv/vault")
    obsidian_lists(home)
    (home / ".config/obsidian/obsidian.json").write_text(text)
    assert link() == "obsidian://open?vault=Lab%20notes"


def test_unknown_vault_and_paths_outside_it_are_refused(link):
    assert "fleetmem sync" in link(code=1)
    synced_with("/srv/vault")
    assert "not a path inside the vault" in link("../secret.md", code=1)


def test_link_is_opened_only_on_a_desktop(link, tmp_path, monkeypatch):
    synced_with("/srv/vault")
    opener, opened = tmp_path / "xdg-open", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$@" > "{opened}"\n')
    opener.chmod(0o755)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    link()
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    link("--print")
    assert not opened.exists()
    assert link() == opened.read_text().strip()
    opener.write_text("#!/bin/sh\nexit 4\n")
    assert "could not open" in link(code=1)
