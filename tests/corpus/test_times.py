from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimloop.corpus import records
from claimloop.corpus.times import read_times
from claimloop.errors import ClaimloopError


def table(save, *times):
    return save("a.tsv", "text\ttime\n", *(f"a\t{time}\n" for time in times))


def test_each_spelling_gives_its_instant():
    instants = {
        "2020-10-01T14:03:00-04:00": "2020-10-01 18:03",
        "2020-10-01T14:03:00.000Z": "2020-10-01 14:03",
        "2020-10-01 14:03": "2020-10-01 12:03",
        "1601560980": "2020-10-01 14:03",
        "1601560980000": "2020-10-01 14:03",
        "Wed Oct 10 20:19:24 +0000 2018": "2018-10-10 20:19:24",
        "Thu, 01 Oct 2020 14:03:00 GMT": "2020-10-01 14:03",
        "2020-10-01 14:03:00 EDT": "2020-10-01 18:03",
        "October 1st, 2020 at 2:03 PM": "2020-10-01 12:03",
        "1 Oct 2020": "2020-09-30 22:00",
        "1. Oktober 2020": "2020-09-30 22:00",
        "44105.5": "2020-10-01 10:00",
        "20201001": "2020-09-30 22:00",
        "2020": "2019-12-31 23:00",
        "2020-03-29 02:30": "2020-03-29 01:30",
        "2020-10-25 02:30": "2020-10-25 00:30",
    }
    found = read_times(pl.Series(list(instants)), "Europe/Berlin", None)
    assert dict(zip(instants, found, strict=True)) == {
        cell: datetime.fromisoformat(instant).replace(tzinfo=UTC) for cell, instant in instants.items()
    }


def test_what_is_no_time_is_never_guessed():
    cells = pl.Series(["yesterday", "2020-02-30", "14:03", "2020-10-01 25:00", "2020-10-01 14:03 XYZ", "12"])
    assert read_times(cells, "UTC", None).count() == 0


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=20),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%a %b %d %X +0000 %Y"]
    ),
)
def test_any_instant_survives_being_written(instants, spelling):
    found = read_times(pl.Series([f"{instant:{spelling}}" for instant in instants]), "UTC", "day-first")
    assert found.to_list() == [instant.replace(microsecond=0, tzinfo=UTC) for instant in instants]


@pytest.mark.parametrize(("last", "month"), [("13/02/2020", 2), ("02/13/2020", 1)])
def test_the_last_row_settles_day_and_month_for_all(save, read, monkeypatch, last, month):
    monkeypatch.setattr(records, "BATCH_ROWS", 2)
    rows = read(table(save, "01/01/2020", "01/01/2020", *["01/02/2020"] * 3, last), time="time")
    assert rows["time"].dt.month().to_list() == [1, 1, month, month, month, 2]


@pytest.mark.parametrize(
    ("times", "order"),
    [(["01/02/2020"], None), (["13/02/2020", "02/13/2020"], None), (["13/02/2020"], "month-first")],
)
def test_an_unsettled_order_names_the_setting(save, read, times, order):
    with pytest.raises(ClaimloopError, match=r"column 'time'.*set date_order"):
        read(table(save, *times), time="time", date_order=order)


def test_the_setting_settles_the_order(save, read):
    assert read(table(save, "01/02/2020"), time="time", date_order="day-first")["time"][0].month == 2


def test_an_unreadable_time_excludes_its_row_and_a_blank_does_not(save, read):
    rows = read(table(save, "2020-10-01", "soon", "", "NA"), time="time")
    assert rows["reason"].to_list() == [None, "unreadable time", None, None]


def test_a_column_without_times_is_refused(save, read):
    with pytest.raises(ClaimloopError, match="values such as 'red'"):
        read(table(save, "red", "blue"), time="time")
