"""Short fingerprints that tell contents apart without keeping them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

# As `random` does. `hashlib` loads OpenSSL, which takes milliseconds and pays only for long texts.
if TYPE_CHECKING:
    from hashlib import sha256
else:
    try:
        from _sha2 import sha256
    except ImportError:
        try:
            from _sha256 import sha256  # before Python 3.12
        except ImportError:
            from hashlib import sha256

_LONG_BYTES = 4096

_to_json = json.JSONEncoder(sort_keys=True).encode


def of_bytes(data: bytes) -> str:
    if len(data) < _LONG_BYTES:
        return sha256(data).hexdigest()[:32]
    import hashlib

    return hashlib.sha256(data).hexdigest()[:32]


def of_value(value: object) -> str:
    return of_bytes(_to_json(value).encode())
