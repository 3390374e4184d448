import time
from datetime import UTC, datetime

import pytest

from arena.config.moments import moment_text, parse_moment
from arena.errors import BadInputError


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    "given",
    [
        "2027-07-01 9:30",
        " 2027/7/1 09:30:00 ",
        "2027-07-01T07:30Z",
        "2027-07-01 07:30 utc",
        "2027-07-01, 08:30 europe/london",
        "2027-07-01 03:30 -0400",
        datetime(2027, 7, 1, 9, 30),
    ],
)
def test_a_time_is_in_its_zone_or_else_in_the_machines(given):
    assert parse_moment(given) == datetime(2027, 7, 1, 7, 30, tzinfo=UTC)


def test_it_is_repeated_with_its_offset():
    assert moment_text(parse_moment("2027-01-05 17:00")) == "2027-01-05 17:00 +01:00"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("2027-07-01", "the start of that day or its end"),
        ("2027-10-31 02:30", "comes twice or never"),
        ("2027-03-14 02:30 America/New_York", "comes twice or never"),
        ("0001-01-01 00:00", "the year 1"),
        *(
            (text, "takes a date")
            for text in ("17:00", "01/02/2027 17:00", "2027-02-30 17:00", "2027-07-01 5:00 pm", "")
        ),
    ],
)
def test_a_doubtful_time_is_refused(given, words):
    with pytest.raises(BadInputError, match=words):
        parse_moment(given)
