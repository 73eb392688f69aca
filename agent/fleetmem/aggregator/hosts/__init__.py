"""The enrolled hosts: who they are, what each may have, and how to reach it.

To dial a host is to connect to its sshd.
"""
