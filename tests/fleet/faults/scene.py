"""A host that keeps working, an aggregator, and the vault that an undisturbed run would give."""

import json
import random
import shutil
import socket
import subprocess
import sys
import uuid
from datetime import date
from pathlib import Path

from tests.support import stores
from tests.support.fleet import Aggregator, Host, files_under


class Scene:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.aggregator = Aggregator(self.folder / "disturbed")
        self.sessions = []
        self._chance = random.Random(1)
        self._turns = 0
        self._began = date.today()
        self._deleted = self.folder / "deleted-sources"

    def begin(self):
        self.desk = self.aggregator.serve().add_host("desk")
        self.work()
        self.desk.sync()
        return self

    def work(self, words=20):
        """Start one session and go on with another."""
        self._turns += 1
        start, project = stores.START + self._turns * 86_400, f"/src/p{self._turns % 3}"
        session_id = str(uuid.UUID(int=self._chance.getrandbits(128)))
        self.sessions.append(stores.ClaudeSession(self.desk.home, session_id, project, start))
        for session in (self.sessions[-1], self._chance.choice(self.sessions)):
            session.prompt(f"Turn {self._turns}").command("ssh desk ls", "gone", exit_code=2)
            session.reply(" ".join(f"{self._chance.getrandbits(32):x}" for _ in range(words)))

    def delete_sources(self):
        """As agents do in time. Whatever was acknowledged must not need them any more."""
        for session in self.sessions:
            kept = self._deleted / session.path.relative_to(self.desk.home)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(session.path, kept)
        self.sessions = []

    def check(self):
        """After one retry, vault, replica and index are as if nothing had happened."""
        self.desk.sync()
        self.delete_sources()
        calm = Aggregator(self.folder / "undisturbed").serve()
        try:
            desk = calm.add_host("desk")
            shutil.copytree(self._deleted, desk.home, dirs_exist_ok=True)
            desk.sync()
        finally:
            calm.stop()
        expected = self._notes(calm.vault)
        assert len(calm.query("SELECT * FROM sessions")) == self._turns
        assert self._notes(self.aggregator.vault) == expected
        assert self._notes(self.desk.replica) == expected
        assert len(self.desk.json("search", "turn", "--limit", 1000)) == self._turns
        assert not (self.desk.state / "host/set-aside").exists()
        assert "Traceback" not in self.aggregator.log.read_text()

    def _notes(self, folder):
        """But for the days of this run: their notes rightly tell of a fault that a probe met."""
        days = tuple(f"/Lab {day}.md" for day in (self._began, date.today()))
        return {name: data for name, data in contents(folder).items() if not name.endswith(days)}


def contents(folder):
    paths = {str(path.relative_to(folder)): path for path in files_under(folder)}
    return {name: path.read_bytes() for name, path in paths.items() if ".fleetmem/" not in name}


class Forker:
    """Runs fleetmem commands without the cost of starting Python, which would hide short faults."""

    def __init__(self, environ):
        ours, theirs = socket.socketpair()
        command = [sys.executable, str(Path(__file__).with_name("fork_server.py"))]
        self._process = subprocess.Popen(command, stdin=theirs, env=environ)
        theirs.close()
        self._socket, self._lines = ours, ours.makefile("rw")

    def start(self, account: Host, *arguments, log):
        """The id of a process that leads its own group."""
        return self._ask(start=list(map(str, arguments)), environ=account.environ, log=str(log))

    def wait(self, pid):
        return self._ask(wait=pid)

    def kill(self, pid):
        """The exit code, or None for a process that was already waited for."""
        return self.wait(pid) if self._ask(kill=pid) else None

    def close(self):
        self._lines.close()
        self._socket.close()
        self._process.wait(30)

    def _ask(self, **request):
        print(json.dumps(request), file=self._lines, flush=True)
        return int(self._lines.readline())
