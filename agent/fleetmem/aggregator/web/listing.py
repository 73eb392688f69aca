"""What the pages that list things share: the period, and the page's number."""

import re

from starlette.requests import Request

from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import period

PER_PAGE = 30
PERIODS = {"24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days", "365d": "Last year"}
_MOST_PAGES = 10_000


def page_number(request: Request) -> int:
    typed = request.query_params.get("page", "")
    return min(max(int(typed), 1), _MOST_PAGES) if re.fullmatch(r"[0-9]{1,9}", typed) else 1


def fault_in_period(since: str) -> str:
    try:
        if since:
            period.bound(since)
    except FleetmemError as error:
        return str(error)
    return ""
