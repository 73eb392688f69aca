"""The probes that a host can answer about itself. `contract.py` says what a check is."""
