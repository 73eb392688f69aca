"""Posts a question to a model's server, and tries again where waiting may help."""

import json
import re
import threading
from typing import Any

import httpx

from fleetmem.aggregator.dream.engines import contract
from fleetmem.aggregator.dream.engines.contract import BadAnswer, Stopped, TooLong, Unavailable

WAITS_SECONDS = (1.0, 4.0)
_LONGEST_WAIT_SECONDS = 60
_MOST_BYTES = 4 * 2**20
_PASSING = (408, 409, 429, 500, 502, 503, 504, 529)
_OUT_OF_MONEY = re.compile(r"quota|billing|credit|spend|usage limit", re.I)  # no wait helps
_REMEDIES = {
    401: "Check dream.api_key.",
    403: "Check dream.api_key, and what it may use.",
    404: "Check dream.base_url and dream.model.",
}


class Rejected(BadAnswer):
    """The server does not take the request in this form."""


class WebApi:
    def __init__(self, url: str, headers: dict[str, str], key: str, stopping: threading.Event):
        self._url, self._headers, self._key, self._stopping = httpx.URL(url), headers, key, stopping
        self._is_encrypted = self._url.scheme == "https"
        self._name = self._url.netloc.decode()  # without any password

    def post(self, body: dict[str, Any], seconds: float) -> dict[str, Any]:
        waits = list(WAITS_SECONDS)
        while True:
            try:
                status, retry_after, text = contract.unless_stopped(
                    lambda: self._exchange(body, seconds), self._stopping, seconds
                )
            except httpx.ReadTimeout:
                raise contract.timed_out(seconds) from None
            except httpx.HTTPError as error:
                if not waits:
                    raise Unavailable(
                        f"The model's server at {self._name} cannot be reached: "
                        f"{str(error).rstrip('.')}.",
                        "Check that it is running, and dream.base_url.",
                    ) from None
                retry_after = 0
            else:
                is_final = _OUT_OF_MONEY.search(text) or contract.is_about_context(text)
                may_pass = status in _PASSING and retry_after <= _LONGEST_WAIT_SECONDS
                if is_final or not (may_pass and waits):
                    return self._judged(status, text)
            if self._stopping.wait(max(waits.pop(0), retry_after)):
                raise Stopped

    def _exchange(self, body: dict[str, Any], seconds: float) -> tuple[int, float, str]:
        with httpx.stream(
            "POST",
            self._url,
            content=json.dumps(body),
            headers={"Content-Type": "application/json", **self._headers},
            timeout=httpx.Timeout(seconds, connect=10),
            # Plain HTTP is a server in the lab, whose traffic a proxy should not see.
            trust_env=self._is_encrypted,
            verify=self._is_encrypted,  # loading the certificates takes longer than a local call
        ) as response:
            data = b""
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > _MOST_BYTES:
                    break
            asked = response.headers.get("retry-after", "")
            retry_after = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0
            return response.status_code, retry_after, data.decode(errors="replace")

    def _judged(self, status: int, text: str) -> dict[str, Any]:
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = None
        error = body.get("error") if isinstance(body, dict) else None
        if status == 200 and isinstance(body, dict) and not error:
            return body
        said = str((error.get("message") if isinstance(error, dict) else error) or text)
        said = contract.excerpt(said.replace(self._key, "[key]") if self._key else said)
        cause = f"The model's server at {self._name} answered {status}: {said or 'nothing'}"
        is_quota = status in (402, 429) or contract.is_about_quota(text)
        if status == 413 or (contract.is_about_context(text) and not is_quota):
            raise TooLong
        if is_quota:
            raise Unavailable(cause, contract.QUOTA_REMEDY)
        if status == 400 and contract.is_about_filter(text):
            raise contract.refused()
        if status in (400, 422, 500, 501):
            raise Rejected(cause, "Check dream.model, and the server's log.")
        raise Unavailable(cause, _REMEDIES.get(status, "Check the server, and dream.base_url."))
