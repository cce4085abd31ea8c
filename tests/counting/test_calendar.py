from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimloop import ClaimloopError
from claimloop.corpus.totals import read_totals
from claimloop.estimation.calendar import calendar, choose_period, day_spans, with_strays
from claimloop.estimation.denominators import supplied_totals

PERIODS = st.sampled_from(["day", "week", "month", "year"])
ZONES = st.sampled_from(
    ["UTC", "America/New_York", "Asia/Kolkata", "Pacific/Kiritimati", "America/Sao_Paulo"]
)
DAYS = st.dates(date(2015, 1, 1), date(2022, 1, 1))


def start_of(day, period):
    starts = {
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }
    return starts.get(period, day)


def run_of(first, days):
    return [first + timedelta(n) for n in range(days)]


def posted(days, hours=range(1, 24, 3), zone="UTC"):
    return [
        datetime(d.year, d.month, d.day, hour, tzinfo=ZoneInfo(zone)).astimezone(UTC)
        for d in days
        for hour in hours
    ]


def index(times, zone="UTC", counted=True):
    rows = pl.LazyFrame({"time": times}, schema={"time": pl.Datetime("us", "UTC")})
    return with_strays(
        day_spans(rows.with_columns(day=pl.col("time").dt.convert_time_zone(zone).dt.date()))
    ).with_columns(counted=counted)


def coverage(times, period, zone="UTC", counted=True):
    return dict(calendar(index(times, zone, counted), period, zone).select("period", "coverage").rows())


@given(
    st.lists(
        st.none() | st.datetimes(datetime(1960, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)),
        min_size=1,
    ),
    PERIODS,
    ZONES,
)
def test_every_dated_row_is_in_its_local_period_and_empty_periods_are_bounded(times, period, zone):
    found = calendar(index(times, zone), period, zone)
    expected = pl.Series(
        [start_of(time.astimezone(ZoneInfo(zone)).date(), period) for time in times if time], dtype=pl.Date
    )
    with_data = found.filter(pl.col("coverage") != "no data")
    assert dict(with_data.select("period", "documents_read").rows()) == dict(expected.value_counts().rows())
    assert found["period"].to_list() == sorted(set(found["period"]))
    assert found.height <= 401 * len(expected)


@given(DAYS, st.integers(20, 500), st.integers(0, 200), st.integers(8, 60), PERIODS, ZONES, st.booleans())
def test_a_period_of_a_daily_corpus_is_complete_just_when_it_has_every_day(
    first, length, hole, after, period, zone, timed
):
    days = run_of(first, length) + run_of(first + timedelta(length + hole), after)
    found = coverage(posted(days, range(1, 24, 3) if timed else [1] * 4, zone), period, zone)
    absent = set(run_of(first - timedelta(400), length + 1100)) - set(days)
    lacking, filled = ({start_of(day, period) for day in those} for those in (absent, days))
    assert filled <= found.keys()
    assert found == {
        start: "no data" if start not in filled else "partial" if start in lacking else "complete"
        for start in found
    }


@given(DAYS, ZONES)
def test_a_day_on_which_collection_starts_stops_or_fails_is_partial(first, zone):
    days = run_of(first, 12)
    whole = posted([*days[1:5], *days[7:11]], zone=zone)
    cut = posted(days[:1], [16, 19, 22], zone) + posted([days[5], days[11]], [1, 4, 7], zone)
    found = coverage(whole + cut, "day", zone)
    assert {day: found[day] for day in days if found[day] != "complete"} == {
        **dict.fromkeys([days[0], days[5], days[11]], "partial"),
        days[6]: "no data",
    }


@given(
    DAYS,
    st.integers(1, 60),
    st.sets(st.sampled_from([date(1970, 1, 1), date(2099, 5, 5)]), min_size=1),
    PERIODS,
)
def test_stray_dates_change_nothing_for_the_rest(first, length, strays, period):
    times = posted(run_of(first, length))[3:]
    days = index(times + posted(strays, [0]))
    assert set(days.filter("stray")["day"]) == strays
    assert choose_period(days) == choose_period(index(times))
    found = calendar(days, period, "UTC")
    assert found.filter(~pl.col("stray")).equals(calendar(index(times), period, "UTC"))
    assert found.filter("stray")["coverage"].to_list() == ["partial"] * len(strays)


def test_many_times_of_zero_are_strays_too():
    days = index(posted(run_of(date(2020, 10, 1), 31)) + posted([date(1970, 1, 1)], [0] * 30))
    assert days.filter("stray")["day"].to_list() == [date(1970, 1, 1)]
    assert choose_period(days) == "day"


@given(st.integers(1900, 2020), st.integers(2, 12), st.integers(1, 4))
def test_bare_years_are_whole_years_and_no_strays(first, count, step):
    days = index(posted([date(first + step * n, 1, 1) for n in range(count)], [0, 0]))
    assert not days["stray"].any()
    assert choose_period(days) == "year"
    assert calendar(days, "year", "UTC")["coverage"].to_list().count("complete") == count


def test_a_paper_that_rests_on_sundays_has_whole_weeks():
    days = [day for day in run_of(date(2021, 3, 1), 70) if day.weekday() < 6]
    assert set(coverage(posted(days, [6] * 5), "week").values()) == {"complete"}


def test_a_range_leaves_periods_partial_or_not_run():
    found = coverage(posted(run_of(date(2021, 3, 1), 21)), "week", counted=pl.col("day") > date(2021, 3, 9))
    assert list(found.values()) == ["not run", "partial", "complete"]


@given(DAYS, st.integers(15, 90), st.integers(0, 14), PERIODS)
def test_a_supplied_total_covers_the_days_counted_or_is_null(first, length, missing, period):
    days = run_of(first, length)
    periods = calendar(index(posted(days)), period, "UTC")
    totals = pl.DataFrame({"day": run_of(first - timedelta(400), 900), "total": 10}).filter(
        pl.col("day") != days[missing]
    )
    starts = [start_of(day, period) for day in days]
    assert supplied_totals(periods, period, totals, "day", pl.Series(days)).to_list() == [
        None if start == starts[missing] else 10 * starts.count(start) for start in periods["period"]
    ]


def test_monthly_totals_serve_whole_months_only(tmp_path):
    (tmp_path / "totals.csv").write_text("period,total\n2021-03,5000\n2021-04-01,6000\n")
    totals, days = read_totals(tmp_path / "totals.csv", "month"), run_of(date(2021, 3, 1), 42)
    for period, expected in {"month": [5000, None], "week": [None] * 6}.items():
        periods = calendar(index(posted(days)), period, "UTC")
        assert supplied_totals(periods, period, totals, "month", pl.Series(days)).to_list() == expected


@pytest.mark.parametrize(
    ("row", "per", "message"),
    [
        ("03/04/2021,5", "day", "row 3 has no date"),
        ("2021-03-02,1.5", "day", "no whole number"),
        ("2021-03-02,5", "month", "repeats a month"),
        ("2021-03-09,5", "week", "not a Monday"),
    ],
)
def test_a_faulty_table_of_totals_names_its_row(tmp_path, row, per, message):
    (tmp_path / "totals.csv").write_text(f"period,total\n2021-03-01,5\n{row}\n")
    with pytest.raises(ClaimloopError, match=message):
        read_totals(tmp_path / "totals.csv", per)
