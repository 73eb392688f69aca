"""Guards: patterns under a lesson that stop a command before it runs. See docs/guards.md.

The hook before every command imports `guard` alone, and the rest only for a likely match.
"""
