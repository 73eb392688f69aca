"""How pyinfra logs in to each machine: which host keys it trusts, and what to do when it cannot.

pyinfra connects before it reads the deploy and offers no hook that early, so config.py has us
wrap its connector.
"""

from __future__ import annotations

import shlex
import sys

from pyinfra.api import Host
from pyinfra.api.exceptions import ConnectError
from pyinfra.connectors.ssh import SSHConnector
from pyinfra.connectors.sshuserclient.client import get_ssh_config

_POLICY = "ssh_strict_host_key_checking"
_SPELLINGS = {"true": "yes", "false": "no", "off": "no"}

_connect = SSHConnector.connect
_failures: dict[str, str] = {}  # what pyinfra said, by the machine's label


def watch() -> None:
    SSHConnector.connect = _connect_watched


def is_watched() -> bool:
    return SSHConnector.connect is _connect_watched


def ssh_settings(connector: SSHConnector) -> dict[str, str]:
    """What `~/.ssh/config` says of this machine."""
    config = get_ssh_config(connector.data["ssh_config_file"])
    name = connector.data["ssh_hostname"] or connector.host.name
    return {"hostname": name, **(config.lookup(name) if config else {})}


def policy_for_unknown_key(chosen: str | None, is_dry: bool) -> str:
    """Left alone, pyinfra would accept and record it whatever `~/.ssh/config` says."""
    chosen = (chosen or "accept-new").lower()
    chosen = _SPELLINGS.get(chosen, chosen)
    if is_dry:  # "no" goes on and records nothing, but still refuses a key that has changed
        return "yes" if chosen in ("yes", "ask") else "no"
    return chosen


def explain_failure(host: Host) -> str:
    said, command = _failures.get(host.name, ""), f"`{_ssh_command(host)} true`"
    if host.name.endswith(".invalid"):
        return "Replace the example's .invalid names in inventory/hosts.py with your machines."
    if "No host key" in said:
        return f"Its host key is unknown. Check and accept it with {command}, then run this again."
    if "host key error" in said:
        return f"Its host key has changed. {command} says how to accept that, if you expected it."
    if "Authentication error" in said or "No authentication methods" in said:
        user = host.connector.data["ssh_user"] or ssh_settings(host.connector).get("user")
        return (
            f"It refused the login{f' of {user}' if user else ''}. Correct ssh_user in the "
            f"inventory, or give that account your key: {command} must need no password."
        )
    if "Could not resolve" in said:
        return "Its name is not known here. Correct it in the inventory, or in ~/.ssh/config."
    return f"It could not be reached. Check that it is on, and that {command} needs no password."


def _connect_watched(connector: SSHConnector) -> None:
    host = connector.host
    chosen = host.data.get(_POLICY) or ssh_settings(connector).get("stricthostkeychecking")
    connector.data[_POLICY] = policy_for_unknown_key(chosen, "--dry" in sys.argv)
    try:
        _connect(connector)
    except ConnectError as error:
        _failures[host.name] = str(error)
        raise


def _ssh_command(host: Host) -> str:
    """With the inventory's own account and port, which a plain `ssh NAME` would not try."""
    data = host.connector.data
    name, user, port = data["ssh_hostname"] or host.name, data["ssh_user"], data["ssh_port"]
    options = ["-p", str(port)] if port else []
    return shlex.join(["ssh", *options, f"{user}@{name}" if user else name])
