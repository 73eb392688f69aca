"""Probes of every host and of the aggregator itself, and alerts."""
