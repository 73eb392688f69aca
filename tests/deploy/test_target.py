"""Steps that run on the machines, called directly."""

import os
import socket

import pytest

from deploy.target import aggregator, authorized_keys, host, service, survey, vault
from deploy.target.container import Container
from deploy.target.engines import Engine
from deploy.target.plan import Plan
from deploy.target.work import Work
from fleetmem.aggregator.app import opened
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.settings import Settings
from fleetmem.core import mounts
from fleetmem.core.errors import FleetmemError
from fleetmem.host import runtime

KEY = "ssh-ed25519 AAAAours"


@pytest.fixture
def work(tmp_path):
    return Work(dry_run=False, upload=str(tmp_path))


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"# mine\n\nssh-rsa AAAA me@desk\n",
        b"ssh-rsa AAAA caf\xe9\r\n",
        b'cert-authority,principals="a b" ssh-ed25519 AAAAca\n',
        b"# ssh-ed25519 AAAAold fleetmem-aggregator\n",
    ],
)
def test_authorized_keys_gains_one_line_and_loses_it_again(home, work, before):
    path = home / ".ssh/authorized_keys"
    path.parent.mkdir()
    path.write_bytes(before)
    for key in ("ssh-ed25519 AAAAearlier", KEY, KEY):
        authorized_keys.allow(work, key)
    line = f'restrict,command="{home}/fleetmem/bin/fleetmem remote" {KEY} fleetmem-aggregator\n'
    assert path.read_bytes() == before + line.encode()
    assert len(work.changes) == 2
    authorized_keys.allow(work, None)
    assert path.read_bytes() == before


def test_a_linked_authorized_keys_stays_a_link_with_its_mode(home, work):
    real, link = home / "dotfiles", home / ".ssh/authorized_keys"
    real.write_text("ssh-rsa AAAA no line end")
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    authorized_keys.allow(work, KEY)
    assert link.is_symlink()
    assert real.read_text().startswith("ssh-rsa AAAA no line end\nrestrict,")
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.fixture
def share(tmp_path, monkeypatch):
    def mount(folder, kind):
        table = tmp_path / "mounts"
        table.write_text(f"/dev/sda1 / ext4 rw 0 0\nnas:/export {folder} {kind} rw 0 0\n")
        monkeypatch.setattr(mounts, "MOUNT_TABLE", str(table))

    return mount


@pytest.fixture
def check(work, monkeypatch):
    monkeypatch.setattr(service.user_units, "is_init", lambda: True)
    monkeypatch.setattr(service.Service, "is_running", lambda self: False)

    def check(folder, listen="127.0.0.1:0", **others):
        listens = {"sync_listen": listen, "page_listen": "127.0.0.1:0"}
        plan = {"vault": str(folder), "variables": {}, "base_image": None, **listens, **others}
        return aggregator.check(work, "service", plan)[0]

    return check


@pytest.mark.parametrize("kind", ["nfs4", "cifs"])
def test_state_on_a_share_is_refused_with_a_remedy(home, work, share, check, kind):
    share(home, kind)
    for refused in (lambda: survey.check_host(work, "none", []), lambda: check(home / "vault")):
        with pytest.raises(FleetmemError, match=rf"\({kind}\).*Set fleetmem_home"):
            refused()
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("kind", ["nfs4", "cifs"])
def test_a_vault_on_a_share_is_allowed(home, share, check, kind):
    (home / "vault").mkdir()
    share(home / "vault", kind)
    assert check(home / "vault") == "service"


@pytest.fixture
def in_use(home):
    with opened(Settings(vault=home / "notes")) as earlier:
        publisher.open_vault(earlier)
    return home / "notes"


def test_a_store_is_given_another_vault_only_when_asked(home, check, in_use):
    with pytest.raises(FleetmemError, match=f"has been {in_use}.*Mount its disk.*new_vault=true"):
        check(home / "elsewhere")
    (home / "elsewhere").mkdir()
    with pytest.raises(FleetmemError, match=r"is not that one.*new_vault=true"):
        check(home / "elsewhere")
    assert check(home / "elsewhere", new_vault=True, variables={"FLEETMEM_SUBFOLDER": "Agents"})


def test_a_vault_that_was_moved_whole_is_accepted(home, check, in_use):
    assert check(in_use.rename(home / "moved")) == "service"


