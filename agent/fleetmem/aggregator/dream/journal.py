"""`Meta/dream-journal.md`. Lines are added as things happen, so a crash leaves them there."""

import re
from collections.abc import Iterable

from fleetmem.aggregator.archive.archive import Archive
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.aggregator.vault.sharing import is_dream_note
from fleetmem.core import times
from fleetmem.core.memory.erasing import Eraser
from fleetmem.core.memory.outline import Outline
from fleetmem.core.notes import escape
from fleetmem.core.vault_paths import META, is_safe

PATH = "Meta/dream-journal.md"
CYCLE = re.compile(r"^#+ *Dream Cycle *#(\d{1,9})", re.I | re.M)
_CHANGE = re.compile(r"^  - .*(?= %%of )", re.M)
_DIGEST_CHARS = 10


def paths(vault: Vault) -> list[str]:
    """With the older journals that were rolled over."""
    in_meta = (f"{META}/{name}" for name in vault.names_in(META))
    return [
        path for path in in_meta if is_dream_note(path) and is_safe(path) and path.endswith(".md")
    ]


def last_number(vault: Vault) -> int:
    """The journal may be older than the store, or kept by hand before."""
    return max(map(int, CYCLE.findall(vault.read(PATH) or "")), default=0)


def append(aggregator: Aggregator, lines: list[str], heading: str = "") -> None:
    def edit(text: str | None) -> str:
        outline = Outline(text or "# Dream journal\n")
        end = outline.whole.end
        if heading:
            outline.add_block(end, [f"## {heading}", *lines])
        else:
            outline.replace(end, end, lines)
        return outline.text

    NightlyWriter(aggregator).edit_note(PATH, edit)


def now() -> str:
    return f"{times.now()[:16].replace('T', ' ')} UTC"


def link(archive: Archive, notes: GeneratedNotes, identity: str) -> str:
    session = archive.get(identity)
    path = notes.path_of(subjects.session(identity))
    label = f"{', '.join(session.hosts)}, {session.agent}" if session else "a session"
    return escape.link(path, label) if path else escape.inline(label)


def tagged(line: str, sessions: Iterable[str]) -> str:
    """With a comment that Obsidian hides. The screen drops it once a session is forgotten."""
    return f"{line} %%of {' '.join(sorted(set(map(tag_of, sessions))))}%%"


def tag_of(identity: str) -> str:
    return ledger.digest_of(identity)[:_DIGEST_CHARS]


def erased(text: str, eraser: Eraser) -> str:
    """A change goes with its evidence, which says the same in other words."""

    def erase(line: re.Match[str]) -> str:
        plain = escape.unescape(line[0])
        return line[0] if eraser(plain) == plain else "  - (erased)"

    return _CHANGE.sub(erase, text)


def described(plan: Plan, item_id: str | None = None) -> str:
    """One line of plain text. `item_id` is that of the new item, once it is written."""
    old = "; ".join(f"{name} “{text}”" for name, text in plan.removes.items())
    new = f"{item_id} “{plan.text}”" if item_id else f"“{plan.text}”"
    if plan.flag:
        what = f"flag {old}, which a person wrote, " + (
            f"for {new}" if plan.text else "as outdated"
        )
    elif plan.confirms:
        what = f"known already as {plan.confirms}" + (f"; retire {old}" if old else "")
    elif not plan.text:
        what = f"retire {old}"
    elif old:
        what = f"replace {old} with {new}"
    else:
        what = f"new {plan.kind} {new}"
    doubt = f" In doubt: {plan.doubt}." if plan.doubt and plan.text else ""
    return f"{what[0].upper()}{what[1:]}. Evidence: {plan.evidence}.{doubt}"
