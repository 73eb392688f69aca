"""The measurements. Each method of `Rows` that is named in `USUAL` or `LARGE` prints some rows."""

import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from statistics import median

from tests.benchmarks import measuring, workload
from tests.benchmarks.corpora import Corpus
from tests.benchmarks.lab import MEMORY_ITEMS, lab_with
from tests.benchmarks.measuring import in_starts, require
from tests.support import embedding
from tests.support.fleet import wait_until
from tests.support.scripted_model import ScriptedModel

USUAL = (
    *("first", "nothing", "message", "hook", "guard", "search"),
    *("embedding", "idle", "write", "100mb", "1gb"),
)
LARGE = ("tenfold", "fifty", "meaning")

_SESSIONS, _MEGABYTES = 2000, 300
_EMBEDDED_PART = 20
_FIRST_SYNCS = 3
_SETTLING_SECONDS = 15  # the probes follow up on a new host within this time
_IDLE_SECONDS = 60
_QUESTION = (
    "why does nginx on nas01 fail with connection refused after the config change and restart"
)
_GUARDS = [
    f"{program} {verb} *"
    for program in ("zfs", "zpool", "docker", "btrfs", "virsh")
    for verb in ("destroy", "remove", "delete", "prune")
]
_BEFORE_COMMAND = (
    ("nothing to say", "sudo zfs list -o name,used | sort && docker ps", 1.5),
    ("ssh, after its briefing", "ssh nas 'sudo zfs list -o name,used | sort' && docker ps", 1.5),
    ("a mere mention", "git commit -m 'Never zfs destroy tank'", 1.5),
    ("stopped", "ssh nas 'sudo zfs destroy tank/old'", None),
)


