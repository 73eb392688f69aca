"""Settings for workstations."""

# probes = [
#     # Obsidian's Omnisearch plugin, which answers only while Obsidian is open.
#     {"name": "omnisearch", "port": 51361, "seen_from": "host", "optional": True},
#     {"unit": "syncthing.service", "user": True},
# ]
