"""The one process that holds the store and writes the vault. Python 3.11."""
