"""Proposes items without a model: a person's rules, and commands that were put right."""

from collections.abc import Iterator

from fleetmem.aggregator.archive import rules
from fleetmem.aggregator.dream import mistakes, respellings
from fleetmem.aggregator.dream.answer import Answer, Proposal
from fleetmem.aggregator.dream.replay import Step
from fleetmem.core.index.fixes import LOOKAHEAD

_TOPICS = {
    "Containers": "docker docker-compose podman podman-compose kubectl helm",
    "Git": "git gh",
    "Packages": "apt apt-get dnf yum apk pacman brew pip pip3 npm pnpm yarn cargo",
    "Remote machines": "ssh scp rsync sftp",
    "Services": "systemctl service",
}


def propose(chunk: list[Step]) -> Answer:
    proposals: list[Proposal] = []
    for position, step in enumerate(chunk):
        if mistakes.is_failure(step):
            proposals += _from_fix(chunk, position)
        elif step.role == "user" and step.is_new:
            proposals += _from_words(chunk, step)
    return Answer({}, proposals)


def left_out(chunk: list[Step], kept: list[Proposal]) -> Iterator[Proposal]:
    """The person's rules in steps that a model made nothing of. They are for `review`."""
    cited = {number for proposal in kept for number in proposal.evidence}
    for step in chunk:
        if step.role == "user" and step.is_new and step.number not in cited:
            sure = (said for said in _from_words(chunk, step) if not said.doubt)
            yield from (said._replace(doubt="the model passed over it") for said in sure)


def _from_fix(chunk: list[Step], position: int) -> Iterator[Proposal]:
    failed = chunk[position]
    following = [s for s in chunk[position + 1 : position + 5 * LOOKAHEAD] if s.role == "command"]
    for worked in following[:LOOKAHEAD]:
        found = (
            respellings.between(failed, worked) if mistakes.got_further(failed, worked) else None
        )
        if not found:
            continue
        if worked.is_new and not (
            mistakes.passes_later(chunk, failed) or mistakes.why_no_fix(chunk, failed, worked)
        ):
            name = mistakes.program(found.wrong)
            topics = (topic for topic, names in _TOPICS.items() if name in names.split())
            advice = f"Use `{found.right}` instead of `{found.wrong}`"
            yield Proposal(
                "lesson",
                f"{advice}, which fails because {found.cause}.",
                (failed.number, worked.number),
                scope="project" if found.is_of_project else "global",
                topic=next(topics, "Shell and scripting"),
                about=found.culprit,
            )
        return


def _from_words(chunk: list[Step], prompt: Step) -> Iterator[Proposal]:
    is_first = mistakes.correction(chunk, prompt) is None
    following = next((s for s in chunk if s.role == "user" and s.number > prompt.number), None)
    if following and rules.takes_back(following.text):
        return
    for rule in rules.in_prompt(prompt.text, is_first):
        said = Proposal("fact", rule.text, (prompt.number,), rule.quote, scope="project")
        if rule.is_objection:
            lesson = f"{rule.text.removesuffix('.')}: the user corrected an agent on this."
            said = said._replace(kind="lesson", text=lesson, topic="Corrections")
        elif not rule.is_fact:
            said = said._replace(category="user_preference")
        yield said._replace(doubt="" if rule.is_sure else "it may hold only for that session")
