"""Facts and lessons: the bullets of the memory notes."""
