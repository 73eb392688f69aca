"""The model that the settings name, as the aggregator's own process uses it."""

import threading

from fleetmem.aggregator.meaning.process import ModelProcess
from fleetmem.aggregator.settings.meaning import MeaningSettings
from fleetmem.aggregator.settings.model_servers import endpoint
from fleetmem.core import wire
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index.nearness import Near


class NotFetched(FleetmemError):
    """The model is not in the hub's cache."""


class Embedder:
    def __init__(self, settings: MeaningSettings, niceness: int, stopping: threading.Event) -> None:
        self._settings, self._process = settings, ModelProcess(niceness, stopping)
        self._folder: str | None = None  # kept, since the hub's client is slow to import

    def fetch(self) -> None:
        self._folder = self._process.ask("fetch", model=self._settings.model)[0]["folder"]

    def embed(self, texts: list[str]) -> list[bytes]:
        _, joined = self._ask("embed", texts=texts)
        size = len(joined) // len(texts)
        return [joined[at : at + size] for at in range(0, len(joined), size)]

    def sample(self) -> bytes:
        """The vector of a fixed text. It shows that the model works, and tells it from others."""
        return self.embed(["The backup of the server failed last night."])[0]

    def nearest(self, query: str, path: str) -> list[Near]:
        return [Near(*row) for row in self._ask("nearest", query=query, path=path)[0]["near"]]

    def close(self) -> None:
        self._process.end()

    def _ask(self, op: str, **arguments: object) -> tuple[wire.Message, bytes]:
        try:
            return self._process.ask(op, source=self._source(), **arguments)
        except FleetmemError:
            self._folder = None  # the cache may have been cleared
            raise

    def _source(self) -> dict[str, str | None]:
        settings = self._settings
        if settings.base_url:
            key = settings.api_key.get_secret_value() if settings.api_key else None
            url = endpoint(settings.base_url, "embeddings")
            return {"url": url, "model": settings.model, "key": key}
        folder = self._folder or self._process.ask("locate", model=settings.model)[0]["folder"]
        if not folder:
            raise NotFetched(
                f"The embedding model {settings.model} has not been fetched yet.",
                "The aggregator fetches it while it runs.",
            )
        self._folder = folder
        return {"folder": folder}
