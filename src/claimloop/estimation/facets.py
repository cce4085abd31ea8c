"""The few coarse levels that some hundred answers can tell apart. No answer has a say in them.

Every frame here is a census's: a row stands for `size` documents.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

SMALLEST_GROUP = 0.03
_UNITS = ("1y", "1q", "1mo", "1w", "1d")
_SMALLEST_PERIOD = 0.1
_MOST_GROUPS = 8


@dataclass(frozen=True)
class Facet:
    kind: str
    name: str
    levels: list[str]
    level: pl.Expr  # a cell's place in `levels`; -1 for none
    spans: list[tuple[date, date]] = field(default_factory=list)


def by_period(days: pl.DataFrame, breaks: Sequence[date]) -> Facet:
    days = days.drop_nulls("day").group_by("day").agg(pl.sum("size"))
    starts = pl.Series(sorted(breaks) or _natural_breaks(days), dtype=pl.Date)
    days = days.with_columns(block=starts.search_sorted(days["day"], side="right"))
    spans = (
        days.group_by("block").agg(first=pl.min("day"), last=pl.max("day")).drop("block").sort("first").rows()
    )
    names = [str(first) if first == last else f"{first} to {last}" for first, last in spans]
    begun = pl.sum_horizontal(0, *((pl.col("day") >= first).cast(pl.Int64) for first, _ in spans))
    return Facet("period", "period", names, begun - 1, spans)


def _natural_breaks(days: pl.DataFrame) -> list[date]:
    """The starts of years, quarters, months, weeks or days nearest to the documents' quartiles."""
    best: list[date] = []
    for unit in _UNITS if days.height else ():
        counts = days.group_by(start=pl.col("day").dt.truncate(unit)).agg(pl.sum("size")).sort("start")
        before = (counts["size"].cum_sum() - counts["size"]).to_numpy() / counts["size"].sum()
        breaks, last = [], 0.0
        for quartile in (0.25, 0.5, 0.75):
            nearest = int(np.abs(before - quartile).argmin())
            if last + _SMALLEST_PERIOD <= before[nearest] <= 1 - _SMALLEST_PERIOD:
                breaks.append(counts["start"][nearest])
                last = before[nearest]
        if len(breaks) > 1:
            return breaks
        best = best or breaks
    return best


def by_group(kind: str, name: str, values: pl.LazyFrame, column: str) -> Facet:
    own = values.filter(column=column)
    total, common = own.select(pl.sum("size"), pl.col("value").filter("common").implode()).collect().row(0)
    large = (
        own.filter(pl.col("value").is_in(pl.Series(common, dtype=pl.String).implode()))
        .group_by("value")
        .agg(pl.sum("size"), pl.min("first"))
        .filter(pl.col("size") >= SMALLEST_GROUP * total)
        .sort("size", "first", descending=[True, False])
        .head(_MOST_GROUPS)
        .collect()
    )
    names = large["value"].to_list()
    places = {value: place for place, value in enumerate(names)}
    value = pl.col(column).cast(pl.String).fill_null("(none)")
    level = value.replace_strict(places, default=len(names), return_dtype=pl.Int64)
    return Facet(kind, name, names + ["(other)"] * (large["size"].sum() < total), level)


def by_length(lengths: pl.LazyFrame) -> Facet:
    counts = lengths.group_by("length").agg(pl.sum("size")).sort("length").collect()
    so_far = counts["size"].cum_sum().to_numpy().astype(np.int64)
    ranks = np.floor((so_far[-1] - 1) * np.array([1 / 3, 2 / 3, 1]))
    thirds = counts["length"].gather(np.searchsorted(so_far, ranks, side="right")).unique().sort()
    names = [f"up to {most} characters" for most in thirds]
    return Facet("length", "length", names, pl.sum_horizontal(pl.col("length") > most for most in thirds))
