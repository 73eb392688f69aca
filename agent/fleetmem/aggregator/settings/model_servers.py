"""The address and the key of a model's server, as people type them."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr


def _web_address(url: str | None) -> str | None:
    if url is None:
        return None
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("Write it as http://gpu.lan:11434/v1")
    return url.strip()


def _fits_a_header(key: SecretStr | None) -> SecretStr | None:
    text = key.get_secret_value().strip() if key else ""
    if not (text.isascii() and text.isprintable()):
        raise ValueError("It has characters that no key has")
    return SecretStr(text) if text else None


BaseUrl = Annotated[str | None, AfterValidator(_web_address)]
ApiKey = Annotated[SecretStr | None, AfterValidator(_fits_a_header)]


def endpoint(base_url: str, name: str) -> str:
    """People give the server's root, its /v1, or the whole address."""
    url = urlsplit(base_url)
    path = url.path.rstrip("/").removesuffix(f"/{name}") or "/v1"
    return url._replace(path=f"{path}/{name}").geturl()
