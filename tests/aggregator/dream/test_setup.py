"""`dream setup`: the trial, the estimate, and what is saved."""

import json
import tomllib
from pathlib import Path

import pytest

from fleetmem.aggregator import nightly, settings
from fleetmem.aggregator.api import operations
from fleetmem.aggregator.dream import estimate, setup
from fleetmem.aggregator.dream.engines.contract import Prices
from fleetmem.aggregator.settings import editing
from fleetmem.aggregator.settings.dream import DreamSettings
from fleetmem.core.errors import FleetmemError
from tests.support.dreaming import FIXED, answer, fix_something
from tests.support.fleet import Account, files_holding
from tests.support.scripted_model import Raw

KEY = "made-up-" + "key-for-tests"


@pytest.fixture
def file(home):
    path = Path(settings.file_path())
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def set_up(nights):
    def run(dry_run=False, **given):
        return operations.set_up_dream(nights.aggregator, nights.settings | given, dry_run)

    return run


def test_one_step_sets_a_running_aggregator_up_for_good_and_one_turns_it_off(served, model):
    desk = served.add_host("desk")
    fix_something(desk.home)
    desk.sync()
    assert "root causes" in served.run("dream").stdout
    choices = served.run("dream", "setup", expect=1).stdout
    assert "root causes" in choices and "--engine anthropic" in choices

    served.environ |= {"FLEETMEM_DREAM__API_KEY": KEY, "FLEETMEM_DREAM__MODEL": "another"}
    flags = ("--base-url", model.url, "--model", "m", "--input-price", "3", "--max-tokens", "900")
    said = served.run("dream", "--engine", "openai", "setup", *flags).stdout
    for part in ("1 session,", "Cost:    about $", "(--max-tokens): this cap binds", "hosted"):
        assert part in said
    (trial,) = model.requests
    assert (trial.body["model"], "media stack" in trial.text, KEY in said) == ("m", False, False)
    (holder,) = files_holding(KEY, served.folder)
    assert (holder.name, holder.stat().st_mode & 0o777) == ("settings.toml", 0o600)

    del served.environ["FLEETMEM_DREAM__API_KEY"], served.environ["FLEETMEM_DREAM__MODEL"]
    assert served.call("dream.run", overrides={"max_tokens": 9000}, dry_run=False)["hint"] == ""
    assert "media stack" in model.requests[1].text
    assert model.requests[1].headers["authorization"] == f"Bearer {KEY}"
    served.stop()
    assert served.json("dream", "status")["engine"] == "openai"
    assert served.json("dream", "setup", "--engine", "heuristic")["saved_to"] == str(holder)
    assert tomllib.loads(holder.read_text()) == {
        "dream": {"engine": "heuristic", "max_tokens": 900}
    }


def test_a_look_at_the_choices_and_a_key_in_a_flag_leave_nothing(tmp_path):
    account = Account(tmp_path / "new")
    assert "--engine openai" in account.run("dream", "setup", expect=1).stdout
    refused = account.run("dream", "setup", "--api-key", KEY, expect=2).stderr
    assert ("FLEETMEM_DREAM__API_KEY" in refused, KEY in refused) == (True, False)
    assert not account.state.exists()


def test_a_failure_and_a_dry_run_save_nothing(set_up, model, file, aggregator):
    before = aggregator.settings
    assert set_up(dry_run=True, model="new")["trial"]["input_tokens"] == 10
    for says, reason in [
        (Raw(401, json.dumps({"error": f"Bad key {KEY}"})), r"401: Bad key \[key\]"),
        ("I am a teapot.", "not the JSON"),
    ]:
        model.script = lambda _, says=says: says
        with pytest.raises(FleetmemError, match=f"Nothing was saved.*{reason}"):
            set_up(api_key=KEY)
    assert (len(model.requests), file.exists(), aggregator.settings) == (3, False, before)


def test_a_saved_key_is_neither_sent_to_another_server_nor_kept(set_up, model, file, monkeypatch):
    set_up(api_key=KEY)
    set_up(model="larger")
    monkeypatch.setenv("FLEETMEM_DREAM__BASE_URL", f"{model.url}/other")
    set_up(base_url=f"{model.url}/other")
    assert ["authorization" in asked.headers for asked in model.requests] == [True, True, False]
    assert KEY not in file.read_text()


def test_what_the_rollout_would_override_is_refused_and_the_rest_is_saved(
    set_up, model, file, monkeypatch, aggregator
):
    monkeypatch.setenv("FLEETMEM_RUNS_AS", "container")
    monkeypatch.setenv("FLEETMEM_DREAM", json.dumps({"max_usd": 5, "api_key": KEY}))
    with pytest.raises(FleetmemError, match=r"dream\.max_usd.*inventory"):
        set_up(max_usd="9")
    assert (model.requests, file.exists()) == ([], False)
    assert "dream.max_usd" in set_up(dry_run=True, max_usd="9")["warnings"][0]
    set_up(model="new")
    assert set(tomllib.loads(file.read_text())["dream"]) == {"engine", "base_url", "model"}
    assert (aggregator.settings.dream.model, aggregator.settings.dream.max_usd) == ("new", 5)


