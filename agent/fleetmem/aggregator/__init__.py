"""The aggregator: one process that owns the store and is the vault's only writer.

`service.Aggregator` holds its parts, `app` opens one, and `server.Server` runs it. Its packages
are layers, which pyproject.toml lists and enforces.

A lower layer reaches an upper one only through a callback that `app` registers. A function that
needs one or two parts of the `Aggregator` takes those parts. `locks` gives the order of the locks.
"""
