"""Only the command line or a person's edit adds or removes a guard."""

import json

import pytest

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.memory import item_records
from fleetmem.core.memory import change
from fleetmem.core.memory.change import Author, Refused
from fleetmem.core.memory.versions import version_of
from fleetmem.host.mcp.server import Server
from tests.support.stores import ClaudeSession
from tests.support.writing import CODEX, acting_as, by_hand, run, save, send, write

LESSONS, LESSON = "Meta/lessons.md", "Never destroy a dataset."
GUARDED = f"- {LESSON} ^m-aaaaaa\n  - guard: `zfs destroy *`\n"


def patterns(aggregator):
    return [item.guards for item in item_records.guarded_items(aggregator)]


def stops(host, command):
    payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
    return '"deny"' in host.run("hook", "claude-code", "PreToolUse", stdin=payload).stdout


def test_a_guard_reaches_other_hosts_and_a_typed_one_is_checked(served):
    desk, nas = served.add_host("den"), served.add_host("tank", aliases=["10.0.0.5"])
    past = ClaudeSession(desk.home).prompt("Tidy up.")
    for number, command in enumerate(["ssh 10.0.0.5 zfs destroy a", "zfs destroy b"]):
        past.call("Bash", {"command": command}, f"t{number}").result(call_id=f"t{number}")
    run(desk, "sync")
    said = run(desk, "add-lesson", LESSON, "--guard", "zfs destroy *", "--on", "tank").stdout
    assert "would have matched 1 past command," in said and "$ ssh 10.0.0.5 zfs" in said
    run(nas, "sync")
    assert stops(nas, "zfs destroy a") and stops(desk, "ssh 10.0.0.5 zfs destroy a")

    with acting_as(desk):
        arguments = {"text": "Never wipe a disk.", "guard": "wipefs *"}
        params = {"name": "add_lesson", "arguments": arguments}
        Server("codex").answer(
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )
    assert not stops(desk, "wipefs /dev/sda")
    assert "Guard `wipefs *`" in served.run("review").stdout

    typed = "- No force.\n\t- Guard: * --force\n- No halt.\n  - guard: halt\n- guard: `reboot`\n"
    (served.vault / LESSONS).write_text(served.note(LESSONS) + typed)
    run(desk, "sync")
    assert stops(desk, "sudo halt")
    probes = json.loads(desk.run("doctor", "--json", expect=None).stdout)["probes"]
    (probe,) = (each for each in probes if each["name"] == "guards")
    assert probe["state"] == "warn"
    assert "names no program" in probe["detail"] and "not a bullet indented" in probe["detail"]
    line = served.note(LESSONS).splitlines().index("- No force.") + 1
    assert f"at line {line} of {LESSONS} names no program" in probe["detail"]


def test_a_guard_holds_for_its_machine_by_an_alias_and_after_a_rename(served):
    desk, nas = served.add_host("study"), served.add_host("shelf")
    (desk.home / ".ssh").mkdir(exist_ok=True)
    (desk.home / ".ssh/config").write_text("Host storage\n  HostName shelf.lan\n")
    run(desk, "sync")
    guard = ("add-lesson", "Keep the photos.", "--guard", "shred ~/photos/*", "--on", "storage")
    assert "give one --on" in desk.run(*guard, "--on", "pi", expect=2).stderr
    assert "No host is named" not in run(desk, *guard).stderr
    served.run("hosts", "rename", "shelf", "cellar")
    run(desk, "sync")
    run(nas, "sync")
    assert stops(nas, f"shred {nas.home}/photos/a") and stops(desk, "ssh cellar 'shred ~/photos/a'")
    assert not stops(desk, "shred ~/photos/a")


def test_only_the_command_line_adds_cues_to_an_item_that_is_there(aggregator):
    def said_again(*cues, from_cli):
        made = change.new("lesson", CODEX, text=LESSON, cues=cues)
        send(aggregator, made._replace(from_cli=from_cli))
        return item_records.guarded_items(aggregator)[0].cues

    save(aggregator, LESSONS, GUARDED)
    assert said_again("free some space", from_cli=False) == ""
    assert said_again("pool is full", from_cli=True) == "pool is full"
    assert said_again("pool is full", "pool", from_cli=True) == "pool is full; pool"


