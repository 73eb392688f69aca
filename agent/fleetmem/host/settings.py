"""A host's settings: `host/settings.json`, written by `fleetmem config` or the rollout."""

# No postponed annotations: a NamedTuple would compile them, which is slow for a hook.
import json
from typing import Any, NamedTuple

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path

# Our own model calls run in a folder with this prefix: nothing is recalled or collected there.
OWN_WORK_PREFIX = "fleetmem-model-"


class Settings(NamedTuple):
    capture: str = "conversation"
    collect_memories: bool = True  # the notes that agents keep in their own files
    exclude_folders: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()
    exclude_unknown_folders: bool = False
    redact_patterns: tuple[str, ...] = ()
    project: str = ""  # used in place of the project that a folder would give
    isolate_worktrees: bool = False
    recall: str = "direct"
    inject_profile: bool = True
    note_pointers: bool = True
    start_budget_tokens: int = 1500
    prompt_budget_tokens: int = 800
    runs_model: bool = False  # this host may make the nightly model calls


CHOICES = {"capture": ("conversation", "summary"), "recall": ("direct", "advisory", "off")}
_EXPECTED = {
    str: "text",
    bool: "true or false",
    int: "a whole number above zero",
    tuple: "a list of texts",
}


def path() -> str:
    return host_path("settings.json")


def load() -> Settings:
    """A file that cannot be read stops collection: guessing could send what was excluded."""
    data = files.read_bytes(path())
    if data is None:
        return Settings()
    try:
        return parse(json.loads(data))
    except ValueError as error:
        raise FleetmemError(f"{path()} is not valid JSON: {error}.", "Correct the file.") from None
    except FleetmemError as error:
        raise FleetmemError(f"{path()}: {error.cause}", error.remedy) from None


def save(settings: Settings) -> None:
    defaults = Settings()._asdict()
    chosen = {name: value for name, value in settings._asdict().items() if value != defaults[name]}
    files.write_record(path(), chosen)


def parse(values: object) -> Settings:
    if not isinstance(values, dict):
        raise FleetmemError("The settings are not a JSON object.", 'Write {"capture": "summary"}.')
    checked = {field_name(name): value for name, value in values.items()}
    return Settings(**{name: _checked_value(name, value) for name, value in checked.items()})


def field_name(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_")
    if name not in Settings._fields:
        raise FleetmemError(
            f"There is no setting named {typed!r}.", f"Use one of: {', '.join(Settings._fields)}."
        )
    return name


def _checked_value(name: str, value: Any) -> Any:
    kind = type(Settings._field_defaults[name])
    if kind is tuple and isinstance(value, (list, tuple)):
        value = tuple(value)
        valid = all(isinstance(entry, str) and entry.strip() for entry in value)
    else:
        valid = type(value) is kind and (kind is not int or value > 0)
    if not valid:
        raise FleetmemError(f"The setting {name} cannot be {value!r}.", f"Give {_EXPECTED[kind]}.")
    if name in CHOICES:
        value = value.strip().lower()
        if value not in CHOICES[name]:
            raise FleetmemError(
                f"The setting {name} cannot be {value!r}.", f"Use {' or '.join(CHOICES[name])}."
            )
    if name == "exclude_folders":
        for folder in value:
            if not folder.startswith(("/", "~", "*")):
                raise FleetmemError(
                    f"The excluded folder {folder!r} is a relative path.",
                    "Start it with /, ~/ or */.",
                )
    return value
