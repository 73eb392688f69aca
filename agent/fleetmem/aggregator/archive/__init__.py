"""The stored sessions: their model, and the queries that read and merge them.

A session's work is what its events show that it did. Its recap is the title, outcome and summary
that a model gave it.
"""
