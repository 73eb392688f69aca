"""Hosts that exist only as reports, and a web server that keeps what it is sent."""

import base64
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fleetmem import __version__
from fleetmem.aggregator.api import requests
from fleetmem.aggregator.hosts.policy import HostPolicy
from fleetmem.aggregator.probes import run as probe_run

_KEY_START = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


def new_key():
    return "ssh-ed25519 " + base64.b64encode(_KEY_START + os.urandom(32)).decode()


def configure(aggregator, **sections):
    chosen = aggregator.settings.model_dump(exclude_defaults=True) | sections
    aggregator.settings = type(aggregator.settings).model_validate(chosen)


def enrol(aggregator, name="desk", **policy):
    aggregator.hosts.enrol(name, new_key(), HostPolicy().changed(policy))
    return aggregator.hosts.named(name)


def report(**fields):
    timer = {"kind": "systemd", "interval": 300, "problem": ""}
    return {"version": __version__, "clock": time.time(), "triggers": timer, **fields}


def report_bytes(**fields):
    return json.dumps(report(**fields)).encode()


def end_sync(aggregator, host, **fields):
    aggregator.hosts.note_greeting(host, "127.0.0.1", __version__)
    requests.report(aggregator, host, {"report": report(**fields)}, b"")


def broken_timer():
    return {"kind": "systemd", "interval": 300, "problem": "It stopped.", "remedy": "start it"}


def probe(aggregator, host, name):
    """One probe of a fresh run."""
    (found,) = [
        p for p in probe_run.verify(aggregator).probes if (p["host"], p["name"]) == (host, name)
    ]
    return found


def faults(done):
    return [(p["host"], p["name"]) for p in done.probes if p["state"] == "fail"]


def state_of(aggregator, name="desk"):
    return next(f.state for f in probe_run.verify(aggregator).findings if f.name == name)


def damage_table(aggregator, table):
    store = aggregator.store
    store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    page = store.value("SELECT rootpage FROM sqlite_schema WHERE name = ?", table)
    with open(store.path, "r+b") as file:
        file.seek((page - 1) * store.value("PRAGMA page_size"))
        file.write(b"\xff" * 100)
    store.execute("PRAGMA shrink_memory")


class Clock:
    """Moves `time.time` for this process. Files keep their real times."""

    def __init__(self, monkeypatch):
        self._ahead, real = 0, time.time
        monkeypatch.setattr(time, "time", lambda: real() + self._ahead)

    def advance(self, seconds):
        self._ahead += seconds


class Inbox(ThreadingHTTPServer):
    """Answers every request with `status` and `page`, and keeps those that it accepted."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.status, self.page, self.received = 200, b"", []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def take(self):
        taken, self.received = self.received, []
        return taken

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.path)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, received):
        if self.server.status < 400:
            self.server.received.append(received)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.page)))
        self.end_headers()
        self.wfile.write(self.server.page)

    def log_message(self, *_):
        pass
