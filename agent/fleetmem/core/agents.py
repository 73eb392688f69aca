"""The agents that fleetmem knows. docs/architecture.md says how to add one."""

# No postponed annotations: a NamedTuple would compile them, which is slow for a hook.
from typing import NamedTuple


class Agent(NamedTuple):
    name: str
    client: str  # part of the name that it gives an MCP server
    short_name: str = ""  # what people call it in notes and in `search --agent`
    running_variable: str = ""  # set for the commands that it runs
    session_variable: str = ""  # holds its session's id in those commands
    settings_variables: tuple[str, ...] = ()  # move the settings that `install` edits
    store_variables: tuple[str, ...] = ()  # move only its sessions
    resume: str = ""  # the command that, followed by a session's id, goes on with it
    fork_of: str = ""  # a fork may also carry its parent's variable and client name
    repeats_hooks: bool = False  # it runs another agent's hooks as well as its own
    starts_mcp_in_project: bool = True  # or else in a folder of its own

    @property
    def variables(self) -> tuple[str, ...]:
        return self.settings_variables + self.store_variables

    @property
    def module(self) -> str:
        """The name of its source, its integration and its hook dialect."""
        return self.name.replace("-", "_")


AGENTS = (
    Agent(
        "antigravity",
        client="antigravity",
        resume="agy --conversation",
        running_variable="ANTIGRAVITY_AGENT",
        starts_mcp_in_project=False,
    ),
    Agent(
        "claude-code",
        client="claude-code",
        resume="claude --resume",
        short_name="claude",
        running_variable="CLAUDECODE",
        session_variable="CLAUDE_CODE_SESSION_ID",
        settings_variables=("CLAUDE_CONFIG_DIR",),
    ),
    Agent(
        "codex",
        client="codex",
        resume="codex resume",
        running_variable="CODEX_THREAD_ID",
        session_variable="CODEX_THREAD_ID",
        settings_variables=("CODEX_HOME",),
    ),
    Agent(
        "gemini-cli",
        client="gemini",
        resume="gemini --resume",
        short_name="gemini",
        running_variable="GEMINI_CLI",
        settings_variables=("GEMINI_CLI_HOME",),
    ),
    Agent(
        "opencode",
        client="opencode",
        resume="opencode --session",
        running_variable="OPENCODE",
        session_variable="OPENCODE_SESSION_ID",
        settings_variables=("OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME"),
        store_variables=("OPENCODE_DB", "XDG_DATA_HOME"),
    ),
    Agent(
        "qwen-code",
        client="qwen",
        resume="qwen --resume",
        short_name="qwen",
        running_variable="QWEN_CODE",
        settings_variables=("QWEN_HOME",),
        store_variables=("QWEN_RUNTIME_DIR",),
        fork_of="gemini-cli",
    ),
    Agent(
        "copilot-cli",
        client="copilot",
        resume="copilot --resume",
        short_name="copilot",
        settings_variables=("COPILOT_HOME",),
    ),
    Agent(
        "cursor-cli",
        client="cursor",
        resume="cursor-agent --resume",
        running_variable="CURSOR_AGENT",
        store_variables=("CURSOR_CONFIG_DIR",),
        repeats_hooks=True,
    ),
    Agent(
        "pi",
        client="pi",
        resume="pi --session",
        running_variable="PI_CODING_AGENT",
        session_variable="PI_SESSION_ID",
        settings_variables=("PI_CODING_AGENT_DIR",),
        store_variables=("PI_CODING_AGENT_SESSION_DIR",),
    ),
)
FULL_NAMES = {agent.short_name: agent.name for agent in AGENTS if agent.short_name}
# The order in which to guess which agent is calling: by name, with a fork just before its parent.
DETECTION_ORDER = sorted(AGENTS, key=lambda agent: (agent.fork_of or agent.name, not agent.fork_of))
