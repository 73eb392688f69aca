"""The Obsidian vault: safe writes, where each note is, and what of it is shared.

A subject is what a generated note is about: a session, month, day, machine or project. The catalog
lists the shared files, numbered by change. The screen takes what the ledger names out of a file
before anyone reads it.
"""
