"""Changes, given straight to an aggregator in the test's own process."""

from dataclasses import replace

from fleetmem.aggregator.memory import intake, tending
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.core.memory import change
from fleetmem.core.memory.change import Author, Receipt
from tests.support.changes import PROJECT

CODEX = Author("codex", None, PROJECT)


def send(aggregator, made, host="desk", **policy):
    sender = aggregator.hosts.record(host)
    sender = replace(sender, policy=sender.policy.changed(policy))
    [receipt] = intake.take(Writer(aggregator, sender), [made.to_record()])
    return Receipt.from_record(receipt)


def write(aggregator, kind, author=CODEX, **fields):
    receipt = send(aggregator, change.new(kind, author, **fields))
    receipt.raise_refusal()
    return receipt


def by_hand(aggregator, path, old, new):
    """Edit a note as a person would, and let the aggregator notice."""
    file = aggregator.vault.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    text = file.read_text() if file.exists() else ""
    assert old in text
    file.write_text(text.replace(old, new))
    tending.tend(aggregator)
