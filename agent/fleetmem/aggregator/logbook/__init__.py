"""What was done to each machine: which commands changed it, and which only looked."""
