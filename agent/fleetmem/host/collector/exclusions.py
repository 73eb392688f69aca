"""Which sessions stay on this host: those begun in an excluded place, and their descendants.

It is told about sessions before they are redacted, and decides by what `Origins` then holds.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from fleetmem.core.project import display_name
from fleetmem.core.redaction import Redactor, printable
from fleetmem.core.redaction.spans import MARKER
from fleetmem.core.session import Header
from fleetmem.host.collector.folders import Folders
from fleetmem.host.collector.origins import Name, Origins
from fleetmem.host.settings import OWN_WORK_PREFIX, Settings
from fleetmem.host.sources.contract import Clue

if TYPE_CHECKING:
    from fleetmem.host.collector.folder_search import Index

_PATH_IN_TEXT = r"(?<![\w/.])(?:~|\$HOME|\$\{HOME\})?/[^\s`'\"<>|()\[\]*,;:]+"
_CALLED_A_PLACE = r"\W{0,3}(?:folder|director|dir\b|repo|project|checkout)"


class Exclusions:
    def __init__(self, settings: Settings, redactor: Redactor, remember: bool) -> None:
        self.are_set = bool(
            settings.exclude_folders
            or settings.exclude_projects
            or settings.exclude_unknown_folders
        )
        self.held_in_doubt: set[Name] = set()  # they may go once their folder is known
        self._settings, self._redactor, self._remember = settings, redactor, remember
        self._origins = Origins()
        self.folders = Folders(settings.isolate_worktrees)
        self._real_paths: dict[str, str] = {}
        self._covered: dict[str, bool] = {}
        self._searched: dict[tuple[str, str], list[str]] = {}

    def note(self, name: Name, header: Header, remote: str | None = None) -> None:
        if parent := header.get("parent_id"):
            self._origins.add(name, "parent", printable(parent))
        if project := header.get("project"):
            self._origins.add(name, "project", project)
        if cwd := header.get("cwd"):
            self._note_folder(name, cwd, remote)
        began_in = self._origins.of(name).get("folder")
        if began_in and (cwd or header.get("branch")) and not _is_own_work(began_in[0]):
            self.folders.note(cwd or began_in[0], remote, header.get("branch"))

    def note_clue(self, name: Name, kind: Clue, value: str) -> None:
        if kind == "folder":
            self._note_folder(name, value, None)
        elif "folder" not in self._origins.of(name):
            self._origins.add(name, kind, value)

    def save(self) -> None:
        if self._remember:
            self._origins.save(durable=self.are_set)
            self.folders.save()

    def excludes_folder(self, folder: str) -> bool:
        """By its path, or by its project as that is known today."""
        if self._covers(folder):
            return True
        return bool(self._settings.exclude_projects) and self._is_excluded_project(
            self.folders.project_of(folder), self.folders.former_project(folder)
        )

    def excludes(self, name: Name) -> bool:
        if not self.are_set:
            return any(map(_is_own_work, self._origins.of(name).get("folder", ())))
        family = self._family(name)
        for member in family:
            self._search(member)
        if any(map(self._began_in_excluded_place, family)):
            return True
        unknown = [member for member in family if "folder" not in self._origins.of(member)]
        if any(map(self._resembles_excluded_place, unknown)) or (
            self._settings.exclude_unknown_folders and not self.is_placed(name)
        ):
            self.held_in_doubt.add(name)
            return True
        return False

    def is_named_in(self, text: str) -> bool:
        """Whether a text has an excluded folder's path or name, or an excluded project's name."""
        if not self.are_set:
            return False
        for found in re.findall(_PATH_IN_TEXT, text):
            path = os.path.expanduser(re.sub(r"^\$\{?HOME\}?", "~", printable(found).rstrip(".!?")))
            if self.excludes_folder(path):
                return True
        return any(re.search(name, text, re.I) for name in self._name_patterns)

    @cached_property
    def past_projects(self) -> dict[str, str]:
        """By folder, for when one is gone."""
        return self._origins.projects_by_folder()

    def is_placed(self, name: Name) -> bool:
        """Whether the folder of its earliest ancestor, which may be itself, is known in full."""
        folders = self._origins.of(self._family(name)[-1]).get("folder", ())
        return any(MARKER not in folder for folder in folders)

    def is_in_doubt(self, name: Name) -> bool:
        return self.are_set and not self.is_placed(name)

    def warnings(self, sent: Iterable[Name]) -> list[str]:
        """For sessions that `excludes` let go without being able to check them."""
        counts = Counter(name[0] for name in sent if self.is_in_doubt(name))
        if not counts:
            return []
        by_agent = ", ".join(f"{agent}: {count:,}" for agent, count in sorted(counts.items()))
        return [
            f"{sum(counts.values()):,} session(s) could not be checked against the exclusions, "
            f"and are not held back ({by_agent}): their folder, or their parent's, is unknown. "
            "To keep such sessions here, run `fleetmem config exclude_unknown_folders true`; "
            "to erase one that was sent, `fleetmem forget ID`."
        ]

    def _note_folder(self, name: Name, cwd: str, remote: str | None) -> None:
        known = self._origins.of(name).get("folder", ())
        if known and MARKER in cwd:
            return  # from the outbox or an export, and the real one is known
        if cwd not in known or self._settings.exclude_projects:
            self._origins.add(name, "folder", cwd)
            # Links and checkouts may be gone by the time that an exclusion is added.
            self._origins.add(name, "folder", self._real_path(cwd))
            self._origins.add(name, "project", self.folders.own_project(cwd, remote))

    def _family(self, name: Name) -> list[Name]:
        family = [name]
        for member in family:
            for parent in self._origins.of(member).get("parent", ()):
                if (name[0], parent) not in family:
                    family.append((name[0], parent))
        return family

    def _search(self, name: Name) -> None:
        """Look on the disk for a folder that the store gives only a clue to."""
        facts = self._origins.of(name)
        if "folder" in facts:
            return
        clues = [(kind, value) for kind, values in facts.items() for value in values]
        for kind, value in clues:
            if (kind, value) not in self._searched:
                self._searched[kind, value] = self._folders_for(kind, value)
            for folder in self._searched[kind, value]:
                self._note_folder(name, folder, None)

    def _folders_for(self, kind: str, value: str) -> list[str]:
        from fleetmem.host.collector import folder_search

        if kind == "slug":
            return folder_search.with_slug(value)
        if kind == "sha256":
            return self._index.with_hash(value)
        if kind == "name":  # many folders share a name, so a match clears nothing
            return list(filter(self._covers, self._index.with_name(value)))
        return []

    def _began_in_excluded_place(self, name: Name) -> bool:
        facts = self._origins.of(name)
        projects = [*facts.get("project", ()), self._settings.project]
        folders = facts.get("folder", ())
        return self._is_excluded_project(*projects) or any(map(self.excludes_folder, folders))

    def _is_excluded_project(self, *projects: str | None) -> bool:
        excluded = self._settings.exclude_projects
        return any(_names(typed, each) for typed in excluded for each in filter(None, projects))

    def _resembles_excluded_place(self, name: Name) -> bool:
        """For a folder that is gone, the spelling of its slug or name is all that is left."""
        from fleetmem.host.collector.folder_search import names_in, slug_may_be_in

        facts = self._origins.of(name)
        slugs = facts.get("slug", [])
        projects = {_letters(display_name(typed)) for typed in self._settings.exclude_projects}
        return any(projects & names_in(slug) for slug in slugs + facts.get("name", [])) or any(
            slug_may_be_in(slug, folder) for slug in slugs for folder in self._folders
        )

    def _covers(self, cwd: str) -> bool:
        if cwd not in self._covered:
            folders = self._folders
            if MARKER in cwd:  # only its redacted form is left, so compare like with like
                folders = folders | set(map(self._redactor.redact, folders))
            self._covered[cwd] = _is_own_work(cwd) or any(
                _is_within(path, folder)
                for folder in folders
                for path in (os.path.normpath(cwd), self._real_path(cwd))
            )
        return self._covered[cwd]

    def _real_path(self, path: str) -> str:
        if path not in self._real_paths:
            self._real_paths[path] = path
            if os.path.isabs(path):
                try:
                    self._real_paths[path] = os.path.realpath(path)
                except (OSError, ValueError):  # no folder can have such a name
                    self._real_paths[path] = printable(path)
        return self._real_paths[path]

    @cached_property
    def _folders(self) -> set[str]:
        """The excluded ones: as typed, as their wildcards match today, and with links followed."""
        from glob import glob

        typed = [os.path.normpath(os.path.expanduser(f)) for f in self._settings.exclude_folders]
        matches = [path for folder in typed if os.path.isabs(folder) for path in glob(folder)]
        return {*typed, *matches, *map(self._real_path, typed + matches)}

    @cached_property
    def _name_patterns(self) -> list[str]:
        """A folder with an everyday name, such as ~/work, counts only where it is called one."""
        from fleetmem.core.index.word_weights import weight

        patterns = [_spelled(display_name(typed)) for typed in self._settings.exclude_projects]
        for name in {os.path.basename(folder) for folder in self._folders}:
            if any(map(str.isalnum, name)):
                spelled = _spelled(name)
                is_everyday = weight(name.lower()) < 1
                patterns.append(f"{spelled}(?:/|{_CALLED_A_PLACE})" if is_everyday else spelled)
        return patterns

    @cached_property
    def _index(self) -> Index:
        from fleetmem.host.collector.folder_search import Index

        roots = {folder for folder in self._folders if os.path.isabs(folder)}
        if self._settings.exclude_projects or roots != self._folders:
            home = os.path.expanduser("~")
            roots |= {home, self._real_path(home)}
        return Index(roots)


def _is_own_work(cwd: str) -> bool:
    return os.path.basename(cwd).startswith(OWN_WORK_PREFIX)


def _is_within(path: str, folder: str) -> bool:
    pattern = folder.replace(MARKER, f"[[]{MARKER[1:]}")  # its brackets are no wildcard
    return f"{path}/".startswith(folder.rstrip("/") + "/") or fnmatchcase(
        f"{path}/", f"{pattern}/*"
    )


def _names(typed: str, project: str) -> bool:
    """Whether `typed` is the project's id, or its name however that is punctuated."""
    return typed == project or _letters(typed) == _letters(display_name(project))


def _spelled(name: str) -> str:
    """A pattern for the name as whole words, however they are joined. It may have wildcards."""
    joint = r"[\W_]?"
    runs = (joint.join(filter(str.isalnum, run)) for run in re.split(r"[*?]", name))
    pattern = (joint + r"\w*").join(runs) or re.escape(name)
    return rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"


def _letters(name: str) -> str:
    return "".join(c for c in name.lower() if c.isascii() and c.isalnum()) or name