class Rows(ExitStack):
    def __init__(self, report, cache, runs):
        super().__init__()
        self._report, self._cache, self._runs = report, cache, runs

    def measure(self, name):
        getattr(self, f"_measure_{name}")()

    @cached_property
    def _corpus(self):
        return Corpus(self._cache, _SESSIONS, _MEGABYTES)

    @cached_property
    def _synced(self):
        lab = self.enter_context(lab_with(self._corpus))
        lab.first_sync()
        lab.add_memory()
        return lab

    @cached_property
    def _first_syncs(self):
        """Pairs of a parse and a first sync."""
        pairs = []
        for _ in range(_FIRST_SYNCS):
            # Kept until the end: ext4 is slow to create files just after many were deleted.
            lab = self.enter_context(lab_with(self._corpus))
            pairs.append(_parse_and_first_sync(lab))
            lab.aggregator.stop()
        return pairs

    @property
    def _first_sync_ratio(self):
        pairs = [(parse, sync.hosts + sync.aggregator) for parse, sync in self._first_syncs]
        return measuring.median_ratio(pairs)

    def _measure_first(self):
        ratio, syncs = self._first_sync_ratio, [sync for _, sync in self._first_syncs]
        detail = (
            f"host {median(sync.hosts for sync in syncs):.1f} s, "
            f"aggregator {median(sync.aggregator for sync in syncs):.1f} s; "
            f"parse {ratio.floor:.2f} s"
        )
        self._report.figure("First sync until searchable", ratio.times, "x parse", 7, detail)
        self._report.figure("Collector's peak", max(sync.mebibytes for sync in syncs), "MiB", 60)

    def _measure_nothing(self):
        self._report.starts("Sync with nothing new", self._nothing_new(self._synced), 5)

    def _measure_message(self):
        self._report.starts("Sync of one new message", self._one_message(self._synced), 8)

    def _measure_hook(self):
        self._report.starts(f"Prompt hook, {MEMORY_ITEMS:,} items", self._hook(self._synced), 3)

    def _measure_guard(self):
        lab = self._synced
        for pattern in _GUARDS:
            lab.run("add-lesson", f"Never run {pattern}.", "--guard", pattern, "--on", "nas")
        for name, command, target in _BEFORE_COMMAND:
            ratio = self._before_command(lab, command, is_stopped=name == "stopped")
            self._report.starts(f"Hook before a command: {name}", ratio, target)

    def _measure_search(self):
        for name, ratio in self._searches(self._synced):
            self._report.starts(f"Search: {name}", ratio, 3)

    def _measure_embedding(self):
        """All of the workload takes ten minutes, so this is a smaller one of the same kind."""
        sessions = _SESSIONS // _EMBEDDED_PART
        with lab_with(Corpus(self._cache, sessions, _MEGABYTES // _EMBEDDED_PART)) as lab:
            self._embedding(lab, MEMORY_ITEMS // _EMBEDDED_PART, f"{sessions} sessions")

    def _measure_meaning(self):
        with lab_with(self._corpus) as lab:
            self._embedding(lab, MEMORY_ITEMS, f"{_SESSIONS:,} sessions")
            self._idle(lab, "Idle after the real model")

    def _measure_idle(self):
        """With search by meaning on. No model is loaded at rest, so a scripted one will do."""
        with ScriptedModel(embedding.by_subject) as server:
            _embed(self._synced, embedding.with_server(server))
            self._idle(self._synced, "Idle aggregator")

    def _measure_write(self):
        with lab_with(Corpus(self._cache, sessions=1, megabytes=1)) as lab:
            for count in (2000, 20000):
                lab.add_memory(count)
                before = lab.aggregator_seconds()
                for number in range(self._runs):
                    fact = f"Shelf {number} of {count} holds tools"
                    said = lab.aggregator.run("add-note", fact).stdout
                    require(said.startswith("Stored"), f"Not stored: {fact}")
                each = (lab.aggregator_seconds() - before) / self._runs
                self._report.figure(f"Aggregator's add-note, {count:,} items", each * 1000, "ms")

    def _measure_100mb(self):
        with lab_with(Corpus(self._cache, sessions=1, megabytes=100)) as lab:
            lab.first_sync()
            self._report.starts("One new message, 100 MB transcript", self._one_message(lab), 8)

    def _measure_1gb(self):
        with lab_with(Corpus(self._cache, sessions=1, megabytes=1000)) as lab:
            peak = lab.first_sync().mebibytes
            self._report.figure("Collector's peak, 1 GB transcript", peak, "MiB", 100)

    def _measure_tenfold(self):
        report, usual = self._report, self._first_sync_ratio
        with lab_with(Corpus(self._cache, sessions=20000, megabytes=3000), hosts=20) as lab:
            parse, sync = _parse_and_first_sync(lab, self._corpus)
            growth = (sync.hosts + sync.aggregator) / parse / usual.times
            detail = (
                f"hosts {sync.hosts:.1f} s, aggregator {sync.aggregator:.1f} s; "
                f"parse of the usual corpus {parse:.2f} s"
            )
            report.figure("Ten times: first sync", growth, "-fold", 13, detail)
            report.figure("Ten times: collector's peak", sync.mebibytes, "MiB", 60)
            lab.aggregator.call("hosts.change", name=lab.hosts[0].name, policy={"vault": "own"})
            copying = lab.run("sync", host=lab.hosts[0]).seconds / parse
            report.figure("Ten times: the vault on each further host", copying, "x parse")
            lab.add_memory()
            report.starts("Ten times: sync with nothing new", self._nothing_new(lab))
            report.starts("Ten times: sync of one new message", self._one_message(lab), 8)
            report.starts("Ten times: prompt hook", self._hook(lab), 4)
            for name, ratio in self._searches(lab):
                report.starts(f"Ten times: search, {name}", ratio, 4)
            self._idle(lab, "Ten times: idle aggregator")

    def _measure_fifty(self):
        with lab_with(self._corpus, hosts=50, others_get="own") as lab:
            began = time.monotonic()
            with ThreadPoolExecutor(len(lab.hosts)) as pool:
                syncs = list(pool.map(lambda host: lab.run("sync", host=host), lab.hosts))
            seconds = time.monotonic() - began
            peak = measuring.mebibytes_of(lab.aggregator.process.pid, "VmHWM")
            lab.run("sync")  # others may have pushed after this one pulled
            lab.check_everything_arrived()
            detail = f"all {len(syncs)} succeeded; aggregator's peak {peak:.0f} MiB"
            self._report.figure(
                "Fifty first syncs at once, by the clock", seconds, "s", None, detail
            )

    def _nothing_new(self, lab):
        return in_starts(lambda _: lab.run("sync"), self._runs)

    def _one_message(self, lab):
        def sync_one(number):
            word = f"appended{number:03}"
            workload.append_prompt(lab.growing, word)
            cost = lab.run("sync")
            require(lab.sessions_found(word) == [lab.growing.stem], f"{word} is not found.")
            return cost

        return in_starts(sync_one, self._runs)

    def _hook(self, lab):
        def prompt(number):
            item = lab.memory[number * 199 % len(lab.memory)]
            payload = {
                "session_id": str(uuid.uuid4()),
                "cwd": str(lab.host.home),
                "prompt": " ".join(item.split()[-15:]),
            }
            cost = lab.run("hook", "claude-code", "UserPromptSubmit", stdin=json.dumps(payload))
            require(item in cost.output, f"The hook did not recall: {item}")
            return cost

        return in_starts(prompt, self._runs)

    def _before_command(self, lab, command, is_stopped):
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        payload = json.dumps({"session_id": "one", "cwd": str(lab.host.home), **tool})

        lab.run("hook", "claude-code", "PreToolUse", stdin=payload)  # takes any briefing

        def ask(_):
            cost = lab.run("hook", "claude-code", "PreToolUse", stdin=payload)
            is_right = '"deny"' in cost.output if is_stopped else cost.output == "{}\n"
            require(is_right, f"The hook answered {command} with {cost.output}")
            return cost

        return in_starts(ask, self._runs)

    def _searches(self, lab):
        queries = {
            "a rare word": (lab.corpus.needles[-1]["user"], 1),
            "three common words": ("config error service", 10),
            "a 15-word question": (_QUESTION, 10),
        }
        for name, (query, hits) in queries.items():
            yield name, self._search(lab, query, hits)

    def _search(self, lab, query, hits):
        def search(_):
            cost = lab.run("search", query, "--json")
            require(len(json.loads(cost.output)) == hits, f"{query!r} does not give {hits} hits.")
            return cost

        return in_starts(search, self._runs)

    def _embedding(self, lab, items, size):
        lab.first_sync()
        lab.add_memory(items)
        seconds = _embed(lab, embedding.with_real_model(os.environ))
        mebibytes = (lab.aggregator.state / "aggregator/vectors.db").stat().st_size / 2**20
        detail = f"and {items:,} items; {mebibytes:.1f} MiB on disk"
        self._report.figure(f"Embedding {size}", seconds, "s", None, detail)
        for name in ("after idling", "again"):
            began = time.monotonic()
            found = json.loads(lab.run("search", "--meaning", _QUESTION, "--json").output)
            took = time.monotonic() - began
            require(len(found) == 10, "A search by meaning does not give 10 hits.")
            self._report.figure(f"Search of those by meaning, {name}", took, "s", 3, "by the clock")

    def _idle(self, lab, name):
        time.sleep(_SETTLING_SECONDS)
        _wait_for_model_to_leave(lab.aggregator)
        before = lab.aggregator_seconds()
        time.sleep(_IDLE_SECONDS)
        share = (lab.aggregator_seconds() - before) / _IDLE_SECONDS
        memory = measuring.mebibytes_of(lab.aggregator.process.pid)
        require(
            not embedding.children_of(lab.aggregator.process.pid), "The model was loaded again."
        )
        self._report.figure(f"{name}: memory", memory, "MiB", 120)
        self._report.figure(f"{name}: CPU", share * 100, "% of a core", 1)


def _embed(lab, variables):
    """Turns search by meaning on, which other rows run without. Returns the CPU seconds."""
    aggregator = lab.aggregator
    aggregator.stop()
    aggregator.environ |= variables
    aggregator.serve()
    before = lab.aggregator_seconds()
    lab.run("sync")
    embedding.wait_until_embedded(aggregator, seconds=7200, every=10)
    _wait_for_model_to_leave(aggregator)
    return lab.aggregator_seconds() - before


def _wait_for_model_to_leave(aggregator):
    wait_until(lambda: not embedding.children_of(aggregator.process.pid), what="the model's end")


def _parse_and_first_sync(lab, parsed=None):
    """The floor is the mean of one parse before the sync and one after it."""
    transcripts = (parsed or lab.corpus).transcripts
    before, sync = measuring.parse(transcripts), lab.first_sync()
    return (before + measuring.parse(transcripts)) / 2, sync
