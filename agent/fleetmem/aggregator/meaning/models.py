"""The two ways to a vector: an ONNX model in this process, or an OpenAI-compatible server.

Each gives one row for each text, of any length. Each imports its libraries only when it is used.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetmem.core.errors import FleetmemError
from fleetmem.core.session import shorten

Rows = NDArray[np.float32]

_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_MOST_TOKENS = 256
_SERVER_SECONDS = 120  # it may have to load its model first
_OTHERWISE = "or set meaning.enabled to false, in the inventory or the aggregator's settings.toml."
_REMEDIES = {
    401: "Check meaning.api_key.",
    403: "Check meaning.api_key, and what it may use.",
    404: "Check meaning.base_url and meaning.model.",
}


def folder_of(model: str) -> str | None:
    """Where a model's files are, given a folder or a name on the hub. None if it is not fetched."""
    if os.path.isabs(model):
        return model
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(model, name) for name in (_TOKENIZER, _WEIGHTS)]
    return str(Path(str(found[0])).parent) if all(isinstance(f, str) for f in found) else None


def fetch(model: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(model, _WEIGHTS)
        return str(Path(hf_hub_download(model, _TOKENIZER)).parent)
    except Exception as error:  # the client's own, its HTTP library's and the disk's
        raise FleetmemError(
            f"The embedding model {model} cannot be fetched: {_in_brief(error.__cause__ or error)}",
            "Let the aggregator reach huggingface.co, name a folder in meaning.model or a server "
            f"in meaning.base_url, {_OTHERWISE}",
        ) from None


class LocalModel:
    def __init__(self, folder: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(
                f"{folder}/{_WEIGHTS}", options, providers=["CPUExecutionProvider"]
            )
            tokenizer = Tokenizer.from_file(f"{folder}/{_TOKENIZER}")
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # the libraries' errors have no common base
            raise FleetmemError(
                f"The embedding model in {folder} cannot be loaded: {_in_brief(error)}",
                f"It needs a whole {_TOKENIZER} and {_WEIGHTS}. Delete a damaged download, "
                f"correct meaning.model, {_OTHERWISE}",
            ) from None

    def embed(self, texts: list[str]) -> Rows:
        # One at a time: in a quantised model, a text's vector depends on the rest of its batch.
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0][0].mean(axis=0)


class ServedModel:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        import httpx

        self._url, self._model = httpx.URL(url), model
        self._server = f"The embeddings server at {self._url.netloc.decode()}"
        is_encrypted = self._url.scheme == "https"
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(_SERVER_SECONDS, connect=5),
            trust_env=is_encrypted,  # a proxy should not see the lab's plain traffic
            verify=is_encrypted,
        )

    def embed(self, texts: list[str]) -> Rows:
        import httpx

        try:
            response = self._client.post(self._url, json={"model": self._model, "input": texts})
        except httpx.HTTPError as error:
            raise FleetmemError(
                f"{self._server} cannot be reached: {_in_brief(error)}",
                "Check that it is running, and meaning.base_url.",
            ) from None
        # What it says is left out, since it may quote the key, a query or a session.
        if (status := response.status_code) != 200:
            raise FleetmemError(
                f"{self._server} answered {status} {httpx.codes.get_reason_phrase(status)}.",
                _REMEDIES.get(status, "Check its log or your quota, and meaning.model."),
            )
        try:
            data = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            rows = np.array([row["embedding"] for row in data], np.float32)
        except (ValueError, TypeError, LookupError, AttributeError):
            rows = np.empty(0, np.float32)
        if rows.ndim != 2 or len(rows) != len(texts) or not (rows.size and np.isfinite(rows).all()):
            raise FleetmemError(
                f"{self._server} did not answer with a vector for each text.",
                "Check that meaning.base_url is OpenAI-compatible, and that meaning.model embeds.",
            )
        return rows


def _in_brief(error: BaseException) -> str:
    said = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"{shorten(said, 200).rstrip('.')}."
