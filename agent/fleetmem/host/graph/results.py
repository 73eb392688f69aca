"""What the code graph answers, as values and as text for a person or a model."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.host.graph.graphify import HOW_TO_GET

UPDATE = "`fleetmem graph update` or the tool graph_update"


class Status(NamedTuple):
    root: str
    installed: bool  # Graphify is
    version: str | None
    graph: str | None = None  # the file, if there is one
    built_at: str | None = None
    files: int = 0
    nodes: int = 0
    links: int = 0
    fresh: bool = False
    changed_count: int = 0
    changed: tuple[str, ...] = ()  # the first few

    def text(self) -> str:
        if self.installed:
            lines = [f"Graphify {self.version or '(version unknown)'} is installed."]
        else:
            lines = [f"Graphify is not installed. {HOW_TO_GET}"]
        if self.graph is None:
            return "\n".join([*lines, f"{self.root} has no code graph. Build it with {UPDATE}."])
        lines.append(
            f"The graph of {self.root} was built at {self.built_at}"
            f" (files: {self.files:,}, nodes: {self.nodes:,}, links: {self.links:,})."
        )
        if self.fresh:
            return "\n".join([*lines, "It is fresh: no file has changed since."])
        more = ["..."] if self.changed_count > len(self.changed) else []
        listed = [f"  {path}" for path in (*self.changed, *more)]
        return "\n".join([*lines, _stale(self.changed_count), *listed])


class Pointer(NamedTuple):
    path: str  # from the root
    line: int | None
    score: float
    matches: tuple[str, ...]  # the file's symbols, headings and comments that match
    relation: str | None  # its strongest tie to a match elsewhere, such as "calls login()"

    def text(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        reasons = (*self.matches, *([self.relation] if self.relation else []))
        return f"{place}  {'; '.join(reasons)}".rstrip()


class Answer(NamedTuple):
    root: str
    pointers: tuple[Pointer, ...]  # best first, one for each file
    changed_count: int  # files that changed since the graph was built

    def text(self) -> str:
        lines = [f"{rank}. {each.text()}" for rank, each in enumerate(self.pointers, 1)]
        if lines:
            lines.insert(0, f"In {self.root}:")
        else:
            lines = [f"Nothing in the graph of {self.root} matches. Try words that the code uses."]
        return "\n".join([*lines, _stale(self.changed_count)] if self.changed_count else lines)


def _stale(count: int) -> str:
    files = "1 file has" if count == 1 else f"{count:,} files have"
    return f"The graph is stale: {files} changed since. Refresh it with {UPDATE}."
