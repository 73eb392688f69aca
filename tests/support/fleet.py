"""A real aggregator process and real hosts on loopback, each with a scratch home."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing
from pathlib import Path

from fleetmem.core import control, wire
from fleetmem.core.notes import properties

CHECKOUT = Path(__file__).resolve().parents[2]
SOURCE_ROOT = CHECKOUT / "agent"
TOKEN = "token-for-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not hold within {seconds} s"
        time.sleep(0.02)
    return result


def files_under(*folders):
    return [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]


def files_holding(text, *folders):
    """Files with the text in their bytes or in their name."""
    found = []
    for path in files_under(*folders):
        try:
            if text in path.name or text.encode() in path.read_bytes():
                found.append(path)
        except FileNotFoundError:
            continue
    return found


def modification_times(*folders):
    return {path: path.stat().st_mtime_ns for path in files_under(*folders)}


class Account:
    """A home in which `fleetmem` is run as a process."""

    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.state = self.home / "fleetmem"
        self.environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "FLEETMEM_HOME": str(self.state),
            "PYTHONPATH": str(SOURCE_ROOT),
            "FLEETMEM_MEANING__ENABLED": "false",
        }

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "fleetmem", *map(str, arguments)]
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "cwd": self.home,
            **options,
        }
        return subprocess.Popen(command, env=self.environ, encoding="utf-8", **options)

    def run(self, *arguments, stdin="", expect=0, **options):
        """`expect=None` takes any exit code."""
        with self.start(*arguments, stdin=subprocess.PIPE, **options) as process:
            out, err = process.communicate(stdin)
        assert expect in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


class Host(Account):
    name = key = None

    @property
    def replica(self):
        return self.state / "host/replica"

    def scan(self):
        return [json.loads(line) for line in self.run("scan", "--json").stdout.splitlines()]

    def sync(self, expect=0):
        return self.run("sync", expect=expect)


class Aggregator(Account):
    """`fleetmem serve`. Set `environ` or `flags` before `serve()`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        super().__init__(self.folder / "aggregator")
        self.vault = self.folder / "vault"
        self.log = self.home / "serve.log"
        self.ssh_address = f"127.0.0.1:{free_port()}"
        self.web_address = f"127.0.0.1:{free_port()}"
        self.environ["FLEETMEM_WEB__TOKEN"] = TOKEN
        self.flags = []
        self.process = None

    def serve(self):
        where = ("--ssh-listen", self.ssh_address, "--web-listen", self.web_address)
        with self.log.open("a") as log:
            self.process = self.start(
                "serve", "--vault", self.vault, *where, *self.flags, stdout=log, stderr=log
            )
        wait_until(self._is_healthy, what="/healthz")
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        process, self.process = self.process, None
        if process:
            process.send_signal(how)
            return process.wait(60)
        return None

    def call(self, operation, **arguments):
        """An operation of the running aggregator, without the cost of a process."""
        with socket.socket(socket.AF_UNIX) as connection:
            with control.socket_address(str(self.state / "aggregator")) as address:
                connection.connect(address)
            connection.sendall(wire.encode({"op": operation, "arguments": arguments}))
            reply, _ = wire.read_frame(connection.recv)
        wire.raise_refusal(reply)
        return reply["result"]

    def add_host(self, name, **policy):
        host = Host(self.folder / name)
        server_key = self.call("hosts.server_key")
        host.name = name
        host.key = host.run("join", self.ssh_address, "--server-key", server_key).stdout.strip()
        self.call("hosts.add", name=name, key=host.key, policy=policy)
        return host

    def note(self, path):
        return (self.vault / path).read_text(encoding="utf-8")

    def session_notes(self, holding=""):
        texts = {path: path.read_text(encoding="utf-8") for path in self.vault.rglob("*.md")}
        return sorted(
            path
            for path, text in texts.items()
            if "\nfleetmem_type: session\n" in text.replace('"', "") and holding in text
        )

    def session_notes_of(self, session_id):
        notes = self.session_notes(holding=session_id)
        return [n for n in notes if properties.read(self.note(n))["session_id"] == session_id]

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.state / "aggregator/store.db")) as store:
            return store.execute(sql, values).fetchall()

    def _is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self.web_address}/healthz", timeout=30) as reply:
                return reply.status == 200
        except OSError:
            return False
