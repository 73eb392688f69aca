"""From the agents' stores to the outbox: read what is new, clean it, and queue it."""
