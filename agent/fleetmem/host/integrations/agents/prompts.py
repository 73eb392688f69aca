"""The rule, the commands and the skills in `texts/`, in each form that an agent reads."""

from __future__ import annotations

import json
import pkgutil
import shlex

from fleetmem.core.touched import CONNECTION_SIGNS
from fleetmem.host.integrations import own_commands
from fleetmem.host.integrations.contract import Entry, Setup

COMMANDS = ("fleetmem-context", "fleetmem-wrap-up", "fleetmem-vault", "fleetmem-memory")
SKILLS = ("fleetmem-explore", "fleetmem-curate")


def text(name: str) -> str:
    data = pkgutil.get_data("fleetmem.host.integrations", f"texts/{name}")
    assert data is not None  # only a loader that cannot read files gives None
    return data.decode()


def script(name: str, setup: Setup, agent: str) -> str:
    """Hooks in JavaScript, after the function `ask` through which they call us."""
    ask = text("ask.js").replace("{agent}", agent)
    ask = ask.replace("{connection_signs}", "|".join(CONNECTION_SIGNS))
    program = json.dumps(setup.program, ensure_ascii=False)
    return ask.replace('"{program}"', program) + "\n" + text(name)


def rule_file(path: str, front_matter: str = "") -> Entry:
    return Entry("rule", "file", path, front_matter + text("rule.md"))


def rule_block(path: str) -> Entry:
    return Entry("rule", "block", path, text("rule.md"))


def skills(root: str, setup: Setup, with_commands: bool = False) -> list[Entry]:
    """`with_commands` is for agents in which a command is a skill, called by its name."""
    entries = []
    for name in SKILLS + COMMANDS if with_commands else SKILLS:
        description, body = _prompt(name, setup, "whatever was typed after this skill's name")
        content = f"---\nname: {name}\ndescription: {json.dumps(description)}\n---\n\n{body}"
        role = "skill" if name in SKILLS else "command"
        entries.append(Entry(role, "file", f"{root}/skills/{name}/SKILL.md", content))
    return entries


def markdown_commands(
    root: str, setup: Setup, arguments: str = "$ARGUMENTS", folder: str = "commands"
) -> list[Entry]:
    entries = []
    for name in COMMANDS:
        description, body = _command(name, setup, arguments)
        content = f"---\ndescription: {json.dumps(description)}\n---\n\n{body}"
        entries.append(Entry("command", "file", f"{root}/{folder}/{name}.md", content))
    return entries


def toml_commands(root: str, setup: Setup) -> list[Entry]:
    entries = []
    for name in COMMANDS:
        description, body = _command(name, setup, "{{args}}")
        escaped = body.replace("\\", "\\\\").replace('"', '\\"')
        content = f'description = {json.dumps(description)}\nprompt = """\n{escaped}"""\n'
        entries.append(Entry("command", "file", f"{root}/commands/{name}.toml", content))
    return entries


def _command(name: str, setup: Setup, arguments: str) -> tuple[str, str]:
    description, body = _prompt(name, setup, arguments)
    return description, own_commands.marked(name, arguments, body)


def _prompt(name: str, setup: Setup, arguments: str) -> tuple[str, str]:
    """A text is a line of description, an empty line and the body."""
    description, body = text(f"{name}.md").split("\n\n", 1)
    body = body.replace("{arguments}", arguments)
    return description, body.replace("{program}", shlex.quote(setup.program))
