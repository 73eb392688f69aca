"""Applies changes to the vault's memory notes, follows a person's edits, and erases for good."""
