"""The Obsidian vault: safe writes, generated notes, and what of it is shared."""
