"""One memory for every AI coding agent on every machine of a home lab."""

__version__ = "0.2.0"
