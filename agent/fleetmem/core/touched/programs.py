"""What we know of programs: which of them run others, and which connect to a host."""

from __future__ import annotations

from collections.abc import Sequence

from fleetmem.core.notes.patterns import pattern
from fleetmem.core.touched import shell


# Plain classes, here and in `runs`: to define a NamedTuple takes too long for a hook.
class Options:
    """The options that take a value, which must not be mistaken for a host or a program."""

    def __init__(self, short: str = "", long: str = "", operands: int = 0) -> None:
        self.short, self.long = short, long
        self.operands = operands  # of a wrapper, before the command that it runs


class Handed:
    def __init__(
        self,
        hosts: Sequence[str] = (),  # that the program connects to
        commands: Sequence[list[str]] = (),
        script: str = "",
        runs_input: bool = False,  # as a script, unless it has one
        logs_in: bool = False,  # these run on its host
    ) -> None:
        self.hosts, self.commands, self.script = hosts, commands, script
        self.runs_input, self.logs_in = runs_input, logs_in


_NOTHING = Handed()
_KEYWORDS = frozenset({"!", "{", "do", "elif", "else", "if", "then", "until", "while"})
_SHELLS = frozenset({".", "ash", "bash", "dash", "fish", "ksh", "sh", "source", "zsh"})
_TAKE_A_SCRIPT = frozenset({"runuser", "script", "su"})  # with -c, or else as their input
_WRAPPERS = {
    "builtin": Options(),
    "busybox": Options(),
    "caffeinate": Options("tw"),
    "chroot": Options("", "groups userspec", operands=1),
    "chrt": Options(operands=1),
    "command": Options(),
    "doas": Options("Cu"),
    "env": Options("Cu", "chdir unset"),
    "exec": Options("a"),
    "flock": Options("Ew", "conflict-exit-code timeout", operands=1),
    "ionice": Options("cn", "class classdata"),
    "nice": Options("n", "adjustment"),
    "nohup": Options(),
    "nsenter": Options("GSt", "target"),
    "pkexec": Options("", "user"),
    "rtk": Options(),
    "run0": Options("Dgu", "chdir group user"),
    "setsid": Options(),
    "sshpass": Options("Pdfp"),
    "stdbuf": Options("eio"),
    "strace": Options("Eeopsu"),
    "sudo": Options("CDRTUghprtu", "chdir group host prompt role type user"),
    "systemd-run": Options("EHMpu", "description on-active on-calendar property setenv uid unit"),
    "taskset": Options(operands=1),
    "time": Options("fo", "format output"),
    "timeout": Options("ks", "kill-after signal", operands=1),
    "unbuffer": Options(),
    "watch": Options("n", "interval"),
    "xargs": Options("EILPadns", "arg-file delimiter max-args max-procs"),
}
_ONLY_ASKING = {"command": "Vv", "sudo": "Velv"}  # with these options a wrapper runs nothing
_RTK_MODES = ("err", "lint", "proxy", "summary", "test")  # of shortening what it runs
_OPEN_A_SHELL = frozenset({"chroot", "doas", "nsenter", "pkexec", "run0", "sudo"})
_IN_CONTAINER = Options(
    "Hcefnpuw", "container context cwd env env-file file namespace project-name user workdir", 1
)
_IN_DOCKER = dict.fromkeys(("exec", "container exec", "compose exec"), _IN_CONTAINER)
_IN_TMUX = dict.fromkeys(("new", "new-session", "new-window"), Options("LScenstxy"))
# Programs that do work of their own, and run a command after these words.
_RUNNERS = {
    "bundle": {"exec": Options()},
    "bunx": {"": Options("p", "package")},
    "conda": {"run": Options("np", "name prefix")},
    "docker": _IN_DOCKER,
    "docker-compose": _IN_DOCKER,
    "incus": {"exec": _IN_CONTAINER},
    "kubectl": {"exec": _IN_CONTAINER},
    "lxc": {"exec": _IN_CONTAINER},
    "npm": {"exec": Options("w", "package workspace")},
    "npx": {"": Options("p", "package")},
    "pct": {"exec": _IN_CONTAINER},
    "pnpm": {"exec": Options("CF", "dir filter")},
    "podman": _IN_DOCKER,
    "poetry": {"run": Options("C", "directory")},
    "screen": {"": Options("Sct")},
    "tmux": {**_IN_TMUX, "send-keys": Options("LSt")},
    "uv": {"run": Options("p", "directory env-file extra group project python with")},
    "uvx": {"": Options("p", "from python with")},
}
_SSH = Options("BDEFIJLOPQRSWbceilmopw")
_LOGINS = {
    "ssh": _SSH,
    "autossh": Options(f"M{_SSH.short}"),
    "mosh": Options("p", "port predict server ssh"),
}
_COPY_ID = Options("Fopt")  # the value of -i is optional, but the host always comes last
_SFTP = Options("BDFJPRSXbcilos")
_COPIERS = {
    "scp": Options("DFJPSXcilo"),
    "rsync": Options(
        "@BMTef",
        "address backup-dir block-size bwlimit checksum-choice chmod chown compare-dest"
        " compress-choice compress-level contimeout copy-as copy-dest debug exclude exclude-from"
        " files-from filter groupmap iconv include include-from info link-dest log-file"
        " log-file-format max-delete max-size min-size modify-window out-format partial-dir"
        " password-file port remote-option rsh rsync-path skip-compress sockopts stop-at suffix"
        " temp-dir timeout usermap",
    ),
}
_LOCAL_CONTEXTS = ("colima", "default", "desktop-", "orbstack", "rootless")
_NO_CONNECTION = frozenset("GOQV")  # ssh prints something, or talks to a local process
_URL = r"(?:ssh|scp|sftp|rsync)://([^/]*)"
_REMOTE_PATH = r"(?:[^/:]*@)?(\[[^\]/]*\]|[^/:@]+):"


