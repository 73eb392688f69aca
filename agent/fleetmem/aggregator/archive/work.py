"""What a session did, as far as its events show: no model, and no words of our own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from fleetmem.aggregator.archive import rules, titles
from fleetmem.aggregator.archive.model import Session
from fleetmem.core import routines
from fleetmem.core.session import Event, shorten
from fleetmem.core.touched import programs, shell
from fleetmem.host import harness
from fleetmem.host.sources import commits

_SUBJECT_CHARS = 200
_UNNAMED = {"Pull request": "Pull request opened", "Commit": "Committed"}
_MOST_LINES = 6  # spellings of one routine
_PULL_ADDRESS = re.compile(r"https?://[\w./-]{1,200}/(?:pulls?|merge_requests)/(\d+)")
_PULL_NUMBER = re.compile(r"\b(?:PR|[Pp]ull request) #(\d+)")
_OPENS_PULL = (["gh", "pr", "create"], ["glab", "mr", "create"], ["tea", "pr", "create"])
_LAST_BUT_ONE = frozenset({"HEAD~", "HEAD~1", "HEAD^", "@~", "@^"})
_SCRATCH_REPOSITORY = re.compile(
    r"\bmktemp\b|(?:\bcd|-C) +[\"']?(?:/private)?/(?:tmp|var/folders)/"
)
_SCRATCH_FILE = re.compile(
    r"(?:/private)?/(?:tmp|var/folders)/|.*/\.(?:claude|gemini)/(?:plans|tmp)/"
)


@dataclass
class Result:
    """A commit or a pull request."""

    text: str  # its subject or title
    name: str = ""  # its hash or address, where the session shows it
    edits: int = 0  # since the one before


@dataclass
class Use:
    """Of one routine in one session."""

    purpose: str
    has_passed: bool = False
    lines: list[str] = field(default_factory=list)


@dataclass
class Work:
    pulls: list[Result] = field(default_factory=list)
    commits: list[Result] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)  # edits, by path from the session's folder
    routines: dict[str, Use] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> str | None:
        """The largest pull request, or else the largest commit."""
        result = max(self.pulls or self.commits, key=lambda each: each.edits, default=None)
        if result is None:
            return None
        kind, name = (
            ("Pull request", result.name.rpartition("/")[2])
            if self.pulls
            else ("Commit", result.name[:7])
        )
        label = f"{kind} {name}" if name else _UNNAMED[kind]
        return f"{label}: {result.text}"


_STORED = TypeAdapter(Work)


def to_json(work: Work) -> str:
    return _STORED.dump_json(work, exclude_defaults=True).decode()


def from_json(text: str | None) -> Work:
    return _STORED.validate_json(text) if text else Work()


def of(session: Session, events: Iterable[Event]) -> tuple[Work, str | None, str | None]:
    """With the title that a plan or the agent gave it, and the one that its events suggest."""
    reading = _Reading(session.cwd or "")
    for event in events:
        if not (event.get("inherited") or event.get("retracted") or event.get("refused")):
            reading.take(event)
    work = reading.work
    results = [*work.pulls, *(commit for commit in work.commits if commit.edits), *work.commits]
    given = reading.plan_title or titles.of_agent(session.title, session.preview)
    return work, given, results[0].text if results else reading.prompt_title


class _Reading:
    def __init__(self, folder: str) -> None:
        self.work = Work()
        self.plan_title: str | None = None
        self.prompt_title: str | None = None
        self._folder = folder
        self._edits = Counter[str]()  # since the last commit, and the last pull request
        self._has_acted = False
        self._earlier_rules = 0  # how many were said before the last prompt
        self._elsewhere: set[str] = set()  # keys of commands that worked in a scratch repository
        self._unconfirmed: Result | None = None  # a pull request whose address may yet be told

    def take(self, event: Event) -> None:
        kind, text = event.get("type"), event.get("text") or ""
        if kind == "prompt" and (plan := harness.handed_plan(text)):  # from an older collector
            kind, text = "plan", plan
        if kind == "plan" and event.get("approved") is not False:
            self.plan_title = self.plan_title or titles.of_plan(text)
        elif kind in ("prompt", "task", "answer"):
            self._said(kind, text)
        elif kind in ("command", "user_command"):
            self._ran(event, text)
        elif kind == "edit" and event.get("path") and not event.get("failed"):
            self._edited(event["path"])
        elif kind == "commit" and event["key"].rpartition(":")[0] not in self._elsewhere:
            self._committed(text, event.get("hash") or "")
        elif kind == "reply" and self._unconfirmed:
            self._confirm_pull(self._unconfirmed, text)
        self._has_acted |= kind in ("reply", "command", "edit", "plan")

    def _said(self, kind: str, text: str) -> None:
        self._unconfirmed = None
        if kind != "answer" and not self.prompt_title:
            self.prompt_title = titles.of_prompt(text)
        if kind != "task":
            if rules.takes_back(text):
                del self.work.rules[self._earlier_rules :]
            self._earlier_rules = len(self.work.rules)
            found = rules.in_prompt(text, is_first=not self._has_acted)
            self.work.rules += (rule.text for rule in found if rule.is_sure and not rule.is_fact)

    def _edited(self, path: str) -> None:
        path = path.removeprefix(f"{self._folder.rstrip('/')}/") if self._folder else path
        if not _SCRATCH_FILE.match(path):
            self.work.files[path] = self.work.files.get(path, 0) + 1
            self._edits.update(("commit", "pull"))

    def _ran(self, event: Event, command: str) -> None:
        has_passed = event.get("failed") is False
        for routine in routines.in_command(command):
            use = self.work.routines.setdefault(routine.name, Use(routine.purpose))
            use.has_passed |= has_passed
            line = shorten(routine.line, _SUBJECT_CHARS)
            if line not in use.lines and len(use.lines) < _MOST_LINES:
                use.lines.append(line)
        if has_passed and _takes_back_commit(command) and self.work.commits:
            self._edits["commit"] += self.work.commits.pop().edits
        if "commit" in command:
            self._may_have_committed(event, command)
        if " create" in command and not event.get("failed"):
            for title in _pull_titles(command):
                self._unconfirmed = Result(title, edits=self._edits.pop("pull", 0))
                self.work.pulls += [self._unconfirmed] * has_passed

    def _may_have_committed(self, event: Event, command: str) -> None:
        """A wrapper or `-q` may hide the hash, and an older collector sent none."""
        if _SCRATCH_REPOSITORY.search(command) and not _SCRATCH_FILE.match(f"{self._folder}/"):
            self._elsewhere.add(event["key"])
        elif event.get("failed") is False:
            for subject in commits.sure_subjects(command):
                self._committed(subject, "")

    def _committed(self, subject: str, name: str) -> None:
        """The same subject again is the same commit: amended, rebased, or now with its hash."""
        subject = shorten(subject, _SUBJECT_CHARS)
        commit = next((known for known in self.work.commits if known.text == subject), None)
        if commit is None:
            commit = Result(subject)
            self.work.commits.append(commit)
        commit.name = name or commit.name
        commit.edits += self._edits.pop("commit", 0)

    def _confirm_pull(self, pull: Result, reply: str) -> None:
        """By the first new address that the agent tells."""
        known = {each.name for each in self.work.pulls}
        addresses = (found[0] for found in _PULL_ADDRESS.finditer(reply) if found[0] not in known)
        if address := next(addresses, None):
            self.work.pulls += [pull] * (pull not in self.work.pulls)
            pull.name, self._unconfirmed = address, None
        elif not pull.name and (number := _PULL_NUMBER.search(reply)):
            pull.name = f"#{number[1]}"


def _takes_back_commit(command: str) -> bool:
    """An amendment that keeps the subject is the same commit."""
    if "--amend" not in command and " reset " not in command:
        return False
    return any(
        (words[:2] == ["git", "reset"] and not _LAST_BUT_ONE.isdisjoint(words))
        or (words[:2] == ["git", "commit"] and "--amend" in words and commits.subjects(command))
        for words in map(programs.unwrap, shell.simple_commands(command))
    )


def _pull_titles(command: str) -> Iterator[str]:
    for words in map(programs.unwrap, shell.simple_commands(command)):
        if words[:3] not in _OPENS_PULL or "--dry-run" in words:
            continue
        for option, value in zip(words, [*words[1:], ""], strict=True):
            title = value if option in ("--title", "-t") else option.partition("--title=")[2]
            if title and "$" not in title:
                yield shorten(title, _SUBJECT_CHARS)
