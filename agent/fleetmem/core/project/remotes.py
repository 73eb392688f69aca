"""Reduces the many spellings of a Git remote to one.

URLs are read as the WHATWG standard reads them, which `urllib` does not do.
"""

from __future__ import annotations

import os
import re

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21, "ws": 80, "wss": 443}
_URL = r"(?s)([A-Za-z][A-Za-z0-9+.-]*)://(.*)"


def normalise(remote: str, root: str) -> str:
    """`host[:port]/path` in lower case, or `file:` and a path. A relative one starts at `root`."""
    if url := re.fullmatch(_URL, remote):
        location = _url_location(url[1].lower(), re.sub("[\t\r\n]", "", url[2])) or remote
    elif scp := re.fullmatch(r"(?s)(?:[^@/]+@)?([^:/]+):(.+)", remote):
        location = f"{scp[1]}/{scp[2]}"
    else:
        location = f"file:{os.path.normpath(os.path.join(root, remote))}"
    return re.sub("/+", "/", _without_suffix(_without_query(location))).lower()


def repository_name(remote: str) -> str:
    """The last part of the path. User information and query can hold credentials, so they go."""
    if url := re.fullmatch(_URL, remote):
        remote = re.sub(r"\A(?:[^/]*:[^/]*[^/\d][^/]*/.*@|[^/]*@)", "", url[2][:4096])
    return re.split("[/:]", _without_suffix(_without_query(remote)))[-1].rpartition("@")[2]


def _without_query(text: str) -> str:
    return text.partition("?")[0].partition("#")[0]


def _without_suffix(text: str) -> str:
    text = text.rstrip("/")
    return text[:-4] if text.lower().endswith(".git") else text


def _url_location(scheme: str, rest: str) -> str | None:
    """None if it does not parse."""
    rest = _without_query(rest)
    if scheme in _DEFAULT_PORTS:
        rest = rest.replace("\\", "/").lstrip("/")
    authority, _, path = rest.partition("/")
    if scheme == "file":
        return f"file:/{_decoded(_without_dots(path))}"
    address = re.fullmatch(
        r"(\[[0-9A-Fa-f:.]+\]|[^\s:<>\[\]\\^|]*)(?::0*([0-9]{1,5})?)?", authority.rpartition("@")[2]
    )
    if not address or int(address[2] or 0) > 65535:
        return None
    host = address[1]
    if scheme in _DEFAULT_PORTS and not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return None
    if address[2] and int(address[2]) != _DEFAULT_PORTS.get(scheme):
        host += f":{address[2]}"
    return f"{_encoded(host)}/{_encoded(_without_dots(path))}"


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for segment in path.split("/"):
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    return "/".join(kept)


def _encoded(text: str) -> str:
    return "".join(
        chr(byte) if 32 < byte < 127 and byte not in b'"<>`{}' else f"%{byte:02X}"
        for byte in text.encode("utf-8", "replace")
    )


def _decoded(text: str) -> str:
    raw = text.encode("utf-8", "replace")
    raw = re.sub(b"%([0-9A-Fa-f]{2})", lambda escape: bytes([int(escape[1], 16)]), raw)
    return raw.decode("utf-8", "replace")
