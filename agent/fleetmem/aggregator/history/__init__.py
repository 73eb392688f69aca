"""Memory's history in the store: the states of its notes, and what left them.

A state is one text that a note had, and a segment a run of lines that its states share. What has
departed can be recovered; a loss is the part of that which looks like an accident.
"""