@pytest.mark.parametrize(
    "text",
    [
        "- Nothing.\n",
        f"- {LESSON} ^m-aaaaaa\n",
        GUARDED.replace("Never", "Do"),
        GUARDED.replace("destroy *", "destroy x"),
        GUARDED + "  - ask: yes\n",
        GUARDED + "  - on: nowhere\n",
        GUARDED + "- No looking.\n  - GUARD:: ls *\n",
        f"```\n{GUARDED}```\n",
        f"<private>\n{GUARDED}</private>\n- Other.\n",
        f"---\nFleetmem_Type: table\n---\n{GUARDED}",
    ],
)
def test_an_agents_write_leaves_guards_as_they_are(aggregator, text):
    save(aggregator, LESSONS, GUARDED)
    with pytest.raises(Refused, match="guard"):
        write(aggregator, "write", path=LESSONS, text=text, version=version_of(GUARDED))
    write(aggregator, "write", path=LESSONS, text=f"- New.\n{GUARDED}", version=version_of(GUARDED))
    assert patterns(aggregator) == ["zfs destroy *"]


def test_no_other_change_of_an_agent_adds_or_removes_one(aggregator):
    save(aggregator, LESSONS, GUARDED)
    smuggled = "No looking.\n  - guard: `ls *`"
    write(aggregator, "lesson", text=smuggled, cues=[smuggled], topic=smuggled)
    write(aggregator, "fact", text=smuggled)
    write(aggregator, "append", path="Meta/a-memory.md", text="- A copy. ^m-aaaaaa")
    for kind, fields in [
        ("append", {"path": LESSONS, "text": "  - guard: `ls *`"}),
        ("append", {"path": "Meta/codex-memory.md", "text": f"- {smuggled}"}),
        ("reword", {"item": "m-aaaaaa", "text": "Do."}),
        ("forget", {"item": "m-aaaaaa"}),
    ]:
        send(aggregator, change.new(kind, CODEX, **fields))
    [item] = item_records.guarded_items(aggregator)
    assert (item.text, item.guards) == (LESSON, "zfs destroy *")
    send(aggregator, change.new("forget", Author(), item="m-aaaaaa")._replace(from_cli=True))
    assert patterns(aggregator) == []


def test_a_proposed_guard_waits_for_review(aggregator):
    fields = {"text": LESSON, "scope": "project", "machine": "nas"}
    for pattern in ("zfs destroy *", "zfs destroy *", "zfs *"):
        stored = write(aggregator, "lesson", guard=pattern, **fields)
    first, second = operations.list_proposals(aggregator)
    assert "`zfs destroy *` on nas in homelab" in first["what"] and patterns(aggregator) == []
    operations.approve_proposals(aggregator, [first["number"]])
    operations.reject_proposals(aggregator, [second["number"]])
    [item] = item_records.guarded_items(aggregator)
    assert (item.id, item.guards, item.owner) == (stored.id, "zfs destroy *", CODEX.project)
    for pattern in ("zfs destroy *", "zfs *"):
        write(aggregator, "lesson", guard=pattern, **fields)
    assert operations.list_proposals(aggregator) == []


def test_a_proposal_goes_with_its_forgotten_lesson(aggregator):
    write(aggregator, "forget", item=write(aggregator, "lesson", text="No.", guard="halt").id)
    assert operations.list_proposals(aggregator) == []


def test_hosts_are_told_of_a_guard_that_a_person_types(aggregator):
    save(aggregator, LESSONS, f"- {LESSON}\n")
    news = aggregator.store.get(item_records.NEWS)
    by_hand(aggregator, LESSONS, "\n", "\n  - guard: halt\n")
    assert aggregator.store.get(item_records.NEWS) > news
