"""Backups of the store, keys and enrolments."""
