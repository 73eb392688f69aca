"""What an integration is. It has two halves, so that a hook imports almost nothing.

**Hooks** (`integrations.hooks`; a `Dialect` per agent) translate `fleetmem hook AGENT EVENT`:

    agent, event = hooks.caller(agent, event, payload := hooks.read_payload(0))
    call = hooks.parse(agent, event, payload)
    text = ...  # by call.moments; at most hooks.size_cap(agent, event) bytes of UTF-8
    sys.stdout.buffer.write(hooks.reply(agent, event, text).encode())

None of these raises, whatever the agent, event or payload. Always print the reply, for empty text
too, and exit 0. A cap of 0 means that the model would not see the text: record nothing as given.

Where `hooks.is_before_command(agent, event)`, the reply may also be a decision with its reason:
`hooks.reply(agent, event, reason, DENY)`. There is no decision that allows.

**Wiring** (`integrations.install`; an `Integration` per agent) edits the agents' settings:

    install(agents, program, environ, state_dir, workspace=None, legacy=False, dry_run=False)
    uninstall(agents, program, environ, state_dir, workspace=None, dry_run=False)   both -> Report
    inspect(agents, program, environ, state_dir, workspace=None)       -> list[Status]
    detect(environ)         -> the names of the agents on this machine
    workspaces(state_dir)   -> the folders that were wired one by one

Each covers every account that was wired before, and gives an `Outcome` or a `Status` for each.
`agents=None` means those found and those wired before. `program` is the runtime's absolute path.
Its file name is `fleetmem`, and it must run with an empty environment, as `hook AGENT EVENT`, as
`mcp --agent NAME`, and as the commands that `texts/` names. `state_dir`, the host's own folder,
holds the record of what was written. A fault in one agent's files is that agent's `Outcome.error`;
only a wrong argument or an unreadable record raises FleetmemError.

Each agent in `core.agents.AGENTS` has a module in `agents/`, and one in `hooks/`.
"""

# No postponed annotations: a NamedTuple would compile them, which is slow for a hook.
from collections.abc import Mapping
from typing import Any, NamedTuple, Optional, Protocol

# The moments that a hook call can stand for. One call may stand for several, or for none.

# The agent lost its context: forget what the session was given. The start packet is then due
# again at the next START or PROMPT, since not every agent starts anew after compacting.
COMPACTED = "compacted"
# Give the start packet unless this session has had it. Gemini CLI, Antigravity and OpenCode have
# no start hook to rely on, so each of their prompts is a START too: remember it per session.
START = "start"
PROMPT = "prompt"  # a person typed `Call.prompt`
STEP = "step"  # a tool ended in an agent whose prompts take no text; a due start packet goes here
FAILURE = "failure"  # a shell command failed; see `Call.failure`
COMMAND = "command"  # `Call.command` may reach a machine, and this is the moment to say so
STOP = "stop"  # a turn ended; no text can be given

DENY, ASK = "deny", "ask"  # what can be decided about `Call.command`

Payload = Mapping[str, Any]


class Failure(NamedTuple):
    command: str
    error: str  # the command's output without the agent's framing; whole, and not redacted
    exit_code: Optional[int] = None
    guessed: bool = False  # the agent gave no exit status, and the output reads like an error


class Call(NamedTuple):
    """One hook call, in terms that are the same for every agent."""

    moments: tuple[str, ...] = ()  # handle them in this order
    session_id: str = ""  # as in the agent's store; may be empty, and is not safe as a file name
    # Absolute paths. With several, guess no project. With none, do not fall back on the working
    # directory: Antigravity runs hooks in the plugin's folder.
    workspaces: tuple[str, ...] = ()
    prompt: str = ""  # not empty exactly when PROMPT is a moment; not redacted
    failure: Optional[Failure] = None  # set exactly when FAILURE is a moment
    command: str = ""  # about to run, or just run where no text can precede it; not redacted


class Dialect(Protocol):
    INJECTING: tuple[str, ...]  # the events whose reply reaches the model at no further cost
    BEFORE_COMMAND: tuple[str, ...]  # the events that can stop a command; `reply` lets it pass
    CAN_ASK: bool

    def parse(self, event: str, payload: Payload) -> Call:
        """Any field of `payload` may be missing or of the wrong type."""

    def reply(self, event: str, text: str) -> dict[str, Any]:
        """`text` fits the cap, and is empty unless `event` is in INJECTING."""

    def decide(self, event: str, decision: str, reason: str) -> dict[str, Any]:
        """`event` is in BEFORE_COMMAND, and `decision` is ASK only if CAN_ASK."""


class Setup(NamedTuple):
    program: str
    environ: Mapping[str, str]
    workspace: Optional[str] = None  # None wires the agent for every folder
    legacy: bool = False  # Antigravity only: an IDE from before plugins and hooks


class Entry(NamedTuple):
    """One thing that we put into one file."""

    role: str  # hooks, mcp, rule, command, skill or manifest
    kind: str  # a key of `edits.EDITORS`: file, block, member, default, entry or table
    path: str
    content: Any  # text for a file or a block, else a JSON value
    keys: tuple[str, ...] = ()  # the place of a member or a table, or of an entry's list
    syntax: str = "json"  # what the agent accepts: json, json+comments, or jsonc (trailing commas)


class Retention(NamedTuple):
    """How long the agent itself keeps a session. What was collected stays in any case."""

    days: Optional[float]  # None: it deletes nothing
    remedy: str  # how to lengthen it


class Findings(NamedTuple):
    """What only an agent's own module can tell from its settings."""

    trusted: Optional[bool] = None  # None: the agent runs hooks without asking
    retention: Optional[Retention] = None  # None: it is not known to delete sessions
    other_memory_hooks: tuple[str, ...] = ()  # "tool (file)"; pointed out, never removed
    steps: tuple[str, ...] = ()  # sentences: what is left that only the user may do
    hooks_off: bool = False  # by a setting of the agent's; the steps name it


class Integration(Protocol):
    AGENT: str

    def found(self, environ: Mapping[str, str]) -> bool:
        """Whether the agent is on this machine. Never runs it."""

    def entries(self, setup: Setup) -> list[Entry]:
        """Everything that should be in place. Writes nothing."""

    def observe(self, setup: Setup) -> Findings:
        """Raises FleetmemError if a settings file does not parse."""


class Outcome(NamedTuple):
    agent: str
    changed: tuple[str, ...] = ()  # the files written or removed; in a dry run, those that would be
    kept: tuple[str, ...] = ()  # sentences: what the user edited, and so was left
    findings: Findings = Findings()  # after an install; print its steps and other memory hooks
    error: Optional[str] = None  # cause and remedy; none of this account's files was changed
    account: str = ""  # its variables, as NAME=VALUE; empty for the default one


class Report(NamedTuple):
    outcomes: tuple[Outcome, ...]

    @property
    def ok(self) -> bool:
        return not any(outcome.error for outcome in self.outcomes)

    @property
    def changed(self) -> bool:
        return any(outcome.changed for outcome in self.outcomes)


class Status(NamedTuple):
    agent: str
    installed: bool  # `install` wired it, and `uninstall` has not run since
    hooks: Optional[bool]  # all are in place and call `program`; None: it has no hooks
    mcp: bool
    findings: Findings = Findings()
    error: Optional[str] = None  # a settings file cannot be read, so nothing counts as wired
    account: str = ""
    guards: bool = False  # its hooks are in place, and one of them runs before a command
