"""What runs on each machine. Standard library only, Python 3.9."""
