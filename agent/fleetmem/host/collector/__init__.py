"""From the agents' stores to the outbox: read what is new, clean it, and queue it.

A record is a session's header with its new events, and a batch is a file of records in the outbox.
"""
