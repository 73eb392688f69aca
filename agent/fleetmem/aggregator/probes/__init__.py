"""Probes of every host and of the aggregator itself.

`run.verify` observes everything at once, judges it, and stores the results in `history`.
The probes are in `of_aggregator`, `of_host`, `custom` and `fleetmem.host.checks`.

A sample is a host's state in one run. Each remedy needs a test, marked `fix`, that makes the fault
and follows the printed text.
"""
