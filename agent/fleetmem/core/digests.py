"""Short fingerprints that tell contents apart without keeping them."""

from __future__ import annotations

import json
from hashlib import sha256

_to_json = json.JSONEncoder(sort_keys=True).encode


def of_bytes(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def of_value(value: object) -> str:
    return of_bytes(_to_json(value).encode())