def test_a_variable_of_the_command_that_would_override_is_named(set_up, monkeypatch):
    monkeypatch.setenv("FLEETMEM_DREAM__MODEL", "old")
    done = set_up(model="new")
    assert done["saved_to"] and "FLEETMEM_DREAM__MODEL" in done["warnings"][0]


def test_a_model_that_is_set_up_after_a_heuristic_night_reads_its_sessions(nights, set_up, model):
    nights.add(*FIXED)
    set_up(engine="heuristic")
    assert "dream setup" in nightly.run(nights.aggregator, nights.aggregator.settings.dream).hint
    given = {"base_url": model.url, "model": "m"}
    done = operations.set_up_dream(nights.aggregator, given, dry_run=False)
    assert (done["engine"], done["backlog"]["sessions"], nights.status.hint) == ("openai", 1, "")
    nightly.dry_run(nights.aggregator, nights.aggregator.settings.dream)
    assert "media stack" in model.requests[1].text


def test_the_backlog_is_counted_as_the_night_will_read_it(nights, model):
    nights.add("Read already.")
    nights.run(answer())
    nights.add(*(f"marker{n}x " + "word " * 500 for n in range(20)))
    nights.add(*FIXED)
    backlog = estimate.observe(nights.aggregator, "openai", 4096)
    model.requests.clear()
    nights.run()
    asked = sum(len(said["content"]) for r in model.requests for said in r.body["messages"])
    assert (backlog.sessions, backlog.chunks) == (2, len(model.requests))
    assert asked <= backlog.chars < 1.2 * asked


@pytest.mark.parametrize(
    ("prices", "seconds", "cost", "nights", "cap"),
    [
        (None, 1, None, 11, "max_tokens"),
        (Prices(10, 50), 1, 64.75, 33, "max_usd"),
        (Prices(0, 0), 100, 0, 49, "max_minutes"),
    ],
)
def test_the_tightest_cap_gives_the_nights(prices, seconds, cost, nights, cap):
    backlog = estimate.Backlog(sessions=900, chunks=1000, chars=12_000_000)
    trial = estimate.Trial(chars=1800, input_tokens=600, output_tokens=90, seconds=seconds, cost=0)
    found = estimate.work_out(
        backlog, trial, prices, DreamSettings(max_tokens=480_000, max_minutes=64)
    )
    assert (found.calls, found.tokens) == (1500, 4_975_000)
    assert (found.cost, found.nights, found.binding_cap) == (cost, nights, cap)


@pytest.mark.parametrize(
    ("host", "is_hosted"),
    [("api.example.com", True), ("gpu", False), ("gpu.lan", False), ("192.168.1.9", False)],
)
def test_a_hosted_server_is_told_from_one_in_the_lab(host, is_hosted):
    chosen = DreamSettings(engine="openai", base_url=f"https://{host}:8443/v1")
    assert setup._destination(chosen) == (host, is_hosted)


@pytest.mark.parametrize(
    "typed",
    [
        '# mine\nvault = "/v"',
        '[dream] # mine\nmodel = "old"\nhost = "desk"\n\n[web]\nlisten = "0.0.0.0:1"\n',
        '\ufeff# mine\r\n[Dream]\r\nMODEL = "old"\r\nBase-URL = "http://old"\r\n',
        'dream.model = "old" # mine\ndream.at = "04:00"\n[web]\nlisten = "0.0.0.0:1"\n',
        'dream = { model = "old", host = "desk" } # mine\n',
    ],
    ids=["no section", "a section", "from Windows", "dotted", "inline"],
)
def test_the_rest_of_the_settings_file_stays_as_it_was_typed(file, tmp_path, typed):
    kept = tmp_path / "dotfiles.toml"
    kept.write_bytes(typed.encode())
    kept.chmod(0o640)
    file.symlink_to(kept)
    before = settings.load()
    changes = {"model": 'ä "new" \\', "base_url": "http://new", "host": None}
    editing.save("dream", changes, is_secret=False)
    dream = before.dream.model_copy(update=changes)
    assert settings.load().model_dump() == before.model_copy(update={"dream": dream}).model_dump()
    text = kept.read_bytes().decode()
    assert ("# mine" in text, text[0], kept.stat().st_mode & 0o777) == (True, typed[0], 0o640)
    assert text.count("\r\n") == (text.count("\n") if "\r" in typed else 0)