def test_a_new_vault_gets_the_memory_and_keeps_its_own(home, work, in_use):
    for path, text in {
        in_use / "Meta/memory.md": "old",
        in_use / "Meta/lessons.md": "old",
        in_use / "Projects/lab/tasks.md": "old",
        home / "mine/Meta/memory.md": "mine",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    vault.bring_memory(work, Plan(f"{home}/mine", "", "", {"FLEETMEM_SUBFOLDER": "Agents"}, None))
    notes = {str(p.relative_to(home / "mine")): p.read_text() for p in home.glob("mine/**/*.md")}
    assert notes == {
        "Meta/memory.md": "mine",
        "Meta/lessons.md": "old",
        "Agents/Projects/lab/tasks.md": "old",
    }
    assert work.warnings[0].endswith(f"merge them by hand: {in_use}/Meta/memory.md")


def test_a_subfolder_cannot_be_chosen_later(check, in_use):
    with pytest.raises(FleetmemError, match="in its top, not in Agents"):
        check(in_use, variables={"FLEETMEM_SUBFOLDER": "Agents"})


def test_the_backup_folder_must_be_there(home, check):
    with pytest.raises(FleetmemError, match=f"backup folder {home}/disk"):
        check(home / "vault", backup_folder="~/disk")


def test_the_program_is_linked_unless_the_name_is_taken(home, work):
    link = home / ".local/bin/fleetmem"
    host.link_program(work)
    assert link.readlink() == home / "fleetmem/bin/fleetmem"
    runtime.uninstall()
    assert not link.is_symlink()
    link.write_text("mine")
    host.link_program(work)
    runtime.uninstall()
    assert link.read_text() == "mine"


@pytest.mark.parametrize(
    ("is_podman", "is_rootless", "user", "userns"),
    [(False, False, 1500, False), (False, True, 0, False), (True, True, 1500, True)],
    ids=["docker", "rootless docker", "rootless podman"],
)
def test_the_containers_user_is_whoever_maps_to_this_account(
    home, monkeypatch, is_podman, is_rootless, user, userns
):
    (home / "fleetmem/aggregator").mkdir(parents=True)
    (home / "fleetmem/aggregator/store.db").touch()
    monkeypatch.setattr(os, "getuid", lambda: 1500)
    engine = Engine("docker", ("docker", "compose"), is_podman, is_rootless)
    plan = Plan("/srv/vault", "[::]:2222", "127.0.0.1:7780", {}, None)
    lines = Container(engine).generated_files(plan)[".env"].splitlines()
    assert {f"FLEETMEM_UID='{user}'", "FLEETMEM_SYNC_ADDRESS='[::]'"} <= set(lines)
    assert ("FLEETMEM_USERNS='keep-id'" in lines) == userns


def test_a_port_in_use_is_found_before_any_change(home, check):
    with socket.create_server(("127.0.0.1", 0)) as other:
        listen = f"127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(FleetmemError, match=f"{listen}.*Stop `fleetmem up`"):
            check(home / "vault", listen)


@pytest.mark.parametrize("path", ["file/vault", "dangling/vault", "/proc/vault"])
def test_a_vault_that_cannot_be_made_is_refused(home, check, path):
    (home / "file").touch()
    (home / "dangling").symlink_to(home / "unmounted")
    with pytest.raises(FleetmemError, match=f"The vault {home / path} cannot be made"):
        check(home / path)


def test_a_vault_is_announced_unless_it_is_the_one_in_use(home, work, check, in_use):
    check(in_use)
    (home / "mine").mkdir()
    for name in ("mine", "new"):
        check(home / name, new_vault=True)
    assert work.announcements == [
        f"Will use the folder {home}/mine as the vault, and keep what is in it.",
        f"Will create a new vault at {home}/new.",
    ]


def test_dockers_snap_is_refused_by_name_and_passed_over_by_auto(home, work, monkeypatch):
    docker = home / "docker"  # scripted, since a snap cannot run here
    docker.write_text('#!/bin/sh\necho " Docker Root Dir: /var/snap/docker/common/lib"\n')
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setattr(service.user_units, "is_init", lambda: True)
    plan = Plan(f"{home}/vault", "127.0.0.1:0", "127.0.0.1:0", {}, None)._asdict()
    with pytest.raises(FleetmemError, match="is a snap"):
        aggregator.check(work, "docker", plan)
    assert aggregator.check(work, "auto", plan)[0] == "service"
    assert "is a snap" in work.warnings[0]
