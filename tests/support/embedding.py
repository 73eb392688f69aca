"""Search by meaning, which every other test leaves off: the real model, or a scripted server."""

import json
import re
import time
import zlib
from contextlib import suppress
from pathlib import Path

from fleetmem.core.errors import FleetmemError
from tests.fleet.lab.cache import cache_folder
from tests.support.fleet import wait_until
from tests.support.scripted_model import Raw

_FOR_DOWNLOADS = re.compile(r"(?i)HF_(HUB_.*|ENDPOINT)|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY")
# The scripted server knows only these subjects. Any other text points its own way.
SUBJECTS = ("drive dying reallocated", "blackout ups", "loud fans", "junk spam")
_DIMENSIONS = 64


def with_real_model(environ, cache=None):
    """The variables with which an aggregator fetches its default model, once for all runs."""
    kept = {name: value for name, value in environ.items() if _FOR_DOWNLOADS.fullmatch(name)}
    return kept | {
        "FLEETMEM_MEANING__ENABLED": "true",
        "HF_HOME": str(cache or cache_folder() / "hub"),
    }


def with_server(server, model="scripted"):
    names = {"ENABLED": "true", "BASE_URL": server.url, "MODEL": model, "API_KEY": "key-for-tests"}
    return {f"FLEETMEM_MEANING__{name}": value for name, value in names.items()}


def vector_of(text):
    words = set(re.findall(r"\w+", text.lower()))
    vector = [0.0] * _DIMENSIONS
    for number, subject in enumerate(SUBJECTS):
        vector[number] = 3.0 * bool(words & set(subject.split()))
    vector[len(SUBJECTS) + zlib.crc32(text.encode()) % (_DIMENSIONS - len(SUBJECTS))] = 1.0
    return vector


def by_subject(request):
    """A script for `ScriptedModel`. It answers in reverse order, as the protocol allows."""
    data = [{"index": n, "embedding": vector_of(t)} for n, t in enumerate(request.body["input"])]
    return Raw(200, json.dumps({"data": data[::-1]}))


def wait_until_embedded(aggregator, seconds=120, every=0.1):
    def is_done():
        time.sleep(every)
        with suppress(FleetmemError):
            return not aggregator.call("vault.nearest", query="anything")["waiting"]

    wait_until(is_done, seconds, "an empty backlog")


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found
