"""Programs that run in other namespaces, by way of nsenter."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

Argv = Sequence[str | Path]
Result = subprocess.CompletedProcess[str]

JOIN_CGROUP = 'echo $$ > "$1/cgroup.procs" && shift && exec "$@"'


class CommandFailedError(AssertionError):
    def __init__(self, result: Result, what: str) -> None:
        super().__init__(f"`{result.args}` {what}.\n{result.stdout}{result.stderr}")


class Process(subprocess.Popen[str]):
    """A Popen whose signals reach the program: nsenter, its parent, would not pass them on."""

    def __init__(self, cgroup: Path, nsenter_arguments: Argv, **options: Any) -> None:
        argv = ["/bin/sh", "-c", JOIN_CGROUP, "-", cgroup, "nsenter", *nsenter_arguments]
        defaults: dict[str, Any] = {"stdin": subprocess.DEVNULL, "text": True, "umask": 0o022}
        super().__init__(argv, start_new_session=True, **(defaults | options))

    def send_signal(self, sig: int) -> None:
        if self.poll() is not None:
            return
        with suppress(ProcessLookupError):
            if sig == signal.SIGKILL:
                os.killpg(self.pid, sig)
            else:
                os.kill(child_of(self.pid) or self.pid, sig)


def child_of(pid: int) -> int | None:
    found = subprocess.run(["pgrep", "--oldest", "--parent", str(pid)], capture_output=True)
    return int(found.stdout) if found.stdout else None


CAPTURED: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def finish(process: Process, label: str, input: str | None, timeout: float, check: bool) -> Result:
    """Waits for a process that was started with CAPTURED. A failure shows all that it printed."""
    try:
        stdout, stderr = process.communicate(input, timeout)
    except subprocess.TimeoutExpired as expired:
        process.kill()
        process.wait()
        stdout, stderr = (
            (part or b"").decode(errors="replace") for part in (expired.stdout, expired.stderr)
        )
        result = Result(label, process.returncode, stdout, stderr)
        raise CommandFailedError(result, f"was still running after {timeout} s") from None
    result = Result(label, process.returncode, stdout, stderr)
    if check and result.returncode:
        raise CommandFailedError(result, f"exited with {result.returncode}")
    return result
