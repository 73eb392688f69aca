"""Settings of search by meaning."""

import os
import re
from typing import Self

from pydantic import field_validator, model_validator

from fleetmem.aggregator.settings.model_servers import ApiKey, BaseUrl, endpoint
from fleetmem.aggregator.validation import Section
from fleetmem.core import digests


class MeaningSettings(Section):
    enabled: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"  # a name on the hub or at `base_url`, or a folder
    base_url: BaseUrl = None
    api_key: ApiKey = None

    @property
    def identity(self) -> str:
        """Vectors can be compared only while this stays the same."""
        url = self.base_url and endpoint(self.base_url, "embeddings")
        return digests.of_value([self.model, url])

    @field_validator("model")
    @classmethod
    def _expanded(cls, model: str) -> str:
        return os.path.expanduser(model.strip())

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.base_url and not (self.model and "model" in self.model_fields_set):
            raise ValueError("With base_url, give the model's name on that server")
        if not (self.base_url or re.fullmatch(r"/.*|\w[\w.-]*/[\w.-]+", self.model)):
            raise ValueError("Give model as OWNER/NAME on the hub or a full path, or add base_url")
        return self
