"""Recognises a scrubbed secret without keeping it.

A fingerprint holds the secret's length, two of its characters with their offset, and a salted hash.
Only the places where those two characters occur are hashed.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from fleetmem.core.errors import FleetmemError
from fleetmem.core.redaction.characters import printable
from fleetmem.core.redaction.escapes import Unescaped
from fleetmem.core.redaction.spans import MARKER, Span

SHORTEST_SECRET = 6
_COMMONEST_FIRST = " etaoinsrhldcu\nmfpgwyb.,-/v_k"


def fingerprint(secret: str) -> str:
    """A record for `Redactor(blocked=…)`. Its salt is new each time, so two never compare equal."""
    secret = printable(secret).strip()
    if len(secret) < SHORTEST_SECRET or secret in MARKER:
        raise FleetmemError(
            f"This secret cannot be blocked: it has under {SHORTEST_SECRET} characters or is part "
            f"of the marker {MARKER}, so ordinary text would be erased with it.",
            "Give it together with the text next to it, such as 'pin=1234'.",
        )
    lines = secret.replace("\r\n", "\n").split("\n")
    spellings = {secret, *(ending.join(lines) for ending in ("\n", "\r\n", "\\n"))}
    spellings |= {Unescaped(spelling).text for spelling in spellings}
    return "+".join(_record(each) for each in sorted(spellings) if len(each) >= SHORTEST_SECRET)


def _record(secret: str) -> str:
    offset = max(range(len(secret) - 1), key=lambda at: _rarity(secret[at : at + 2]))
    anchor = secret[offset : offset + 2].encode()
    salt = os.urandom(16)
    return f"v1:{len(secret)}:{offset}:{anchor.hex()}:{salt.hex()}:{_digest(salt, secret).hex()}"


def _rarity(pair: str) -> int:
    return sum(len(_COMMONEST_FIRST.partition(character)[0]) for character in pair)


def _digest(salt: bytes, text: str) -> bytes:
    from hashlib import blake2b  # slow to import, and most hosts block nothing

    return blake2b(text.encode(), salt=salt, digest_size=16).digest()


class BlockedSecret:
    """One spelling of a scrubbed secret."""

    def __init__(self, record: str) -> None:
        try:
            version, length, offset, anchor, salt, digest = record.split(":")
            self._length, self._offset = int(length), int(offset)
            self._anchor = bytes.fromhex(anchor).decode()
            self._salt, self._digest = bytes.fromhex(salt), bytes.fromhex(digest)
            shape = (version, len(self._anchor), len(self._salt), len(self._digest))
            readable = shape == ("v1", 2, 16, 16) and 0 <= self._offset < self._length
        except ValueError:
            readable = False
        if not readable:
            raise FleetmemError(
                "The record of a scrubbed secret is damaged or comes from a newer version.",
                "Upgrade fleetmem on this machine, or scrub the secret again.",
            )

    def find(self, text: str) -> Iterator[Span]:
        position = text.find(self._anchor, self._offset)
        while position >= 0:
            start = position - self._offset
            end = start + self._length
            if _digest(self._salt, text[start:end]) == self._digest:
                yield start, end
            position = text.find(self._anchor, position + 1)
