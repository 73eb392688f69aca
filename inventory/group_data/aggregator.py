"""Settings for the aggregator."""

# vault = "~/Obsidian/Fleet"  # by default, the one in use, or else ~/fleetmem-vault
# subfolder = "Agents"  # for Sessions, Projects and Hosts, in a vault that you already use
# timezone = "Europe/Berlin"  # by default, the machine's own
# page_listen = "0.0.0.0:7780"  # by default the status page is on loopback only
# meaning = {"enabled": False}  # no search by meaning, so no model is downloaded
# alerts = {"urls": ["ntfys://ntfy.invalid/fleet"]}  # Apprise URLs
