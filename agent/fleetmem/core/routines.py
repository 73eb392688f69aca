"""Finds in a command line the routines: what builds, tests, lints or formats a project."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from fleetmem.core.touched import programs, shell

# For each purpose: the words that name it in a task, and the programs that do nothing else.
_PURPOSES = {
    "Build": (
        "build compile bundle generate codegen assemble",
        "gcc g++ ninja webpack esbuild rollup tsup xcodebuild msbuild sphinx-build",
    ),
    "Test": (
        "test tests spec e2e coverage nextest",
        "pytest unittest tox nox jest vitest mocha ava rspec phpunit pest ctest bats gotestsum",
    ),
    "Lint": (
        "lint vet clippy check typecheck validate verify analyze detekt",
        "ruff mypy pyright flake8 pylint eslint oxlint stylelint tsc vue-tsc golangci-lint"
        " staticcheck shellcheck yamllint ansible-lint hadolint actionlint markdownlint tflint"
        " rubocop phpstan swiftlint ktlint clang-tidy pre-commit",
    ),
    "Format": (
        "fmt format prettier spotless",
        "black isort prettier gofmt gofumpt goimports rustfmt shfmt clang-format stylua dprint",
    ),
}
PURPOSES = tuple(_PURPOSES)
_OF_WORD = {word: name for name, (words, _) in _PURPOSES.items() for word in words.split()}
_OF_PROGRAM = {word: name for name, (_, words) in _PURPOSES.items() for word in words.split()}
# Programs that are given a task or another program. With any other, `test` may be a folder.
_RUNNERS = frozenset(
    """npm pnpm yarn bun deno npx bunx pnpx corepack node make gmake just task mise cargo go
    gradle gradlew mvn mvnw dotnet mix rake rails bundle composer php artisan swift zig bazel nx
    turbo uv uvx poetry pdm hatch pipenv pixi python python3 manage.py docker podman docker-compose
    terraform tofu nix flutter dart meson cmake stack cabal sbt lein mage biome playwright vite next
    astro hugo mkdocs helm esphome pio platformio molecule buf sh bash""".split()  # noqa: SIM905
)
_LINKS = frozenset({"run", "run-script", "exec", "x", "dlx", "tool", "compose", "flake", "-m"})
_CHOOSES_PART = frozenset({"--filter", "-F", "--workspace", "--prefix", "--cwd", "--dir", "-C"})
_TAKES_A_VALUE = _CHOOSES_PART | {"-j", "-P", "-pl", "-f", "--file", "--profile", "--with"}
_SILENCED_BY_S = ("npm", "pnpm", "yarn", "make")
_QUIET = frozenset({"--silent", "-q", "--quiet", "-y", "--yes"})
_ASKS = frozenset({"--help", "-h", "--version", "--dry-run", "--list"})
_NEEDS_NO_RUN = (["pnpm"], ["yarn"])  # `pnpm run lint` is `pnpm lint`
_SCRIPT = re.compile(r"(?:\./|scripts?/|bin/|tools/)[\w./-]+|[\w-]+\.sh")
_SUBFOLDER = re.compile(r"(?:\./)?\w[\w./-]*")
_SIGNS = sorted([*_OF_WORD, *_OF_PROGRAM, "make", "Test", "Check", "just ci"])
_MAY_HAVE_ONE = re.compile(  # grouped by first letter, or `re` tries them all at each character
    "|".join(
        f"{letter}(?:{'|'.join(re.escape(sign[1:]) for sign in signs)})"
        for letter, signs in groupby(_SIGNS, lambda sign: sign[0])
    )
)
_MOST_CHARS = 4000
_MOST_WORDS = 7  # before the one that names the purpose


class Routine(NamedTuple):
    name: str  # without its arguments, such as `go test`
    purpose: str
    line: str  # with them, such as `go test ./...`


def in_command(command: str) -> Iterator[Routine]:
    if not _MAY_HAVE_ONE.search(command, 0, _MOST_CHARS):
        return
    folder = ""
    for words in shell.simple_commands(command[:_MOST_CHARS], with_substitutions=False):
        words = programs.unwrap(words)
        if words[:1] == ["cd"]:
            folder = f"cd {words[1]} && " if _SUBFOLDER.fullmatch(" ".join(words[1:])) else ""
        elif words and _ASKS.isdisjoint(words):
            for found in _of_words(_in_one_spelling(words)):
                yield found._replace(line=folder + found.line)


def _in_one_spelling(words: list[str]) -> list[str]:
    spelled = []
    quiet = _QUIET | {"-s"} if words[0] in _SILENCED_BY_S else _QUIET
    for word in words:
        option, _, value = word.partition("=")
        if value and option in _CHOOSES_PART:
            spelled += [option, value]
        elif word not in quiet and not (word == "run" and spelled in _NEEDS_NO_RUN):
            spelled.append(word)
    return spelled


def _of_words(words: list[str]) -> Iterator[Routine]:
    if words == ["make"]:
        yield Routine("make", "Build", "make")
    if words in (["just", "ci"], ["make", "ci"]):  # `npm ci` only installs
        yield Routine(" ".join(words), "Test", " ".join(words))
    if words[0] == "ansible-playbook" and "--syntax-check" in words:
        yield Routine("ansible-playbook --syntax-check", "Lint", shlex.join(words))
    for at, word in enumerate(words[:_MOST_WORDS]):
        program = word.rpartition("/")[2]
        is_option = word in _LINKS or word.startswith(("-", "+"))
        is_value = words[at - 1] in _TAKES_A_VALUE or at == _service_at(words)
        if at and (is_value or (is_option and word != "--build")):
            continue
        if program in _OF_PROGRAM:
            named = _OF_WORD.get(words[at + 1]) if words[at + 1 :] else None  # as in `ruff format`
            end, purpose = (at + 2, named) if named else (at + 1, _OF_PROGRAM[program])
        elif purpose := _of_task(program) if _is_task(word, at) else "":
            end = at + 1
        elif program in _RUNNERS or _SCRIPT.fullmatch(word):
            continue
        else:
            return
        yield Routine(" ".join(words[:end]), purpose, shlex.join(words))
        return


def _service_at(words: list[str]) -> int | None:
    """Where the container is named in `docker compose exec -T web pytest`."""
    if not words[0].startswith(("docker", "podman")):
        return None
    verb = next((at for at, word in enumerate(words) if word in ("exec", "run")), len(words))
    return next((at for at in range(verb + 1, len(words)) if words[at][:1] != "-"), None)


def _is_task(word: str, at: int) -> bool:
    """A script, or a runner's word. A source file that is named for a purpose is neither."""
    return bool(_SCRIPT.fullmatch(word) or (at and re.fullmatch(r"[\w:-]+", word)))


def _of_task(name: str) -> str:
    """`test:ci`, `ktlintCheck` and `run_tests.sh` each name one. `fmt:check` is for its first."""
    parts = map(str.lower, re.findall(r"[A-Z]?[a-z\d]+", name))
    return next((_OF_WORD[part] for part in parts if part in _OF_WORD), "")
