"""Probes of every host and of the aggregator itself, and alerts.

`run.verify` observes everything at once, judges it and stores the results; `status` reads them.
Probes are in `own_probes`, `host_probes`, `inventory_probes` and `fleetmem.host.checks`.
"""
