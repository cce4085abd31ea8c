"""The periods of a series, and how fully the corpus covers each."""

from datetime import date

import numpy as np
import polars as pl

from claimloop.settings import Period

_EVERY = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_MOST_PERIODS: dict[Period, int] = {"day": 120, "week": 110, "month": 150}
_MOST_EMPTY_PERIODS = 400


def period_of(period: Period) -> pl.Expr:
    return pl.col("day").dt.truncate(_EVERY[period]).alias("period")


def day_index(rows: pl.LazyFrame) -> pl.DataFrame:
    """For each day: its rows, its first and last time, the longest silence that ends in it, and whether it strays."""
    days = (
        rows.select("day", "time")
        .sort("time")
        .with_columns(silence=pl.col("time").diff())
        .group_by("day")
        .agg(pl.max("silence"), rows=pl.len().cast(pl.Int64), first=pl.min("time"), last=pl.max("time"))
        .sort("day", nulls_last=True)
        .collect()
    )
    return days.with_columns(
        stray=pl.col("day").is_in(pl.Series(_strays(days.drop_nulls("day")), dtype=pl.Date).implode())
    )


def _strays(days: pl.DataFrame) -> list[date]:
    """Days far from all the rest that hold next to nothing, such as one row dated 1970."""
    if days.height < 2:
        return []
    gaps = np.diff(days["day"].to_physical().to_numpy())
    usual = np.quantile([1, *gaps], 0.5, method="lower")
    cluster = pl.Series(np.cumsum([0, *(gaps > max(366, 10 * usual))]))
    size = pl.col("rows").sum().over("cluster")
    few = (size <= pl.max_horizontal(1, 0.01 * pl.sum("rows"))) & (3 * size <= size.max())
    return days.with_columns(cluster=cluster).filter(few)["day"].to_list()


def choose_period(days: pl.DataFrame) -> Period:
    """The finest period that gives a readable series, and is not mostly empty."""
    core = days.drop_nulls("day").filter(~pl.col("stray"))
    for period, most in _MOST_PERIODS.items():
        starts = core.select(period_of(period).unique())["period"]
        if len(_between(starts, period)) <= min(most, max(2 * len(starts), 31 if period == "day" else 0)):
            return period
    return "year"


def calendar(days: pl.DataFrame, period: Period, timezone: str) -> pl.DataFrame:
    """A row for each period, from `day_index` with a column `counted`: whether the day has been matched.

    `coverage` is "complete", "partial", "not run" or "no data".
    """
    days = days.drop_nulls("day").with_columns(period_of(period))
    core = days.filter(~pl.col("stray"))
    periods = days.group_by("period").agg(
        pl.min("first"),
        pl.max("last"),
        pl.max("silence"),
        pl.all("stray"),
        days=pl.len(),
        counted=pl.sum("counted"),
        documents_read=pl.col("rows").filter("counted").sum(),
    )
    starts = core["period"].unique().sort()
    filled = [starts, periods["period"]]
    for n in range(len(starts) - 1):
        if len(between := _between(starts[n : n + 2], period)) <= _MOST_EMPTY_PERIODS:
            filled.append(between)
    every = (
        pl.concat(filled)
        .unique()
        .sort()
        .to_frame("period")
        .join(periods, on="period", how="left", maintain_order="left")
    )
    end = pl.col("period").dt.offset_by(_EVERY[period])

    # The corpus starts or ends mid-period if the silence at that edge is longer than its usual longest one.
    usual = (
        periods.filter(~pl.col("stray"))["silence"].drop_nulls().to_physical().quantile(0.75, "lower") or 0
    )
    opens, closes = (pl.col("period").is_in(edge.implode()) for edge in (starts.head(1), starts.tail(1)))
    cut_short = opens & (_local("first", timezone) - _micros(pl.col("period")) > usual)
    cut_short |= closes & (_micros(end) - _local("last", timezone) > usual)
    if _has_data_daily(core):
        cut_short |= pl.col("days") < (end - pl.col("period")).dt.total_days()
    coverage = (
        pl.when(pl.col("days").is_null())
        .then(pl.lit("no data"))
        .when(pl.col("counted") == 0)
        .then(pl.lit("not run"))
        .when(cut_short | pl.col("stray") | (pl.col("counted") < pl.col("days")))
        .then(pl.lit("partial"))
        .otherwise(pl.lit("complete"))
    )
    return every.select(
        "period", pl.col("stray").fill_null(False), pl.col("documents_read").fill_null(0), coverage=coverage
    )


def _has_data_daily(days: pl.DataFrame) -> bool:
    """Only then does a day without rows show a hole. A paper that rests on Sundays has none."""
    return bool(
        days.height >= 0.9 * len(_between(days["day"], "day"))
        and np.median(days["rows"] if days.height else 0) >= 3
    )


def _between(starts: pl.Series, period: Period) -> pl.Series:
    if starts.is_empty():
        return starts
    ordered = starts.sort()
    return pl.date_range(ordered[0], ordered[-1], _EVERY[period], eager=True).alias("period")


def _local(column: str, timezone: str) -> pl.Expr:
    return _micros(pl.col(column).dt.convert_time_zone(timezone).dt.replace_time_zone(None))


def _micros(moment: pl.Expr) -> pl.Expr:
    return moment.cast(pl.Datetime("us")).to_physical()
