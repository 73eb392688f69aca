"""The half of the rollout that runs on each machine: Python 3.9, the standard library, fleetmem.

Nothing here is installed. `rollout.machine` sends it along with every call, over the command's
stdin, so a machine needs no SFTP. A step is a function that takes a `Work` and JSON arguments.
"""
