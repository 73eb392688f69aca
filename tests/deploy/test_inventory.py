import json
import runpy
import socket

import pytest
from pyinfra.api import Inventory

from deploy.rollout import members, models, options
from deploy.rollout.registry import settle_identity
from fleetmem.aggregator import settings
from fleetmem.core.errors import FleetmemError
from tests.support.fleet import CHECKOUT


def read(desk=None, server=None, everyone=None, override=None, **groups):
    """Each further group is (hosts, data)."""
    groups = {
        "aggregator": ([("server.lan", server or {})], {}),
        "workstations": ([("desk.lan", desk or {})], {}),
        **groups,
    }
    hosts = [host for listed, _ in groups.values() for host in listed]
    names = list(dict.fromkeys(host if isinstance(host, str) else host[0] for host in hosts))
    inventory = Inventory((names, everyone or {}), override_data=override, **groups)
    return {member.label: member for member in members.read(inventory)}


def mistake(**inventory):
    with pytest.raises(FleetmemError) as raised:
        read(**inventory)
    return str(raised.value)


def test_the_shipped_example_is_valid_and_names_nothing_that_can_resolve():
    def public(path):
        found = runpy.run_path(str(path)) if path.exists() else {}
        return {name: value for name, value in found.items() if not name.startswith("_")}

    folder = CHECKOUT / "inventory"
    groups = {
        name: (hosts, public(folder / f"group_data/{name}.py"))
        for name, hosts in public(folder / "hosts.py").items()
    }
    fleet = read(everyone=public(folder / "group_data/all.py"), **groups)
    assert [member.name for member in fleet.values()] == ["server", "desk", "laptop", "nas"]
    for member in fleet.values():
        assert all(n.endswith(".invalid") for n in (member.label, *member["aggregator_addresses"]))


def test_the_docs_list_every_key():
    page = (CHECKOUT / "docs/fleet.md").read_text()
    keys = options.ALL.keys() - set(members.settings.Settings._fields)
    assert [key for key in keys if f"`{key}`" not in page and f"--data {key}=" not in page] == []


@pytest.mark.parametrize(
    ("desk", "said"),
    [
        ({"often_aslep": True}, "there is no key 'often_aslep'. Did you mean 'often_asleep'?"),
        ({"Capture": "summary"}, "Did you mean 'capture'?"),
        ({"ssh_usr": "me"}, "Did you mean 'ssh_user'?"),
        ({"capture": "sumary"}, "capture cannot be 'sumary'"),
        ({"often_asleep": "yes"}, "often_asleep: 'yes' is not True or False."),
        ({"agents": ["claude"]}, "Did you mean 'claude-code'?"),
        ({"agents": "codex"}, "agents: 'codex' is not a list."),
        ({"exclude_folders": ["work"]}, "'work' is a relative path"),
        ({"redact_patterns": ["("]}, "redact_patterns: "),
        ({"sync_interval": "5m"}, "'5m' is not a number of seconds"),
        ({"sync_interval": True}, "True is not a number of seconds"),
        ({"sync_interval": 0}, "0 is not a number of seconds"),
        ({"folders": ["../up"]}, "folders: "),
        ({"read_only_folders": ["../up"]}, "read_only_folders: "),
        ({"gets": "none", "read_only_folders": ["Lab"]}, "read_only_folders cannot go with gets"),
        ({"gets": "none", "folders": ["Lab"]}, "folders cannot go with gets"),
        ({"name": "my desk"}, "name: 'my desk' is not a name"),
        ({"name": "server", "address": True}, "address: True"),
        ({"aggregator_addresses": ["ssh://server"]}, "'ssh://server' is not an address"),
        ({"environment": {"HOME": "/tmp"}}, "'HOME' is not a variable that can be set"),
        ({"fleetmem_home": "state"}, "starts with / or ~/"),
        ({"vault": "memory"}, "vault: 'memory'"),
        ({"vault": "~/notes"}, "What a host receives is set with gets."),
        ({"probes": [{"prot": 80}]}, "prot"),
        ({"replace": True}, "pass it with --data"),
    ],
)
def test_a_hosts_mistake_names_itself(desk, said):
    message = mistake(desk=desk)
    assert "desk.lan: " in message
    assert said in message


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({"timezone": "Europe/Berln"}, "Did you mean 'Europe/Berlin'?"),
        ({"engine": "dokcer"}, "Did you mean 'docker'?"),
        ({"page_listen": "7780"}, "an IP address with a port"),
        ({"page_listen": 7780}, "an IP address with a port"),
        ({"backup": {"folder": "backups"}}, "starts with / or ~/"),
        ({"dream": {"engin": "openai"}}, "There is no setting named dream.engin."),
        ({"web": {"listen": "0.0.0.0:80"}}, "page_listen"),
        ({"alerts": {"urls": {"ntfy://push.lan"}}}, "only texts, numbers, lists and tables"),
        ({"capture": "summary"}, "capture is for hosts"),
    ],
)
def test_an_aggregators_mistake_names_itself(server, said):
    assert said in mistake(server=server)


