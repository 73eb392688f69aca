"""The commits that a command made, as far as its output tells."""

from __future__ import annotations

import re

from fleetmem.core.touched import shell

_MAKES_COMMITS = re.compile(
    r"\bgit\b(?: +-\S+(?: +(?:\"[^\"\n]*\"|[^\s-]\S*))?){0,6}"
    r" +(?:commit|ci|cherry-pick|revert|rebase|merge)\b"
    # A script or a task that is named for it.
    r"|(?:^|[;&|(] *|\b(?:make|run|just|task|sh|bash|node|npm|pnpm|yarn|bun|gt|cz) +)"
    r"[\w./-]{0,200}(?:commit|release)",
    re.M,
)
_QUOTING = re.compile(r"""\b(?:[ef]?grep|rg|ag)(?: +-\S+)* +(?:"[^"\n]*"|'[^'\n]*')""")
# Git's own line: "[main (root-commit) 1a2b3c4] Subject".
_ANNOUNCED = re.compile(
    r"^\[(?:detached HEAD|[^\s\[\]]+)(?: \([^()\n]+\))? ([0-9a-f]{7,40})\] (.*\S)", re.M
)
# `git log --oneline`, or a wrapper's "ok 1a2b3c4", after a commit that said nothing itself.
_LOGGED = re.compile(r"^([0-9a-f]{7,40}) (?:\((?:HEAD|tag:)[^()\n]*\) )?(.*\S)", re.M)
_LOGGED_IN_FULL = re.compile(r"^commit ([0-9a-f]{7,40})\b.*\n(?:\w+: .*\n)+\n    (.*\S)", re.M)
_CONFIRMED = re.compile(r"^ok (?:\u2713 )?([0-9a-f]{7,40})\s*$", re.M)
_SUBJECT = re.compile(
    r"""\bgit\b[^\n;&|]{0,200}?\bcommit\b[^\n;&|]{0,500}?(?:
        <<-?\ ?['"]?\w+['"]?[^\n]*\n\s*(?P<here>[^\n]+)
        |(?:\s-[a-z]*m|--message)[\s=]*(?:"(?!\$\()(?P<double>(?:[^"\\\n]|\\.)+)|'(?P<single>[^'\n]+))
    )""",
    re.X,
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_COMMAND_CHARS = 20_000


def may_commit(command: str) -> bool:
    if "git" not in command and "commit" not in command and "release" not in command:
        return False  # the pattern is slow, and needs one of them
    return bool(_MAKES_COMMITS.search(command) and _MAKES_COMMITS.search(_QUOTING.sub("", command)))


def made(command: str, output: str) -> dict[str, str]:
    """The subject of each commit, by its hash."""
    output = _COLOUR.sub("", output).replace("\r", "\n")
    if announced := dict(_ANNOUNCED.findall(output)):
        return announced
    if "nothing to commit" in output or "no changes added to commit" in output:
        return {}
    named = subjects(command)
    if confirmed := _CONFIRMED.findall(output):
        return dict(zip(confirmed, named)) if len(confirmed) == len(named) else {}
    logged = _LOGGED.findall(output) + _LOGGED_IN_FULL.findall(output)
    newest = {subject: commit for commit, subject in reversed(logged)}
    return {newest[subject]: subject for subject in named if subject in newest}


def sure_subjects(command: str) -> list[str]:
    """Those of a command whose success shows that it committed: nothing can hide a failure."""
    commands = shell.simple_commands(command[:_COMMAND_CHARS], with_substitutions=False)
    is_commit = [{"git", "commit"} <= set(words[:4]) for words in commands]
    if not any(is_commit) or any("--dry-run" in words for words in commands):
        return []
    # Quotes and here-documents hold the message. Only `&&` may follow it.
    after = re.split(r"""["']|^\w+$""", command.rstrip(), flags=re.M)[-1]
    return subjects(command) if is_commit[-1] or re.fullmatch(r"(?:&&|[^;|&\n])*", after) else []


def subjects(command: str) -> list[str]:
    return [
        (here or re.sub(r'\\(["`$\\])', r"\1", double) or single).strip()
        for here, double, single in _SUBJECT.findall(command[:_COMMAND_CHARS])
    ]
