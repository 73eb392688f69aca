"""Names for what generated notes are about, as "kind:key"."""

from fleetmem.aggregator.hosts.registry import Host

HISTORY = "history:"


def session(identity: str) -> str:
    return f"session:{identity}"


def month(name: str) -> str:
    return f"month:{name}"


def project(project_id: str) -> str:
    return f"project:{project_id}"


def host(enrolled: Host) -> str:
    return machine(enrolled.origin)


def machine(key: str) -> str:
    """A host by its origin, or a machine that was only reached. It keeps its note if enrolled."""
    return f"host:{key}"


def logbook(machine_key: str, month_name: str) -> str:
    return f"logbook:{month_name} {machine_key}"


def day(date: str) -> str:
    return f"day:{date}"


def native(note_id: str) -> str:
    return f"native:{note_id}"


def split(subject: str) -> tuple[str, str]:
    kind, _, key = subject.partition(":")
    return kind, key
