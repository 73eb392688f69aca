"""A note's text for reading only, however an editor saved it. Edits need its exact bytes."""

from __future__ import annotations

from codecs import BOM_UTF16_BE, BOM_UTF16_LE


def readable(data: bytes) -> str:
    text = _decoded(data)
    return text if "\n" in text else text.replace("\r", "\n")


def _decoded(data: bytes) -> str:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        has_some_utf8 = not data.decode(errors="ignore").isascii()
        return data.decode("utf-8" if has_some_utf8 else "cp1252", "replace")
