"""Which machines a command line changes, and which it only looks at. Pure."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse

from fleetmem.aggregator.logbook import rules
from fleetmem.core import machines, touched
from fleetmem.core.touched import programs, shell
from fleetmem.core.touched.runs import Run, runs

HERE = ""  # the machine that the agent is on
UNNAMED = "unnamed-machine"  # a variable stood for it, whose value the command does not show
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")

_AS_ROOT = frozenset({"doas", "pkexec", "run0", "runuser", "su", "sudo"})
_IN_CONTAINER = frozenset({"docker", "docker-compose", "incus", "kubectl", "lxc", "pct", "podman"})
_SCRATCH = re.compile(
    r"/dev/(?:null|zero|u?random|std\w+|tty|fd/|tcp/|shm/)|(?:/private)?/(?:tmp|var/(?:tmp|folders))\b"
)
_HOME = re.compile(f"{shell.HOME}/?")
_OF_THE_ACCOUNT = re.compile(
    r"\.(?:ssh|config/(?:systemd|containers)|bashrc|zshrc|(?:bash_|z)?profile)\b|Library/LaunchAgents"
)
_NEVER_A_PROJECT = re.compile(r"/(?:etc|boot|proc|sys|dev|lib|s?bin|usr(?!/(?:local/)?src))(?:/|$)")
_PATH = re.compile(r"[\w.~$/][\w.~${}/*?@+ -]*")


def of_command(command: str, folder: str) -> dict[str, bool]:
    """Whether it changes each machine, by the name as typed. `folder` is the session's."""
    found: dict[str, bool] = {}
    everything, place = list(runs(command[: touched.MAX_CHARS])), _Place(folder)
    for run, following in zip(everything, [*everything[1:], None], strict=False):
        hands_on = following is not None and len(following.via) > len(run.via)
        for machine, is_change in _of_run(run, hands_on, place):
            if (name := _name_of(machine)) is not None:
                found[name] = found.get(name, False) or is_change
    return found


@lru_cache(maxsize=256)
def _name_of(machine: str) -> str | None:
    """None if it is no machine of a lab."""
    if machine == HERE or machines.is_loopback(machine):
        return HERE
    name = UNNAMED if "$" in machine else machine.lower().rstrip(".")
    return name if name == HERE or (machines.is_name(name) and name not in _FORGES) else None


class _Place:
    """Tells the system's files from a project's, on the agent's own machine."""

    def __init__(self, folder: str) -> None:
        self._project = folder.rstrip("/") + "/" if folder.strip("/") else "\0"
        self.folder = folder

    def resolved(self, word: str) -> str:
        is_rooted = word.startswith(("~", "$"))
        return word if is_rooted else os.path.normpath(os.path.join(self.folder, word))

    def is_of_system(self, word: str) -> bool:
        word = word.removeprefix("of=")
        if not _PATH.fullmatch(word):
            return False
        path = self.resolved(word)
        if home := _HOME.match(path):
            return bool(_OF_THE_ACCOUNT.match(path, home.end()))
        if not path.startswith("/") or _SCRATCH.match(path):
            return False
        return bool(_NEVER_A_PROJECT.match(path)) or not f"{path}/".startswith(self._project)


def _of_run(run: Run, hands_on: bool, place: _Place) -> Iterator[tuple[str, bool]]:
    name, arguments = programs.name_of(run.words), run.words[1:]
    machine = run.logins[-1] if run.logins else HERE
    is_privileged = bool(run.logins) or not _AS_ROOT.isdisjoint(run.via)
    if not run.logins and not _IN_CONTAINER.isdisjoint(run.via):
        return
    if name == "cd" and not run.logins:
        place.folder = place.resolved(arguments[0] if arguments else "~")
    written = list(filterfalse(_SCRATCH.match, run.writes))
    if written and (is_privileged or any(map(place.is_of_system, written))):
        yield machine, True
    rule = rules.of_program(name)
    verdict = rule.verdict(arguments)
    files = [word for word in arguments if not word.startswith("-")]
    if name in ("scp", "rsync"):
        receiver, path = programs.copied_to(run.words)
        moves = "--remove-source-files" in arguments
        yield from (
            (host, (moves or host == receiver) and verdict == "change") for host in run.reaches
        )
        if receiver or not path:
            return
        files = [path]
    elif run.reaches:  # what it does there is another run, if it can be seen at all
        yield from ((host, verdict == "change" and not hands_on) for host in run.reaches)
        return
    elif hands_on and (not rules.is_known(name) or verdict != "change"):
        return
    if is_privileged:
        is_scratch = rule.acts_on == "files" and files and all(map(_SCRATCH.match, files))
        yield machine, verdict != "look" and not is_scratch
    elif verdict != "work" and _is_about_machine(rule, verdict, arguments, files, place):
        yield HERE, verdict == "change"


def _is_about_machine(
    rule: rules.Rule, verdict: rules.Verdict, arguments: list[str], files: list[str], place: _Place
) -> bool:
    if rule.acts_on == "files" and verdict == "look":  # its words may be patterns, or any text
        return any(_NEVER_A_PROJECT.match(word) and place.is_of_system(word) for word in files)
    if rule.acts_on == "files":
        return any(map(place.is_of_system, files[-1:] if rule.writes_last else files))
    return rule.acts_on == "machine" or any(map(rule.system_wide.match, arguments))
