"""Ways out of the archive, for other tools."""
