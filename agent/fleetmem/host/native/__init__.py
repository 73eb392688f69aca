"""Collects native notes: what Claude Code, Codex and Gemini CLI remember in files of their own.

Unlike sessions, they are mirrored and not archived. The aggregator keeps a stamp for each file, so
a host needs no outbox for them, and a new or restored store asks for whatever it lacks.

A note's keeper is that agent on that host. To add an agent's files, give their place in
`stores._STORES` and their reader in `reading._READERS`.
"""
