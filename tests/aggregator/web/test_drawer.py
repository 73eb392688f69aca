"""The drawer against real hosts' real hooks, and secrets on their way to the page."""

import json
import re

import httpx

from fleetmem.core.project import identify
from tests.support import local, stores
from tests.support.fleet import TOKEN
from tests.support.page import Document, enrol, write
from tests.support.planted import plant
from tests.support.recalling import QUORUM, QUORUM_PROMPT

PRIVATE_NOTE = "# Quorum on heron\nWhen egret is offline heron has lost quorum: see the runbook."


def get(served, path, **query):
    response = httpx.get(
        f"http://{served.web_address}{path}",
        params=query or None,
        headers={"Authorization": f"Bearer {TOKEN}"},
        trust_env=False,
        timeout=60,
    )
    assert response.status_code == 200, response.text
    return response.text


def exact(page, moment):
    return page.texts.get(f"exact-{moment}", "").partition("characters")[2].strip()


def hook(host, event, **payload):
    said = host.run("hook", "claude-code", event, stdin=json.dumps({"session_id": "s", **payload}))
    return json.loads(said.stdout).get("hookSpecificOutput", {}).get("additionalContext", "")


def test_it_shows_to_the_letter_what_each_hosts_hooks_give(served, tmp_path):
    workspace = tmp_path / "cluster"
    workspace.mkdir()
    write(served.vault, "Runbooks/Quorum.md", PRIVATE_NOTE)
    write(served.vault, "Meta/user-profile.md", "- Prefers small commits.\n")
    write(served.vault, "Meta/memory.md", f"- {QUORUM}\n")
    hosts = [
        served.add_host("desk", folders=["Runbooks"]),
        served.add_host("laptop"),
        served.add_host("nas", vault="memory"),
    ]
    desk, laptop, _ = hosts
    session = stores.ClaudeSession(desk.home, cwd=str(workspace))
    session.prompt("Why has heron lost quorum with egret offline?").reply("It has one vote of two.")
    desk.sync()
    desk.run("wrap-up", "Added a vote.", "--next", "Test it", "--focus", "Votes", cwd=workspace)
    fixed = {"inject_profile": False, "project": identify(str(workspace))}
    (laptop.state / "host/settings.json").write_text(json.dumps(fixed))

    given = {}
    for host in hosts:
        host.sync()
        asked = {
            "agent": "claude-code",
            "project": "" if host is laptop else fixed["project"],
            "prompt": QUORUM_PROMPT,
        }
        page = Document(get(served, "/drawer", host=host.name, **asked))
        start = hook(host, "SessionStart", cwd=str(workspace), source="startup")
        answer = hook(host, "UserPromptSubmit", cwd=str(workspace), prompt=QUORUM_PROMPT)
        assert (exact(page, "start"), exact(page, "prompt")) == (start, answer)
        assert re.search(r"matched [a-z, ]*quorum", page.words("at-prompt"))
        assert "Added a vote." in page.words("journal")
        assert "Votes" in page.words("states")
        given[host.name] = start + answer

    def told(text):
        return [name for name in given if text in given[name]]

    assert told(QUORUM) == told("Added a vote.") == ["desk", "laptop", "nas"]
    assert told("Runbooks/Quorum") == ["desk"]
    assert told("one vote of two") == ["desk", "laptop"]
    assert told("small commits") == ["desk", "nas"]
    assert not list(served.state.rglob("drawer-index*"))


def test_a_host_that_gets_none_of_the_vault_is_given_nothing(aggregator, look):
    enrol(aggregator, "pi", vault="none")
    write(aggregator.vault.root, "Meta/user-profile.md", f"- {QUORUM}\n")
    assert "pvecm" not in look("/drawer", prompt=QUORUM_PROMPT).text


def test_it_says_why_an_item_is_held_back(aggregator, look):
    enrol(aggregator, "desk")
    write(aggregator.vault.root, "Meta/user-profile.md", f"- {QUORUM}\n")
    page = look("/drawer", prompt=QUORUM_PROMPT)
    assert QUORUM in exact(page, "start")
    assert "already given in this session" in page.words("at-prompt")


def test_it_opens_where_the_user_last_worked(aggregator, look):
    enrol(aggregator, "desk")
    enrol(aggregator, "nas")
    local.push(aggregator, local.session(agent="codex"), host="nas")
    chosen = [option["value"] for option in look("/drawer").all("option") if "selected" in option]
    assert chosen == ["nas", "codex", local.PROJECT]
    for name in ("host", "agent", "project"):
        look("/drawer", 404, **{name: "unknown"})


def test_secrets_typed_on_a_host_appear_on_no_page(served):
    desk = served.add_host("desk")
    texts, secrets = zip(
        plant("Deploy quokka " + "word " * 21 + "with ghp_{alnum:36}"),  # across the preview's end
        plant("Title with ghp_{alnum:36}"),
        plant("git push https://me:{password}@git.example/lab.git"),
        plant("fatal: DB_PASSWORD={password} was refused"),
        strict=True,
    )
    prompt, title, command, error = texts
    session = stores.ClaudeSession(desk.home).prompt(prompt)
    session.command(command, error, exit_code=1)
    session.title(title)
    desk.sync()
    paths = [
        "/",
        "/hosts/desk",
        "/search",
        "/search?q=quokka",
        "/drawer",
        "/api/status",
        "/metrics",
    ]
    paths += [link for link in Document(get(served, "/search")).links if "/Sessions/" in link]
    shown = "".join(get(served, path) for path in paths)
    assert all(text in shown for text in ("Deploy quokka", "Title with", "git push", "was refused"))
    assert not [secret for (secret,) in secrets if secret[:6] in shown]
