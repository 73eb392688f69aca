"""Stands before a real server and makes its model propose: `python -m ...insistent URL FILE`.

Left to itself, a tiny model mostly answers with empty lists, and the gate has nothing to judge.
This asks for exactly one short fact and one short lesson. Its own address is written to FILE.
"""

import json
import signal
import sys
import urllib.request
from pathlib import Path

from tests.support.scripted_model import Raw, ScriptedModel

COUNTS = {"facts": 1, "lessons": 1, "merges": 0, "retirements": 0}


def _bound(schema):
    if schema["type"] == "string" and "enum" not in schema:
        schema["maxLength"] = 40
    elif schema["type"] == "array":
        schema["maxItems"] = 2
        _bound(schema["items"])
    for field in schema.get("properties", {}).values():
        _bound(field)


def _forward(url, request):
    schema = request.body["response_format"]["json_schema"]["schema"]
    _bound(schema)
    for name, count in COUNTS.items():
        schema["properties"][name] |= {"minItems": count, "maxItems": count}
    with urllib.request.urlopen(url + request.path, json.dumps(request.body).encode()) as reply:
        return Raw(reply.status, reply.read().decode())


if __name__ == "__main__":
    with ScriptedModel(lambda request: _forward(sys.argv[1], request)) as model:
        Path(sys.argv[2]).write_text(model.url)
        signal.pause()
