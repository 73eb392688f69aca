"""Takes fleetmem's place behind the installed settings: real dialects, and markers for memory.

Usage: stand_in.py LOG hook AGENT EVENT, or stand_in.py LOG mcp --agent AGENT.
"""

import json
import sys

from fleetmem.host.integrations import hooks

TOOL = {
    "name": "recall",
    "description": "Recall.",
    "inputSchema": {"type": "object", "properties": {}},
}


def hook(log, agent, event):
    call = hooks.parse(agent, event, hooks.read_payload(0))
    print(json.dumps({"event": event, **call._asdict()}), file=log)
    lines = [f"MARK-{moment}" for moment in call.moments]
    text = "\n".join(["<fleetmem>", *lines, "</fleetmem>"]) if lines else ""
    sys.stdout.buffer.write(hooks.reply(agent, event, text).encode())


def serve(log, agent):
    for message in map(json.loads, sys.stdin):
        print(json.dumps({"mcp": message.get("method"), "agent": agent}), file=log, flush=True)
        if "id" in message:
            print(
                json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer(message)}), flush=True
            )


def answer(message):
    if message["method"] == "initialize":
        version, server = message["params"]["protocolVersion"], {"name": "fleetmem", "version": "0"}
        return {
            "result": {
                "protocolVersion": version,
                "capabilities": {"tools": {}},
                "serverInfo": server,
            }
        }
    if message["method"] == "tools/list":
        return {"result": {"tools": [TOOL]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    _, log_path, command, second, third = sys.argv
    with open(log_path, "a") as log_file:
        if command == "hook":
            hook(log_file, second, third)
        else:
            serve(log_file, third)
