"""The enrolled hosts: who they are, what each may have, and how to reach it."""
