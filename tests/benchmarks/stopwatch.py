"""Runs a command, and prints its CPU seconds and peak KiB, its children's included, on stderr.

It is a small process of its own because a command's peak memory starts at that of its parent.
"""

import os
import sys

child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(f"\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
