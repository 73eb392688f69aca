"""Past each limit comes a clear refusal, and memory stays far below the size of the input."""

import re
import resource
import subprocess
import zlib
from pathlib import Path

from fleetmem.core import vault_paths, wire
from fleetmem.host.connection import ssh_command
from tests.support import stores

MIB = 2**20


def frame(payload, flag=0):
    return len(payload).to_bytes(4, "big") + bytes([flag]) + payload


def test_the_aggregator_refuses_frames_and_notes(scene, monkeypatch):
    desk, aggregator = scene.begin().desk, scene.aggregator
    monkeypatch.setenv("FLEETMEM_HOME", str(desk.state))
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(MIB)) for _ in range(1024)) + packer.flush()
    refused = [
        (frame(bomb, flag=1), b"over the limit of 16 MiB"),
        (b"\xff\xff\xff\xff\0", b"over the limit of 16 MiB"),
        (frame(b'{"op":' + b"[" * 8 * MIB), b"does not start with a JSON object"),
    ]
    for sent, refusal in refused:
        hello = wire.encode({"op": "hello", "protocol": wire.PROTOCOL})
        command = ssh_command(aggregator.ssh_address)
        assert refusal in subprocess.run(command, input=hello + sent, capture_output=True).stdout

    with (aggregator.vault / "Meta/huge.md").open("wb") as note:
        note.truncate(128 * vault_paths.MAX_NOTE_BYTES)
    desk.sync()
    assert not (desk.replica / "Meta/huge.md").exists()
    assert "Meta/huge.md" in aggregator.run("verify", expect=None).stdout

    status = Path(f"/proc/{aggregator.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) < 200 * 1024


def test_a_host_skips_an_endless_or_bottomless_line(scene):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (400 * MIB, 400 * MIB))

    desk = scene.begin().desk
    session = stores.ClaudeSession(desk.home).prompt("Before")
    with session.path.open("ab") as file:
        file.write(b'{"type": "user", "message": ' + b"[" * MIB + b"\n")
        for _ in range(512):
            file.write(b"x" * MIB)
        file.write(b"\n")
    session.prompt("After both")
    said = desk.run("sync", preexec_fn=cap_memory).stderr
    session.path.unlink()
    assert "2 records" in said
    assert re.search(r"line .* \d+ MiB", said)
    assert scene.aggregator.session_notes(holding="After both")
