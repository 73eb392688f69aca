"""This host's read-only copy of the shared vault, and its index."""
