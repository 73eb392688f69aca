"""The `fleetmem` program: argument parsing and printing, one module per group of commands."""
