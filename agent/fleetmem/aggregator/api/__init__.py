"""Every way in: operations for commands, and requests for hosts.

To add one, write a function that calls the layer that does the work, and list it in
`operations.OPERATIONS` or `requests.REQUESTS`.
"""
