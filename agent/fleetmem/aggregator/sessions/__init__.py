"""The archive of sessions: taking them in, reading them back and forgetting them."""
