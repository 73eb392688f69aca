"""Makes any string safe to store, print and encode as UTF-8."""

from __future__ import annotations

from fleetmem.core.redaction.spans import compiled

_ASCII_CONTROLS = bytes(code for code in (*range(32), 127) if code not in b"\t\n\r")
_UNPRINTABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]"
_CONTROLS = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # titles, links, device strings
    r"|\x1b[#%()*+]?[0-~]"
    r"|[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]"
)


def printable(text: str) -> str:
    """Drops terminal escapes and control characters; NUL and lone surrogates become U+FFFD."""
    if text.isascii():
        if len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
            return text
    elif not compiled(_UNPRINTABLE).search(text):
        return text
    text = compiled(_CONTROLS).sub("", text).replace("\0", "\ufffd")
    # The round trip joins surrogates that do form a pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
