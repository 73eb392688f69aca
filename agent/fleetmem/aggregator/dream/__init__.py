"""The nightly cycle: dream, back up, evaluate, verify (`cycle`).

A dream (`dreamer`) takes each pending session (`progress`) in pieces (`replay`). A model
(`prompt`, `engines`, `answer`) or the `heuristic` proposes. Code decides, in pure functions:
`evidence` holds a proposal against the replay, and `planning` against memory. `writing` carries
the plans out, or `review` holds them, and the `journal` tells all of it.
"""
