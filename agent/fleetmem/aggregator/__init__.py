"""The aggregator: one process that owns the store and is the vault's only writer.

`service.Aggregator` holds its parts, and `server.Server` runs them. A package here may also have:

- `operations.py`, whose public functions `f(aggregator, **arguments)` commands call as
  "package.f". Arguments and results are JSON.
- `requests.py`, whose public functions `f(aggregator, host, message, body)` answer the request "f"
  of an enrolled host, with a message or with a message and a body.
- `jobs.py`, whose `add_jobs(scheduler, aggregator)` gives APScheduler its recurring work.
- `wiring.py`, whose `attach(aggregator)` adds listeners whenever the aggregator is opened.
"""
