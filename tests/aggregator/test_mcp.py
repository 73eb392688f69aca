"""The MCP server as the official client sees it, on a host of a real aggregator."""

import asyncio
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from fleetmem.host.mcp.tools import TOOLS
from tests.support.fleet import files_holding
from tests.support.stores import ClaudeSession


class Agent:
    def __init__(self, client):
        self.client = client
        self.called = set()

    async def call(self, name, refused=False, **arguments):
        result = await self.client.call_tool(name, arguments)
        (content,) = result.content
        assert result.is_error == refused, content.text
        self.called.add(name)
        return content.text


@pytest.fixture
def desk(served):
    host = served.add_host("desk")
    host.workspace = host.home / "homelab"
    host.workspace.mkdir()
    ClaudeSession(host.home, cwd=host.workspace).prompt("Why does zigbee drop?").reply(
        "Channel 11."
    )
    host.sync()
    return host


def as_agent(host, story, **options):
    async def connect():
        program = StdioServerParameters(
            command=sys.executable,
            args=["-m", "fleetmem", "mcp", "--agent", "codex"],
            env=host.environ,
            cwd=host.workspace,
        )
        async with Client(program, **options) as client:
            await story(Agent(client))

    asyncio.run(connect())


def test_every_tool_works_through_the_official_client(served, desk):
    async def story(agent):
        listed = (await agent.client.list_tools()).tools
        assert all("workspace" in tool.input_schema["properties"] for tool in listed)
        for part in (use_memory, use_project, use_notes, use_the_rest):
            await part(agent, served)
        assert agent.called == {tool.name for tool in listed} == set(TOOLS)

    as_agent(desk, story)


async def use_memory(agent, served):
    secret = "ghp_" + "a1B2" * 9
    stored = await agent.call("append_fact", text=f"Gitea on wren uses the token {secret}.")
    assert not files_holding(secret, served.folder)
    assert re.search(r"Gitea on wren.*desk, codex", served.note("Meta/memory.md"))
    await agent.call("add_lesson", text="Stop gitea before a backup: it locks.", topic="Backups")
    assert "## Backups" in served.note("Meta/lessons.md")
    recalled = await agent.call("recall", query="where does gitea run?")
    assert "Gitea on wren" in recalled and "Stop gitea" in recalled
    assert "Channel 11" in await agent.call("recall", query="zigbee")

    await agent.call("forget", id=re.search(r"m-\w+", stored)[0])
    assert "wren" not in await agent.call("query_facts", keyword="gitea")
    assert "wren" not in served.note("Meta/memory.md")
    await agent.call("log_action", text="Restarted gitea.")
    assert "**codex** (desk): Restarted gitea." in served.note("Meta/agent-log.md")
    await agent.call("update_state", focus="Backups", reminders=["Buy a disk"])
    assert "Buy a disk" in served.note("Meta/states/codex.md")


async def use_project(agent, served):
    await agent.call("set_objective", text="Back everything up.")
    done = re.search(r"t-\w+", await agent.call("add_task", title="Install restic"))[0]
    await agent.call("add_task", title="Test a restore", goal="Trust")
    await agent.call("update_task", id=done, status="done", summary="Version 0.17 is in.")
    listed = await agent.call("list_tasks")
    assert "Test a restore" in listed and "Install restic" not in listed
    assert "Install restic" in await agent.call("list_tasks", status="all")
    assert "0.17" in await agent.call("query_facts", category="issue_result", scope="project")
    await agent.call("wrap_up", summary="Backups run.", next_steps=["Restore one file"])
    assert "Backups run." in served.note("Projects/homelab/journal.md")
    context = await agent.call("build_init_context")
    for wanted in ("everything up", "Test a restore", "Restore one file", "Buy a disk", "zigbee"):
        assert wanted in context


async def use_notes(agent, served):
    path = "Projects/homelab/reports/restore.md"
    await agent.call("write_vault_note", path=path, content="# Restore\n\nMount the snapshot.\n")
    assert path in await agent.call("list_vault_notes", folder="Projects/homelab")
    assert path in await agent.call("search_vault_notes", query="mount snapshot")
    version = re.search(r"version: (\w+)", await agent.call("read_vault_note", path=path))[1]
    assert "version" in await agent.call("write_vault_note", True, path=path, content="Blind.")
    await agent.call("write_vault_note", path=path, content="Second.\n", version=version)
    await agent.call("write_vault_note", True, path=path, content="Stale.", version=version)
    await agent.call("append_vault_note", path=path, content="Third.")
    assert served.note(path) == "Second.\n\nThird.\n"

    outside = served.folder / "outside"
    outside.mkdir()
    (served.vault / "Meta/linked").symlink_to(outside)
    for refused in ("Meta/linked/x.md", "Diary/today.md", "../x.md", ".obsidian/x.md"):
        await agent.call("append_vault_note", True, path=refused, content="Not allowed here.")
    assert not files_holding("Not allowed here.", served.vault, outside)


async def use_the_rest(agent, served):
    """The code graph with the real Graphify is tested in tests/fleet."""
    assert "- desk: " in await agent.call("fleet_status")
    assert "nothing on router" in await agent.call(
        "changes", machine="router", since="7d", all=True
    )
    assert "graphify" in (await agent.call("graph_status")).lower()
    await agent.call("graph_query", True, query="where is main?")
    await agent.call("graph_update", True, workspace=str(served.folder / "missing"))


def test_a_client_that_only_knows_the_handshake_connects_too(desk):
    async def story(agent):
        assert "recall" in agent.client.instructions
        assert "Channel 11" in await agent.call("search_vault_notes", query="zigbee", host="desk")

    as_agent(desk, story, mode="legacy")


def test_a_written_note_may_mention_a_tag_and_a_region_is_left_out_with_a_notice(served, desk):
    mention = "- Wrap it in `<private>` tags\n- Next\n"

    async def story(agent):
        said = await agent.call("write_vault_note", path="Meta/Tags.md", content=mention)
        assert "not stored" not in said
        said = await agent.call(
            "append_vault_note", path="Meta/Tags.md", content="a <private>okapi"
        )
        assert "not stored" in said

    as_agent(desk, story)
    assert served.note("Meta/Tags.md").startswith(mention)
    assert files_holding("okapi", served.vault, desk.state) == []
