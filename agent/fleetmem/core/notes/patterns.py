"""Regular expressions compiled at first use, because hooks import these modules on every call."""

from __future__ import annotations

import re
from functools import lru_cache


@lru_cache(maxsize=256)
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)
