"""The Markdown of the vault: how notes are written and read back."""
