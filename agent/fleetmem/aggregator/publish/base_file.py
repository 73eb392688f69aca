"""The `.base` file for browsing sessions. Obsidian saves views into it, so we write it once."""

from fleetmem.aggregator.vault.disk import Vault

_VIEW = """\
  - type: table
    name: {name}
{choice}    order:
      - file.name
      - note.title
      - note.started_at
      - note.agent
      - note.hosts
      - note.project_name
      - note.session_outcome
      - note.steps
    sort:
      - property: note.started_at
        direction: DESC
"""
_GROUPED = "    groupBy:\n      property: note.{}\n      direction: ASC\n"
_VIEWS = {
    "Recent": "    limit: 200\n",
    "By project": _GROUPED.format("project_name"),
    "By host": _GROUPED.format("hosts"),
    "By agent": _GROUPED.format("agent"),
    "Worked on other machines": "    filters: 'file.hasProperty(\"touched\")'\n",
}
_TEXT = """\
filters:
  and:
    - 'fleetmem_type == "session"'
    - '!file.hasProperty("part")'
properties:
  note.started_at:
    displayName: Started (UTC)
  note.project_name:
    displayName: Project
views:
""" + "".join(_VIEW.format(name=name, choice=choice) for name, choice in _VIEWS.items())


def path(vault: Vault) -> str:
    return f"{vault.layout.sessions}/Sessions.base"


def write_if_absent(vault: Vault) -> bool:
    return vault.update(path(vault), lambda text: _TEXT if text is None else text)
