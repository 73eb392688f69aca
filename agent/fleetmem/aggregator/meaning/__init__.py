"""Search by meaning: a vector for each item, and for what each session asked and concluded.

`index.MeaningIndex` is the way in. The model and its libraries are only ever loaded by `program`,
in a process of its own that ends when it is idle. Nothing here is a truth: `vectors.db` is derived
from the shared notes.
"""
