"""The periods of a series, and how fully the corpus covers each."""

from datetime import date

import numpy as np
import polars as pl

from claimloop.settings import Period

EVERY: dict[Period, str] = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_MOST_PERIODS: dict[Period, int] = {"day": 120, "week": 110, "month": 150}
_MOST_EMPTY_PERIODS = 400
_UNEVENNESS = 1.15  # months, leap years and days of clock change differ in length
# What a zero or a blank becomes in Unix time, in any zone, and in spreadsheets.
_ZERO_DAYS = [date(1969, 12, 31), date(1970, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1)]


def period_of(period: Period) -> pl.Expr:
    return pl.col("day").dt.truncate(EVERY[period]).alias("period")


def day_spans(rows: pl.LazyFrame) -> pl.DataFrame:
    """For each day: its rows, its first and last time, and its longest silence."""
    return (
        rows.select("day", "time")
        .sort("time")
        .with_columns(silence=pl.when(pl.col("day") == pl.col("day").shift()).then(pl.col("time").diff()))
        .group_by("day")
        .agg(pl.max("silence"), rows=pl.len().cast(pl.Int64), first=pl.min("time"), last=pl.max("time"))
        .sort("day", nulls_last=True)
        .collect()
    )


def with_strays(days: pl.DataFrame) -> pl.DataFrame:
    """All `day_spans`, with whether each day strays."""
    strays = pl.Series(_strays(days.drop_nulls("day")), dtype=pl.Date)
    return days.with_columns(stray=pl.col("day").is_in(strays.implode()).fill_null(False))


def _strays(days: pl.DataFrame) -> list[date]:
    """Days far from all the rest that hold next to nothing, such as one row dated 1970."""
    if days.height < 2:
        return []
    gaps = np.diff(days["day"].to_physical().to_numpy())
    # The two longest gaps may themselves lead to strays, one at each end.
    usual = np.quantile([1, *np.sort(gaps)[:-2]], 0.5, method="higher")
    cluster = pl.Series(np.cumsum([0, *(gaps > max(366, 10 * usual))]))
    size = pl.col("rows").sum().over("cluster")
    few = size <= pl.max_horizontal(1, 0.01 * pl.sum("rows"))
    zero = pl.col("day").is_in(_ZERO_DAYS).all().over("cluster")
    return days.with_columns(cluster=cluster).filter(few | zero, 3 * size <= size.max())["day"].to_list()


def choose_period(days: pl.DataFrame) -> Period:
    """The finest period that gives a readable series, and is not mostly empty."""
    core = days.drop_nulls("day").filter(~pl.col("stray"))
    for period, most in _MOST_PERIODS.items():
        starts = core.select(period_of(period).unique())["period"]
        if len(_between(starts, period)) <= min(most, max(2 * len(starts), 31 if period == "day" else 0)):
            return period
    return "year"


def calendar(days: pl.DataFrame, period: Period, timezone: str) -> pl.DataFrame:
    """A row for each period, from `with_strays` with a column `counted`: whether the day has been matched.

    `coverage` is "complete", "partial", "not run" or "no data".
    """
    days = days.drop_nulls("day").with_columns(
        period_of(period),
        pl.col("first", "last").dt.convert_time_zone(timezone).dt.replace_time_zone(None),
    )
    core = days.filter(~pl.col("stray"))
    periods = days.group_by("period").agg(
        pl.min("first"),
        pl.max("last"),
        pl.all("stray"),
        days=pl.len(),
        counted=pl.sum("counted"),
        documents_read=pl.col("rows").filter("counted").sum(),
    )
    every = (
        pl.concat([_with_gaps(core["period"].unique().sort(), period), periods["period"]])
        .unique()
        .sort()
        .to_frame("period")
        .join(periods, on="period", how="left", maintain_order="left")
    )
    coverage = (
        pl.when(pl.col("days").is_null())
        .then(pl.lit("no data"))
        .when(pl.col("counted") == 0)
        .then(pl.lit("not run"))
        .when(_cut_short(core, period) | pl.col("stray") | (pl.col("counted") < pl.col("days")))
        .then(pl.lit("partial"))
        .otherwise(pl.lit("complete"))
    )
    return every.select(
        "period", pl.col("stray").fill_null(False), pl.col("documents_read").fill_null(0), coverage=coverage
    )


def _with_gaps(starts: pl.Series, period: Period) -> pl.Series:
    """The periods with data, and the empty ones between them unless those would be hundreds in a row."""
    between = (
        _between(starts, period).to_frame().with_columns(filled=pl.col("period").is_in(starts.implode()))
    )
    short = pl.len().over(pl.col("filled").rle_id()) <= _MOST_EMPTY_PERIODS
    return between.filter(pl.col("filled") | short)["period"]


def _cut_short(core: pl.DataFrame, period: Period) -> pl.Expr:
    """Whether the data start or stop within a period, at the corpus's edges or beside an empty period.

    They do if the silence at that edge is longer than the corpus's usual longest one.
    """
    overnight = pl.col("first") - pl.col("last").shift()
    longest = core.with_columns(silence=pl.max_horizontal("silence", overnight)).group_by("period")
    silences = longest.agg(pl.max("silence"))["silence"].drop_nulls().dt.total_seconds()
    usual = _UNEVENNESS * (silences.filter(silences > 0).quantile(0.75, "lower") or 0)
    start, filled = pl.col("period"), core["period"].implode()
    before, end = start.dt.offset_by(f"-{EVERY[period]}"), start.dt.offset_by(EVERY[period])
    late = (pl.col("first") - start.cast(pl.Datetime)).dt.total_seconds() > usual
    early = (end.cast(pl.Datetime) - pl.col("last")).dt.total_seconds() > usual
    cut_short = (late & ~before.is_in(filled)) | (early & ~end.is_in(filled))
    if _has_data_daily(core):
        cut_short |= pl.col("days") < (end - start).dt.total_days()
    return cut_short


def _has_data_daily(days: pl.DataFrame) -> bool:
    """Only then does a day without rows show a hole. A paper that rests on Sundays has none."""
    steps = np.diff(days["day"].to_physical().to_numpy())
    holes = int((steps > 1).sum())
    return len(steps) > 2 * holes and holes <= max(1, 0.1 * len(steps)) and bool(np.median(days["rows"]) >= 3)


def _between(starts: pl.Series, period: Period) -> pl.Series:
    if starts.is_empty():
        return starts
    ordered = starts.sort()
    return pl.date_range(ordered[0], ordered[-1], EVERY[period], eager=True).alias("period")
