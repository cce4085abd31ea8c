"""The few coarse levels that some hundred answers can tell apart. No answer has a say in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from claimloop.calibration.pool import Indices

_UNITS = ("1y", "1q", "1mo", "1w", "1d")
_SMALLEST_PERIOD = 0.1
_SMALLEST_GROUP = 0.03
_MOST_GROUPS = 8


@dataclass(frozen=True)
class Facet:
    kind: str
    name: str
    levels: list[str]
    level: Indices  # each document's place in `levels`; -1 for none
    spans: list[tuple[date, date]] = field(default_factory=list)


def facets(documents: pl.DataFrame, groups: pl.DataFrame, breaks: Sequence[date]) -> list[Facet]:
    """Those that divide the documents at all."""
    found = [_periods(documents["day"], breaks), *(_groups("group", column) for column in groups)]
    if "language" not in groups.columns:
        found.append(_groups("language", documents["language"]))
    return [facet for facet in (*found, _lengths(documents["length"])) if len(facet.levels) > 1]


def _periods(day: pl.Series, breaks: Sequence[date]) -> Facet:
    starts = pl.Series(sorted(breaks) or _natural_breaks(day.drop_nulls()), dtype=pl.Date)
    block = np.searchsorted(starts.to_physical(), day.to_physical().fill_null(0), side="right")
    days = pl.DataFrame({"day": day, "block": block}).select(
        "day", level=pl.when(pl.col("day").is_not_null()).then("block").rank("dense").cast(pl.Int64) - 1
    )
    ends = days.drop_nulls().group_by("level").agg(first=pl.min("day"), last=pl.max("day")).sort("level")
    spans = ends.select("first", "last").rows()
    names = [str(first) if first == last else f"{first} to {last}" for first, last in spans]
    return Facet("period", "period", names, days["level"].fill_null(-1).to_numpy(), spans)


def _natural_breaks(day: pl.Series) -> list[date]:
    """The starts of years, quarters, months, weeks or days nearest to the documents' quartiles."""
    best: list[date] = []
    for unit in _UNITS if len(day) else ():
        counts = day.dt.truncate(unit).alias("start").value_counts().sort("start")
        before = (counts["count"].cum_sum() - counts["count"]).to_numpy() / len(day)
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


def _groups(kind: str, column: pl.Series) -> Facet:
    values = column.cast(pl.String).fill_null("(none)").alias("value")
    counts = values.to_frame().group_by("value", maintain_order=True).len()
    large = counts.filter(pl.col("len") >= _SMALLEST_GROUP * len(values))
    names = large.sort("len", descending=True, maintain_order=True)["value"].head(_MOST_GROUPS).to_list()
    places = {name: place for place, name in enumerate(names)}
    level = values.replace_strict(places, default=len(names), return_dtype=pl.Int64).to_numpy()
    return Facet(kind, column.name, names + ["(other)"] * (counts.height > len(names)), level)


def _lengths(length: pl.Series) -> Facet:
    thirds = np.unique(np.quantile(length.to_numpy(), [1 / 3, 2 / 3, 1], method="lower"))
    names = [f"up to {most} characters" for most in thirds]
    return Facet("length", "length", names, np.searchsorted(thirds, length.to_numpy()))