def program_of(command: str) -> str:
    """The name of the first program that a command line runs, or "" if that cannot be told.

    `cd /srv && sudo -u postgres /usr/bin/psql -l | less` runs "psql".
    """
    name = ""
    for words in map(unwrap, shell.simple_commands(command, with_substitutions=False)):
        name = name_of(words) or name
        if name not in ("", "cd"):
            break
    return "" if shell.UNKNOWN in name else name


def unwrap(words: list[str]) -> list[str]:
    """One simple command, without the variables, keywords and wrappers such as sudo before it.

    A wrapper that runs nothing, as in `sudo -l` or `command -v git`, is the program itself.
    """
    words = from_program(words)
    while name_of(words) in _WRAPPERS or words[:1] == ["eval"]:
        handed = handed_on(words)
        inner = from_program(handed.commands[0] if handed.commands else handed.script.split())
        if not inner:
            break
        words = inner
    return words


def with_docker_host(words: list[str]) -> list[str]:
    """`DOCKER_HOST=ssh://nas docker ps` as `docker -H ssh://nas ps`."""
    if words and words[0].startswith("DOCKER_HOST=ssh://") and name_of(words[1:]) == "docker":
        return [words[1], "-H", words[0].partition("=")[2], *words[2:]]
    return words


def from_program(words: list[str]) -> list[str]:
    """One simple command, without the variables and keywords before it."""
    at = 2 if words[:1] == ["function"] else 0
    while at < len(words) and (words[at] in _KEYWORDS or is_assignment(words[at])):
        at += 1
    return words[at:]


def handed_on(words: list[str]) -> Handed:
    """What one command, from its program on, has others run."""
    program = name_of(words)
    if program in _WRAPPERS:
        return _of_wrapper(program, words)
    if program in _LOGINS:
        return _of_login(words, _LOGINS[program])
    if program in _SHELLS:
        return _of_shell(words)
    if program in _TAKE_A_SCRIPT:
        return _of_script_option(words)
    if program in ("eval", "trap"):
        return Handed(script=" ".join(words[1:] if program == "eval" else words[1:2]))
    if program == "find":
        return Handed(commands=_after_exec(words))
    if program.startswith("python") and words[1:2] == ["-m"]:
        return Handed(commands=[words[2:]])
    if program == "tailscale":  # as in `tailscale ssh HOST`
        rest = words[_skip_options(words, 1, Options())[1] :]
        return Handed(commands=[rest] if rest[:1] == ["ssh"] else [])
    if program in ("docker", "systemctl") and (remote := _of_host_option(program, words)):
        return remote
    if program in _RUNNERS:
        return _of_runner(program, words)
    hosts = _copied_with(program, words)
    return Handed(hosts) if hosts else _NOTHING


def copied_to(words: list[str]) -> tuple[str, str]:
    """The host that scp or rsync writes to, which is empty for this one, and the path as typed."""
    operands = _operands(words, _COPIERS[name_of(words)])
    return (_path_host(operands[-1]), operands[-1]) if operands[1:] else ("", "")


def name_of(words: list[str]) -> str:
    return words[0].rpartition("/")[2] if words else ""


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _of_wrapper(program: str, words: list[str]) -> Handed:
    flags, at = _skip_options(words, 1, _WRAPPERS[program])
    inner = words[at + _WRAPPERS[program].operands :]
    if not set(flags).isdisjoint(_ONLY_ASKING.get(program, "")):
        return _NOTHING
    if program == "watch" or (program == "env" and "S" in flags):
        return Handed(script=" ".join(inner))
    if program == "rtk" and inner[1:] and inner[0] in _RTK_MODES:
        return Handed(commands=[inner[1:]])
    if program == "flock" and inner[:1] in (["-c"], ["--command"]):
        return Handed(script="".join(inner[1:2]))
    return Handed(commands=[inner], runs_input=not inner and program in _OPEN_A_SHELL)


