"""The categories of facts, their headings, and a guess from a fact's words."""

from __future__ import annotations

import re

HEADINGS = {
    "decision": "Decisions",
    "issue_result": "Issue results",
    "project_fact": "Project facts",
    "user_preference": "Preferences",
    "integration_state": "Integrations",
    "risk": "Risks",
    "next_step": "Next steps",
    "architecture": "Architecture",
    "error_solution": "Errors and solutions",
    "learned_pattern": "Learned patterns",
}
DEFAULT = "project_fact"
_DEFAULT_OUTSIDE_PROJECTS = "General facts"

# The first category with a cue in the text wins, so the more telling ones come first.
_CUES = {
    "next_step": "todo|to-do|next step|next steps|follow-up|still need|still needs|remember to"
    "|plan to|planned|not yet",
    "user_preference": "prefer|prefers|preferred|preference|likes|dislikes|hates|i like|i want"
    "|user wants|favorite|favourite",
    "decision": "decided|decision|chose|chosen|agreed|settled on|opted|going with|switched to",
    "issue_result": "closed issue|issue closed|resolved issue|merged|pull request|root cause",
    "error_solution": "fix|fixed|fixes|workaround|solved|solution|error|fails with|failed with",
    "risk": "risk|risky|danger|dangerous|warning|beware|careful|vulnerable|fragile|no backup"
    "|not backed up|single point of failure|data loss|expires",
    "integration_state": "integration|integrated|webhook|connected to|connects to|syncs with"
    "|oauth|api key|paired",
    "architecture": "architecture|consists of|layer|layers|topology|schema|sits behind"
    "|depends on|component|components",
    "learned_pattern": "always|never|learned|lesson|pattern|turns out|rule of thumb",
}
_NOT_A_WORD = re.compile(r"[^\w-]+")
_PADDED_CUES = [(name, f" {cue} ") for name, cues in _CUES.items() for cue in cues.split("|")]


def guess(text: str) -> str:
    words = f" {_NOT_A_WORD.sub(' ', text.lower())} "
    return next((name for name, cue in _PADDED_CUES if cue in words), DEFAULT)


def heading_for(category: str, scope: str) -> str:
    is_general = category == DEFAULT and scope != "project"
    return _DEFAULT_OUTSIDE_PROJECTS if is_general else HEADINGS[category]


def of_heading(heading: str) -> str | None:
    """The category that a heading names: ours, or its own name, in any case, plural or not."""
    wanted = _plain(heading)
    for name, ours in HEADINGS.items():
        if wanted in (_plain(name), _plain(ours)):
            return name
    return DEFAULT if wanted == _plain(_DEFAULT_OUTSIDE_PROJECTS) else None


def _plain(heading: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", heading.lower())).removesuffix("s")
