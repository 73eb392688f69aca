"""What each direction's key can and cannot do, tried with the stock ssh client."""

import json

import pytest

from tests.fleet.rollout import STATE


def as_host(fleet, host, *arguments):
    options = (
        *("-F", "/dev/null", "-p", "7722", "-i", f"{STATE}/host/id_ed25519", "-l", "fleetmem"),
        *(f"-oUserKnownHostsFile={STATE}/host/known_hosts", "-oHostKeyAlias=fleetmem-aggregator"),
        *("-oBatchMode=yes", "-oIdentitiesOnly=yes"),
    )
    return host.run(["ssh", fleet.server.address, *options, *arguments], check=False)


@pytest.fixture(params=["the aggregator's key", "a host's key"])
def ssh(request, fleet):
    if request.param == "a host's key":
        return lambda *arguments: as_host(fleet, fleet.laptop, *arguments)
    return lambda *arguments: fleet.as_aggregator(fleet.laptop, *arguments, check=False)


@pytest.mark.parametrize("arguments", [(), ("-tt",), ("id",), ("report; id",), ("-s", "sftp")])
def test_neither_key_opens_a_shell(ssh, arguments):
    done = ssh(*arguments)
    assert done.returncode != 0
    assert "uid=" not in done.stdout
    assert "Permission denied (" not in done.stderr


def test_neither_key_opens_a_tunnel(ssh):
    assert "stdio forwarding failed" in ssh("-W", "127.0.0.1:22").stderr
    reverse = ssh("-N", "-oExitOnForwardFailure=yes", "-R", "9999:127.0.0.1:22")
    assert "remote port forwarding failed" in reverse.stderr


@pytest.mark.parametrize("name", ["laptop", "nas"])
def test_the_aggregators_key_gets_a_report(fleet, name):
    report = json.loads(fleet.as_aggregator(fleet.lab.hosts[name], "report").stdout)
    assert report["last_sync"]["succeeded_at"]
