import pytest

from fleetmem.core import durations
from fleetmem.core.errors import FleetmemError


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("90s", 90), ("5m", 300), (" 1.5 H ", 5400), ("2 days", 172800), ("10 mins", 600)],
)
def test_lengths_of_time_as_people_type_them(text, seconds):
    assert durations.parse(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5m", "5ms", "1 month", "1h30m", "٥m"])
def test_other_text_is_refused(text):
    with pytest.raises(FleetmemError, match="not a length of time"):
        durations.parse(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-3, "0 s"), (119, "119 s"), (3600, "60 min"), (86400, "24 h"), (259200, "3 days")],
)
def test_lengths_of_time_as_people_read_them(seconds, text):
    assert durations.spoken(seconds) == text
