"""What hosts and the aggregator share. Standard library only, Python 3.9."""
