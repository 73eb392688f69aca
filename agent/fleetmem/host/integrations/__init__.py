"""The agent programs: their hook dialects and their settings. Start at `contract`."""
