"""What counts as a mistake that was made and then corrected."""

import re
from typing import NamedTuple

from fleetmem.aggregator.archive import own_words
from fleetmem.aggregator.dream import similarity
from fleetmem.aggregator.dream.replay import Step
from fleetmem.core.index.fixes import is_test_failure
from fleetmem.core.touched.programs import program_of

_MOST_COMMANDS_BETWEEN = 10
_LOOKING = re.compile(
    r"cat|ls|head|tail|less|grep|rg|find|fd|stat|file|echo|printf|pwd|which|type|man|test|\[|diff"
    r"|wc|tree|nl|sed|awk|cd|true|sleep|ps|pgrep|journalctl|whoami|get-content|get-childitem|dir"
    r"|command|env"
)
_ASKS_FOR_HELP = re.compile(r"\s(?:--help|--version|status|logs?)(?:\s|$)")
_EDITS = re.compile(r"\b(?:sed|perl) -\w*i|\b(?:apply_)?patch\b|\btee\b|\b(?:cat|echo|printf)\b.*>")

_MISUSE = re.compile(
    r"not found|no such (?:option|command)|usage:|permission denied|is not a \S+ command"
    r"|(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected) (?:option|flag|argument|\w*command)",
    re.I,
)


class Mistake(NamedTuple):
    wrong: Step
    right: Step  # the command that worked, or the user's correction

    @property
    def changed(self) -> set[str]:
        """The words that only one of the two commands has."""
        return set(self.wrong.text.split()) ^ set(self.right.text.split())

    @property
    def essence(self) -> list[str]:
        """The same wherever the mistake is made. Empty for a user's correction."""
        if self.right.role != "command":
            return []
        added = set(self.right.text.split()) - set(self.wrong.text.split())
        return [program(self.wrong.text), *sorted(self.changed - added), "->", *sorted(added)]

    def is_subject_of(self, text: str) -> bool:
        if self.right.role != "command":
            said = f"{self.wrong.text} {own_words.typed(self.right.text)}"
            return bool(similarity.telling(text) & similarity.telling(said))
        named = set(re.split(r"[\s`,;]+", text)) & self.changed
        return bool(named or similarity.telling(text) & similarity.telling(" ".join(self.changed)))


def program(command: str) -> str:
    return program_of(command).lower()


def only_looks(command: str) -> bool:
    return bool(_LOOKING.fullmatch(program(command)) or _ASKS_FOR_HELP.search(command))


def is_failure(step: Step) -> bool:
    return step.role == "command" and step.failed


def correction(chunk: list[Step], prompt: Step) -> Mistake | None:
    """The user speaks after the agent has acted. Whether they object is not for code to say."""
    acts = [s for s in chunk if s.number < prompt.number and s.role not in ("user", "brief")]
    return Mistake(acts[-1], prompt) if prompt.role == "user" and acts else None


def got_further(failed: Step, later: Step) -> bool:
    """A checker that runs properly may still exit 1, for what it has found."""
    if later.role != "command" or not later.failed:
        return later.worked
    return bool(_MISUSE.search(failed.error) and later.error and not _MISUSE.search(later.error))


def why_no_fix(chunk: list[Step], failed: Step, worked: Step) -> str | None:
    """None if `worked`, a later command that got further, put the failure right."""
    between = [step for step in chunk if failed.number < step.number < worked.number]
    commands = [step for step in between if step.role == "command"]
    if any(_is_rerun(step, failed) for step in (*commands, worked)):
        return "the same command passed later, so nothing was corrected"
    if any(step.role == "edit" for step in between) or any(_EDITS.search(s.text) for s in commands):
        return "files were edited before the command worked"
    if is_test_failure(failed.error):
        return "a test failed because of the code, not because of the command"
    if only_looks(worked.text) and not only_looks(failed.text):
        return "the second command only looked into the failure"
    is_next = all(step.failed or only_looks(step.text) for step in commands)
    is_like = bool(similarity.telling(failed.text) & similarity.telling(worked.text))
    repairs = passes_later(chunk, failed)
    if len(commands) > _MOST_COMMANDS_BETWEEN or not (is_next or is_like or repairs):
        return "the command that worked has nothing to do with the one that failed"
    return None


def passes_later(chunk: list[Step], failed: Step) -> bool:
    return any(step.number > failed.number and _is_rerun(step, failed) for step in chunk)


def _is_rerun(step: Step, failed: Step) -> bool:
    return step.role == "command" and not step.failed and bare(step.text) == bare(failed.text)


def bare(command: str) -> str:
    """Without what agents add to wait, or to trim the output."""
    command = re.sub(r"^sleep \d+ *(?:&&|;) *", "", " ".join(command.split()))
    return re.sub(r"(?: 2>&1| ?\| ?(?:head|tail)(?: -n)?(?: ?-?\d+)?)+$", "", command)