def _of_login(words: list[str], options: Options) -> Handed:
    flags, at = _skip_options(words, 1, options)
    later_flags, script_at = _skip_options(words, at + 1, options)
    if at >= len(words) or not _NO_CONNECTION.isdisjoint(flags + later_flags):
        return _NOTHING
    script = " ".join(words[script_at:])
    return Handed([_login_host(words[at])], script=script, runs_input=True, logs_in=True)


def _of_host_option(program: str, words: list[str]) -> Handed | None:
    """A context of Docker's is usually named after its machine."""
    option, equals, value = "".join(words[1:2]).partition("=")
    value, rest = (value, words[2:]) if equals else ("".join(words[2:3]), words[3:])
    is_host = option in ("-H", "--host") and (program == "systemctl" or value.startswith("ssh://"))
    is_context = option in ("-c", "--context") and not value.startswith(_LOCAL_CONTEXTS)
    if value and (is_host or is_context):
        return Handed([_login_host(value)], [[program, *rest]], logs_in=True)
    return None


def _of_shell(words: list[str]) -> Handed:
    flags, at = _skip_options(words, 1, Options("Oo", "init-file rcfile"))
    first = "".join(words[at : at + 1])
    if "n" in flags:
        return _NOTHING
    if "c" in flags:
        return Handed(script=first)
    if "s" in flags or first in ("", "/dev/stdin"):
        return Handed(runs_input=True)
    return Handed(commands=[words[at:]] if "." in first or "/" in first else [])  # a script's file


def _of_script_option(words: list[str]) -> Handed:
    for word, following in zip(words[1:], [*words[2:], ""]):
        if word.startswith("--command="):
            return Handed(script=word.partition("=")[2])
        if word == "--command" or (word[:1] == "-" and word[1:].isalpha() and word[-1] == "c"):
            return Handed(script=following)
    if words[1:2] == ["-u"]:  # runuser
        return Handed(commands=[words[_skip_options(words, 1, Options("Ggu"))[1] :]])
    return Handed(runs_input=True)


def _after_exec(words: list[str]) -> list[list[str]]:
    found: list[list[str]] = []
    is_inside = False
    for word in words:
        if not is_inside and word in ("-exec", "-execdir", "-ok", "-okdir"):
            found.append([])
            is_inside = True
        elif word in (";", "+"):
            is_inside = False
        elif is_inside:
            found[-1].append(word)
    return found


def _of_runner(program: str, words: list[str]) -> Handed:
    for subcommands, options in _RUNNERS[program].items():
        at = _skip_options(words, 1, options)[1]
        for subcommand in subcommands.split():
            if words[at : at + 1] != [subcommand]:
                break
            at = _skip_options(words, at + 1, options)[1]
        else:
            inner = words[_skip_options(words, at + options.operands, options)[1] :]
            return Handed(script=" ".join(inner)) if program == "tmux" else Handed(commands=[inner])
    return _NOTHING


def _copied_with(program: str, words: list[str]) -> list[str]:
    if program in _COPIERS:
        return list(filter(None, map(_path_host, _operands(words, _COPIERS[program]))))
    if program == "sftp":
        return [_path_host(word) or _login_host(word) for word in _operands(words, _SFTP)[:1]]
    if program == "ssh-copy-id":
        return [_login_host(word) for word in _operands(words, _COPY_ID)[-1:]]
    return []


def _skip_options(words: list[str], at: int, options: Options) -> tuple[str, int]:
    """The letters of the options from `at` on, and where the first other word is."""
    flags = ""
    while at < len(words) and words[at].startswith("-"):
        word = words[at]
        at += 1
        if word == "--":
            break
        if word.startswith("--"):
            at += word[2:] in options.long.split()
            continue
        for end, letter in enumerate(word[1:], 2):
            flags += letter
            if letter in options.short:
                at += end == len(word)
                break
    return flags, at


def _operands(words: list[str], options: Options) -> list[str]:
    found, at = [], 0
    while (at := _skip_options(words, at + 1, options)[1]) < len(words):
        found.append(words[at])
    return found


def _login_host(word: str) -> str:
    """The host of `user@host` or of a URL."""
    url = pattern(_URL).match(word) if "://" in word else None
    host = (url[1] if url else word).rpartition("@")[2]
    if host.startswith("["):
        return host[1:].partition("]")[0].partition("%")[0]
    return host.partition(":" if url else "%")[0]


def _path_host(word: str) -> str:
    """The host of `user@host:path` or of a URL; empty for a local path."""
    if "://" in word[:12]:
        return _login_host(word) if pattern(_URL).match(word) else ""
    remote = pattern(_REMOTE_PATH).match(word[:1000])
    return _login_host(remote[1]) if remote else ""
