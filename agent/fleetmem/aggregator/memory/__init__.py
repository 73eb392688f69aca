"""Applies changes to the vault's memory notes, and follows a person's edits to them.

A change is one write, with an id, and its receipt says what became of it. Receipts are pruned but
ids are kept, so that no change is applied twice.
"""
