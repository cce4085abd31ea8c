"""Periods in which a claim stands out from its neighbours, and whether few accounts or copies make it so."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from claimloop.estimation.calendar import EVERY
from claimloop.estimation.series import leading_unit

_NEIGHBOURS = 10  # on each side
_FEWEST_NEIGHBOURS = 5
_FEWEST_MATCHES = 5
_LEAST_RATIO = 1.5
_LEAST_SCORE = 3.5
_FEW_ACCOUNTS = 5

_KEYS = ["claim", "period_length", "period"]
_FOUND = pl.Schema(
    dict.fromkeys(["claim", "state", "period_length"], pl.String())
    | {"period": pl.Date(), "basis": pl.String(), "unit": pl.String(), "matches": pl.Int64()}
    | dict.fromkeys(["expected", "score"], pl.Float64())
)


def stand_out(counts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places of the peaks in `counts` out of `sizes`, with their expected counts and their scores.

    A score is the distance from the neighbours' rate on the square-root scale, where a Poisson count has
    unit variance, over the neighbours' own spread if that is larger. Adjacent high periods are one peak.
    """
    if len(counts) <= _FEWEST_NEIGHBOURS:
        return np.zeros(0, int), np.zeros(0), np.zeros(0)
    near, near_sizes = _neighbours(counts), _neighbours(sizes)
    rates = near / near_sizes
    # The median alone would be 0 for a rare claim; the pooled rate alone would rise with another peak nearby.
    ordinary = rates <= np.sort(np.nan_to_num(rates), axis=1)[:, [-3]]
    pooled = (np.sum(near, axis=1, where=ordinary) + 0.5) / np.sum(near_sizes, axis=1, where=ordinary)
    rate = np.maximum(np.nanmedian(rates, axis=1), pooled)
    spread = 1.48 * np.nanmedian(np.abs(_distance(near, rate[:, None] * near_sizes)), axis=1)
    error = np.maximum(spread, 1) * np.sqrt(1 + sizes / np.nansum(near_sizes, axis=1))
    expected = rate * sizes
    scores = _distance(counts, expected) / error
    high = np.flatnonzero(
        (scores >= _LEAST_SCORE) & (counts >= np.maximum(_FEWEST_MATCHES, _LEAST_RATIO * expected))
    )
    runs = np.split(high, np.flatnonzero(np.diff(high) > 1) + 1)
    places = np.array([run[np.argmax((counts / sizes)[run])] for run in runs if len(run)], int)
    return places, expected[places], scores[places]


def _neighbours(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values.astype(float), _NEIGHBOURS, constant_values=np.nan)
    return np.delete(sliding_window_view(padded, 2 * _NEIGHBOURS + 1), _NEIGHBOURS, axis=1)


def _distance(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return 2 * (np.sqrt(counts + 3 / 8) - np.sqrt(expected + 3 / 8))


def find_peaks(
    period_series: pl.DataFrame,
    matches: pl.LazyFrame,
    with_copies: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows,
) -> pl.DataFrame:
    """Peaks in each claim's share and in its count. `matches` are a tally's.

    They need a column `copy`, which `with_copies` may add to those of them that lie in a peak.
    """
    rows = []
    usable = period_series.filter(~pl.col("stray"), pl.col("documents").is_not_null())
    for about, own in usable.group_by("claim", "state", "period_length", maintain_order=True):
        unit = leading_unit(int(own["total_documents"].sum()), int(own["total_passages"].sum()))
        views = {
            "share": own.with_columns(size=pl.col(f"total_{unit}")).filter(pl.col("size") > 0),
            "count": own.with_columns(size=1),
        }
        for basis, view in views.items():
            counts = view[unit].to_numpy()
            for place, expected, score in zip(*stand_out(counts, view["size"].to_numpy()), strict=True):
                rows.append((*about, view["period"][int(place)], basis, unit, counts[place], expected, score))
    found = pl.DataFrame(rows, schema=_FOUND, orient="row")
    days = _days(found)
    team = matches.filter(pl.col("coder").is_null(), pl.col("passages") > 0)
    wanted = team.filter(pl.col("day").is_in(days["day"].implode()))
    inside = wanted.join(days.lazy(), on=["claim", "day"]).collect(engine="streaming")
    return _with_makers(found, with_copies(inside))


def _days(found: pl.DataFrame) -> pl.DataFrame:
    """A row for each peak and each `day` of it."""
    end = pl.col("period").dt.offset_by(pl.col("period_length").replace(EVERY))
    days = pl.date_ranges("period", end, closed="left")
    return found.select(_KEYS).unique().with_columns(day=days).explode("day")


def _with_makers(found: pl.DataFrame, inside: pl.DataFrame) -> pl.DataFrame:
    size = pl.col("len").sort(descending=True)
    sizes = inside.group_by(_KEYS).len("documents")
    accounts = (
        inside.drop_nulls("author")
        .group_by(*_KEYS, "author")
        .len()
        .join(sizes, on=_KEYS)
        .group_by(_KEYS)
        .agg(
            authors=pl.len(),
            accounts_for_half=(2 * size.cum_sum() >= pl.first("documents")).arg_true().first() + 1,
        )
    )
    copies = inside.group_by(*_KEYS, "copy").len().group_by(_KEYS).agg(copies=pl.max("len"))
    for table in (sizes, accounts, copies):
        found = found.join(table.cast({pl.UInt32: pl.Int64}), on=_KEYS, how="left", maintain_order="left")
    half, documents = pl.col("accounts_for_half"), pl.col("documents")
    return found.with_columns(
        few_accounts=((half <= _FEW_ACCOUNTS) & (documents >= 6 * half)).fill_null(False),
        copied=(pl.col("copies") >= 3) & (3 * pl.col("copies") >= documents),
    )
