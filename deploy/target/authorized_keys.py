"""The aggregator's line in `~/.ssh/authorized_keys`. Every other line stays as it is."""

from __future__ import annotations

import os
import shlex
import stat

from deploy.target.work import Work
from fleetmem.core import files
from fleetmem.host import runtime

COMMENT = "fleetmem-aggregator"


def allow(work: Work, server_key: str | None) -> None:
    """With no key, the line is taken out."""
    path = os.path.realpath(os.path.expanduser("~/.ssh/authorized_keys"))
    before = files.read_bytes(path)
    line = server_key and restricted_line(runtime.program_path(), server_key)
    after = with_line(before or b"", line)
    verb = "restrict the aggregator's key to `fleetmem remote` in" if line else "take our key from"
    if after != (before or b"") and work.will(f"{verb} {path}"):
        mode = 0o600 if before is None else stat.S_IMODE(os.stat(path).st_mode)
        files.write_atomic(path, after, mode)


def restricted_line(program: str, key: str) -> str:
    command = f"{shlex.quote(program)} remote".replace('"', '\\"')
    return f'restrict,command="{command}" {key} {COMMENT}'


def with_line(text: bytes, line: str | None) -> bytes:
    lines = text.splitlines(keepends=True)
    ours = [each for each in lines if _is_ours(each)]
    wanted = [os.fsencode(line)] if line else []
    if [each.strip() for each in ours] == wanted:
        return text
    kept = b"".join(each for each in lines if each not in ours)
    if not wanted:
        return kept
    return kept + (b"\n" if kept and not kept.endswith(b"\n") else b"") + wanted[0] + b"\n"


def _is_ours(line: bytes) -> bool:
    return line.rstrip().endswith(f" {COMMENT}".encode()) and not line.lstrip().startswith(b"#")
