"""The dream: learns facts and lessons from sessions, as the first step of the nightly run.

`run` takes each pending session (`progress`) in chunks (`replay`). A model (`model_client`,
`prompt`, `engines`, `answer`) or the `heuristic` proposes items. Pure functions then decide:
`evidence` checks a proposal against the session, and `planning` against memory. A model gives a
`second_opinion` on what passes. `apply` writes the plans or hands them to `review`, and the
`journal` records what happened.

A cycle is one numbered dream. Rejected text stays out of the journal, since agents can read that.
"""
