"""A connection is cut in the middle of a frame; a host's own records are damaged."""

import random
import select
import socket
import threading
from contextlib import suppress

from fleetmem.core.addresses import split_address


class Cutter:
    """A TCP relay that drops its connection once `budget` bytes have passed one way."""

    def __init__(self, target):
        self.listening = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listening.getsockname()[1]}"
        self.budget = {"up": 10**9, "down": 10**9}
        self.passed = {}
        threading.Thread(target=self._accept, args=(split_address(target),), daemon=True).start()

    def _accept(self, target):
        with suppress(OSError):
            while True:
                with self.listening.accept()[0] as host, socket.create_connection(target) as server:
                    self._relay({host: ("up", server), server: ("down", host)})

    def _relay(self, routes):
        self.passed = {"up": 0, "down": 0}
        with suppress(ConnectionError):
            while True:
                source = select.select(routes, [], [])[0][0]
                way, destination = routes[source]
                data = source.recv(min(65536, self.budget[way] - self.passed[way]))
                if not data:
                    return
                destination.sendall(data)
                self.passed[way] += len(data)


def test_a_connection_cut_anywhere(scene):
    desk, cutter = scene.begin().desk, Cutter(scene.aggregator.ssh_address)
    with cutter.listening:
        desk.run("join", cutter.address, "--server-key", scene.aggregator.call("hosts.server_key"))
        scene.work(words=5000)
        desk.sync()
        whole, unlimited = dict(cutter.passed), dict(cutter.budget)
        for way in whole:
            for share in (0.02, 0.2, 0.5, 0.8):
                scene.work(words=5000)
                cutter.budget = unlimited | {way: int(whole[way] * share)}
                assert "Traceback" not in desk.sync(expect=1).stderr
        cutter.budget = unlimited
        scene.check()


def test_damaged_state_is_rebuilt_without_being_asked(scene):
    desk, chance = scene.begin().desk, random.Random(1)
    harms = [
        lambda data: chance.randbytes(len(data)),
        lambda data: data[: len(data) // 3],
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: b"",
    ]
    for name in ("collector.db", "replica.db", "index.db"):
        for harm in harms:
            path = desk.state / "host" / name
            path.write_bytes(harm(path.read_bytes()))
            scene.work()
            desk.sync()
    emptied, removed, *_ = sorted(desk.replica.glob("Sessions/*/*"))
    emptied.chmod(0o600)
    emptied.write_bytes(b"")
    removed.unlink()
    scene.check()


def test_a_damaged_batch_in_the_outbox_is_read_again(scene):
    desk = scene.begin().desk
    scene.aggregator.stop()
    scene.work()
    desk.sync(expect=1)
    (batch,) = (desk.state / "host/outbox").iterdir()
    batch.write_bytes(batch.read_bytes()[:-200])
    scene.aggregator.serve()
    assert "damaged" in desk.sync().stderr
    scene.check()
