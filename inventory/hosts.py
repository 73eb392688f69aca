"""The fleet. Replace the .invalid names with yours: whatever `ssh NAME` reaches, or "@local".

A machine's own settings win over those in group_data/. fleetmem's docs/fleet.md lists every key.
"""

# Exactly one. Add it to a group below as well if agents run on it.
aggregator = ["server.invalid"]

workstations = [
    "desk.invalid",
    (
        "laptop.invalid",
        {
            "often_asleep": True,
            # Tried in order: at home, then over Tailscale.
            "aggregator_addresses": ["server.invalid", "server.tailnet.invalid"],
        },
    ),
]

nas = [
    ("nas.invalid", {"ssh_user": "admin"}),
]
