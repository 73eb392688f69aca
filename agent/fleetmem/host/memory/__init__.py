"""Writing to memory from a host: the queue, the push, and the replica with the queue laid over."""
