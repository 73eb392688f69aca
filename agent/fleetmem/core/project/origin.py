"""The URL of a repository's origin, as `git remote get-url origin` gives it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from fleetmem.core.project.checkout import Checkout, read_text

_ENTRY = (
    r"[#;].*"
    r'|\[(?P<section>[\w.-]+)(?:\s+"(?P<subsection>(?:[^"\\\n]|\\.)*)")?\]'
    r"|(?P<key>[A-Za-z][\w-]*)[ \t]*"
    r'(?:=(?P<value>(?:"(?:[^"\\\n]|\\[\s\S])*"|\\[\s\S]|[^"\\\n#;])*))?'
)
_ESCAPES = {"\n": "", "n": "\n", "t": "\t", "b": "\b"}
_ORIGIN = "remote.origin.url"
_DEEPEST_INCLUDE = 3
_GIT_SECONDS = 2


def origin_url(checkout: Checkout) -> str:
    """Empty if there is none. Runs git only if an include or a rewrite could change the URL."""
    own_files = (f"{checkout.common_dir}/config", f"{checkout.git_dir}/config.worktree")
    files = {path: list(_entries(path)) for path in (*_user_files(), *own_files)}
    urls = (value for entries in files.values() for key, value in entries if key == _ORIGIN)
    url = next(urls, "")
    if "GIT_CONFIG_COUNT" in os.environ or any(_may_change(url, *file) for file in files.items()):
        url = _ask_git(checkout) or url
    return url.strip()


def _may_change(url: str, path: str, entries: list[tuple[str, str]], depth: int = 0) -> bool:
    """Takes the condition of every include as met: git decides, if it comes to that."""
    for key, value in entries:
        if key.startswith("url.") and key.endswith(".insteadof") and url.startswith(value):
            return True
        if depth and key == _ORIGIN:
            return True
        if key.startswith(("include.", "includeif.")) and "\0" not in value:
            included = os.path.join(os.path.dirname(path), os.path.expanduser(value))
            if depth == _DEEPEST_INCLUDE:
                return True
            if _may_change(url, included, list(_entries(included)), depth + 1):
                return True
    return False


def _user_files() -> list[str]:
    home = os.path.expanduser("~")
    config_home = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    system = os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")
    if "GIT_CONFIG_GLOBAL" in os.environ:
        return [system, os.environ["GIT_CONFIG_GLOBAL"]]
    return [system, f"{config_home}/git/config", f"{home}/.gitconfig"]


def _entries(path: str) -> Iterator[tuple[str, str]]:
    """Each setting of a config file, named as `git config --list` names it."""
    section = ""
    for entry in re.finditer(_ENTRY, read_text(path).replace("\r\n", "\n")):
        if entry["section"]:
            section = entry["section"].lower()
            if entry["subsection"] is not None:
                section += f".{entry['subsection']}"
        elif entry["key"]:
            yield f"{section}.{entry['key'].lower()}", _unquoted(entry["value"] or "")


def _unquoted(value: str) -> str:
    return re.sub(
        r'(?s)"|\\(.)', lambda found: _ESCAPES.get(found[1], found[1] or ""), value.strip()
    )


def _ask_git(checkout: Checkout) -> str:
    import subprocess  # slow to import, and seldom needed

    # Naming the directory skips git's search, which refuses a repository of another owner.
    command = ["git", f"--git-dir={checkout.git_dir}", "remote", "get-url", "origin"]
    environment = {name: value for name, value in os.environ.items() if name != "GIT_COMMON_DIR"}
    try:
        result = subprocess.run(
            command,
            cwd=checkout.top,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return result.stdout.decode("utf-8", "surrogateescape")
