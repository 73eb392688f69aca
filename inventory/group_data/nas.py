"""Settings for NAS nodes."""

# Most have only cron, so nothing syncs sooner than this.
sync_interval = 60

# gets = "memory"  # no session notes
# write_memory = False
