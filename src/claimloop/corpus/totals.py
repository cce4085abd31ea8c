"""The table of totals that a study may divide its counts by."""

from pathlib import Path

import polars as pl

from claimloop.corpus.tables import read_table
from claimloop.errors import ClaimloopError
from claimloop.estimation.calendar import period_of
from claimloop.settings import Period


def read_totals(path: Path, per: Period) -> pl.DataFrame:
    """`day` and `total`, one row for each `per`."""
    written = pl.col("period")
    # A month or a year stands for its first day.
    day = written.str.extract(r"^(\d{4}(?:-\d\d){0,2})(?:[T ]00:00.*)?$").add("-01-01").str.head(10)
    table = read_table(path, ["period", "total"]).with_columns(
        day=day.str.to_date("%Y-%m-%d", strict=False),
        number=pl.col("total").str.extract(r"^(\d+)(?:\.0)?$").cast(pl.Int64, strict=False),
    )
    faults = {
        "has no date under 'period'. Write it as 2020-10-01, 2020-10 or 2020.": pl.col("day").is_null(),
        "has no whole number under 'total'. Write it without separators.": pl.col("number").is_null(),
        f"repeats a {per}. Keep one row for each, or correct 'per' under [totals] in study.toml.": (
            ~period_of(per).is_first_distinct()
        ),
    }
    if per == "week":
        faults["is not a Monday, on which weeks start. Supply totals by day."] = (
            pl.col("day").dt.weekday() > 1
        )
    for fault, test in faults.items():
        if (wrong := table.filter(test)).height:
            raise ClaimloopError(f"{path}: row {wrong['row'][0]} {fault}")
    return table.select("day", total="number")