def test_a_table_that_may_hold_a_secret_is_not_quoted():
    assert "hunter2" not in mistake(server={"alerts": ["ntfy://me:hunter2@push.lan"]})


def test_all_mistakes_are_listed_with_where_they_are():
    message = mistake(desk={"recal": "off"}, everyone={"gets": "all"}, override={"only": "hosts"})
    assert [line.split(":")[0].strip() for line in message.splitlines()[1:]] == [
        "--data",
        "group all",
        "desk.lan",
    ]


@pytest.mark.parametrize(
    ("groups", "said"),
    [
        ({"aggregator": ([], {})}, "needs exactly one machine, and has 0"),
        ({"aggregator": (["a", "b"], {})}, "needs exactly one machine, and has 2"),
        ({"workstation": (["tower"], {})}, "nas. Did you mean 'workstations'?"),
        ({"nas": (["admin@nas"], {})}, 'write it as ("nas", {"ssh_user": "admin"})'),
        ({"workstation": ([], {"capture": "summary"})}, "Did you mean 'workstations'?"),
        ({"nas": (["Desk.example"], {})}, "would both be Desk"),
        ({"nas": (["a", "b"], {"runs_model": True})}, "one host only, not a and b"),
    ],
)
def test_a_mistake_in_the_groups_names_itself(groups, said):
    assert said in mistake(**groups)


def test_a_host_wins_over_its_group_which_wins_over_all():
    fleet = read(
        everyone={"capture": "summary", "sync_interval": 600, "_sudo": False},
        nas=(["one", ("two", {"sync_interval": 120})], {"sync_interval": 60}),
        upstairs=(["one"], {"gets": "memory"}),
    )
    assert [fleet[name]["sync_interval"] for name in ("desk.lan", "one", "two")] == [600, 60, 120]
    assert fleet["one"].settings() == {"capture": "summary"}
    assert models.as_stored(fleet["one"].policy())["vault"] == "memory"
    assert (fleet["desk.lan"].policy()["aliases"], fleet["one"].policy()["aliases"]) == (
        ["desk.lan"],
        [],
    )


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("tower.home.arpa", "tower"),
        ("192.168.1.20", "192-168-1-20"),
        ("@ssh/pi.lan", "pi"),
        ("@local", socket.gethostname().partition(".")[0]),
    ],
)
def test_a_host_is_named_after_its_label(label, name):
    assert name in [member.name for member in read(nas=([label], {})).values()]


def test_the_aggregator_reads_its_settings_from_the_plans_variables(monkeypatch):
    given = {"subfolder": "Agents", "web": {"token": "t" * 32}, "redact_patterns": ["a\\$'\""]}
    variables = read(server=given)["server.lan"].plan()["variables"]
    for name, value in {**variables, "FLEETMEM_WEB__LISTEN": "0.0.0.0:7780"}.items():
        monkeypatch.setenv(name, value)
    loaded = settings.load()
    assert (loaded.subfolder, loaded.redact_patterns) == ("Agents", given["redact_patterns"])
    assert (loaded.web.token.get_secret_value(), loaded.web.listen) == ("t" * 32, "0.0.0.0:7780")
    assert json.loads(variables["FLEETMEM_WEB"]) == given["web"]


@pytest.mark.parametrize(
    ("desk", "override", "enrolled", "expected"),
    [
        ({}, {}, {}, ("desk", [])),
        ({}, {}, {"desk": "K"}, ("desk", [])),
        ({}, {}, {"tower": "K"}, ("tower", [])),
        ({"name": "den"}, {}, {"tower": "K"}, ("den", [("rename", "tower", "den")])),
        ({}, {"replace": True}, {"Desk": "old"}, ("desk", [("replace", "desk", "--key", "K")])),
    ],
)
def test_a_key_keeps_its_name_unless_the_inventory_gives_another(
    desk, override, enrolled, expected
):
    entries = [{"name": name, "key": key} for name, key in enrolled.items()]
    member = read(desk=desk, override=override)["desk.lan"]
    assert settle_identity(member, "K", entries) == expected


def test_a_name_is_not_taken_from_another_key_unasked():
    with pytest.raises(FleetmemError, match="replace=true"):
        settle_identity(read()["desk.lan"], "K", [{"name": "desk", "key": "old"}])
