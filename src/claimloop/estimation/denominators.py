"""Totals that the researcher supplies, such as all posts on a platform, fitted to a series' periods."""

import polars as pl

from claimloop.estimation.calendar import EVERY, period_of
from claimloop.settings import Period

_ADDS_UP_TO: dict[Period, set[Period]] = {
    "day": {"day", "week", "month", "year"},
    "week": {"week"},
    "month": {"month", "year"},
    "year": {"year"},
}


def supplied_totals(
    periods: pl.DataFrame, period: Period, totals: pl.DataFrame, per: Period, counted_days: pl.Series
) -> pl.Series:
    """For each row of a calendar, the sum of `totals` (day, total), each of which covers one `per`.

    It is null unless the totals cover the same time as the count: all of a complete period, and of a partial
    one just the parts that were counted.
    """
    if period not in _ADDS_UP_TO[per]:
        return pl.repeat(None, periods.height, dtype=pl.Int64, eager=True).alias("supplied_total")
    start = pl.col("period")
    counted = pl.col("day").is_in(counted_days.dt.truncate(EVERY[per]).implode())
    parts = (
        periods.select(
            "period",
            "coverage",
            day=pl.date_ranges(start, start.dt.offset_by(EVERY[period]), EVERY[per], closed="left"),
        )
        .explode("day")
        .filter((pl.col("coverage") == "complete") | (counted & (per != period)))
        .join(totals.select(period_of(per).alias("day"), "total"), on="day", how="left")
    )
    sums = parts.group_by("period").agg(
        supplied_total=pl.when(~pl.col("total").has_nulls()).then(pl.sum("total"))
    )
    return periods.select("period").join(sums, on="period", how="left", maintain_order="left")[
        "supplied_total"
    ]
