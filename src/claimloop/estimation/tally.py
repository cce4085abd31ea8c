"""Documents, passages and distinct authors, counted in any periods and groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from claimloop.estimation.calendar import period_of
from claimloop.estimation.series import COUNTS, CUTS, TOTALS, UNITS
from claimloop.settings import Period

# Each a frame with a row for every point to count. None is all time, undated documents included.
Views = Mapping[Period | None, pl.DataFrame]

_UNDATED = -(2**31)


@dataclass(frozen=True)
class Tally:
    """Rows that can be counted without a join. The tallies of a corpus's parts are the parts of its tally."""

    documents: pl.LazyFrame  # day, author, passages, and columns to split by
    matches: pl.LazyFrame  # the same for each claim, coder and document, with `passages` at each cut

    @classmethod
    def of(cls, grades: pl.LazyFrame, documents: pl.LazyFrame, on: Sequence[str] = ("doc_id",)) -> Self:
        passing = {f"passages{cut}": (pl.col("grade") >= least).sum() for cut, least in CUTS.items()}
        matches = (
            grades.group_by("claim", "coder", *on, maintain_order=True)
            .agg(**passing)
            .join(documents.drop("passages"), on=on, maintain_order="left")
        )
        return cls(documents.drop("doc_id"), matches.drop("doc_id"))

    @classmethod
    def by_type(cls, grades: pl.LazyFrame, documents: pl.LazyFrame, types: pl.LazyFrame) -> Self:
        """A document counts under each `sentence_type` that one of its passages has."""
        types, on = types.select("doc_id", "position", "sentence_type"), ["doc_id", "sentence_type"]
        parts = (
            types.group_by(on, maintain_order=True)
            .len("passages")
            .join(documents.select("doc_id", "day", "author"), on="doc_id", maintain_order="left")
        )
        team = grades.filter(pl.col("coder").is_null())
        return cls.of(team.join(types, on=["doc_id", "position"], maintain_order="left"), parts, on)


class Counter:
    """A tally in memory, as integers. `values` has all the values of each column to split by."""

    def __init__(self, tally: Tally, values: Mapping[str, pl.Series], has_authors: bool) -> None:
        self._values, self._has_authors = values, has_authors
        codes = [
            pl.col("day").to_physical().fill_null(_UNDATED),
            # Numbering 64-bit hashes takes a quarter of the time that the names would.
            pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash()),
            pl.col("^passages.*$").cast(pl.Int32),
            *(pl.col(column).cast(pl.Enum(own)).to_physical() for column, own in values.items()),
        ]
        documents = tally.documents.select(codes).collect(engine="streaming")
        matches = tally.matches.select(pl.col("claim", "coder").cast(pl.Categorical), *codes)
        days = documents["day"].unique().sort()
        self._days = days.replace(_UNDATED, None).cast(pl.Date).to_frame()

        def numbered(rows: pl.DataFrame) -> pl.DataFrame:
            author = pl.Series(rows["author"].to_arrow().dictionary_encode().indices).fill_null(-1)
            day = np.searchsorted(days, rows["day"]).astype(np.int32)
            return rows.with_columns(author=author, day=day).rechunk()

        self._documents = numbered(documents)
        self._matches = numbered(matches.collect(engine="streaming")).partition_by(
            "claim", "coder", as_dict=True, include_key=False
        )

    def count(
        self, claims: pl.DataFrame, views: Views, column: str | None = None
    ) -> dict[Period | None, pl.DataFrame]:
        """In each view, a row for each of `claims` (claim, coder, state, banded) and each point.

        A point is a `period`, unless the view is of all time, and a `value` of `column`, if there is one.
        """
        cells = self._days
        if column:
            cells = (
                self._values[column].to_frame("value").join(cells, how="cross", maintain_order="left_right")
            )
        places = [_places(cells, points, length) for length, points in views.items()]
        found = [
            {name: np.zeros((claims.height, points.height), np.int64) for name in (*COUNTS, *TOTALS)}
            for points in views.values()
        ]

        def fill(rows: pl.DataFrame, passages: str, name: str, of: int | slice) -> None:
            cell = rows["day"].to_numpy().astype(np.int64)
            if column:
                cell += self._days.height * rows[column].to_numpy().astype(np.int64)
            counts = _count(cell, rows["author"].to_numpy(), rows[passages].to_numpy(), places)
            for figures, own in zip(found, counts, strict=True):
                for unit, count in zip(UNITS, own, strict=True):
                    figures[name.format(unit)][of] = count

        fill(self._documents, "passages", "total_{}", slice(None))
        for number, rule in enumerate(claims.select("claim", "coder").iter_rows()):
            for cut in CUTS if rule in self._matches else ():
                passing = self._matches[rule].filter(pl.col(f"passages{cut}") > 0)
                fill(passing, f"passages{cut}", "{}" + cut, number)
        return {
            length: self._table(claims, points, figures)
            for (length, points), figures in zip(views.items(), found, strict=True)
        }

    def _table(
        self, claims: pl.DataFrame, points: pl.DataFrame, figures: Mapping[str, np.ndarray]
    ) -> pl.DataFrame:
        """A count without a calibration has no band, since nothing is known of its threshold."""
        table = (
            claims.join(points, how="cross", maintain_order="left_right")
            .hstack([pl.Series(name, counts.ravel()) for name, counts in figures.items()])
            .with_columns(pl.when(pl.col("banded")).then(pl.col("^.*_band_.*$")))
            .with_columns(pl.when(self._has_authors).then(pl.col("^(total_)?authors.*$")))
        )
        return table.drop("banded")


def _places(cells: pl.DataFrame, points: pl.DataFrame, length: Period | None) -> tuple[np.ndarray, int]:
    """The point that each cell belongs to, and the number of points, which also stands for none."""
    keyed = (cells.with_columns(period_of(length)) if length else cells).drop("day")
    if not keyed.columns:
        return np.zeros(cells.height, np.int32), points.height
    numbered = points.select(keyed.columns).with_row_index("point")
    point = keyed.join(numbered, on=keyed.columns, how="left", maintain_order="left")["point"]
    return point.fill_null(points.height).cast(pl.Int32).to_numpy(), points.height


def _count(
    cell: np.ndarray, author: np.ndarray, passages: np.ndarray, places: Sequence[tuple[np.ndarray, int]]
) -> Iterator[list[np.ndarray]]:
    """For each of `places`: every point's documents, passages and known authors.

    A cell is a day of a group, and a point's cells are consecutive. So once the rows are sorted by author and
    cell, an author counts wherever the author or the point changes. That one sort serves every view.
    """
    cells = len(places[0][0])
    sums = np.bincount(cell, minlength=cells), np.bincount(cell, passages, cells)
    keys = author.astype(np.int64) << 32
    keys |= cell
    keys.sort()
    keys = keys[keys.searchsorted(0) :]
    next_author = np.ones(len(keys), bool)
    next_author[1:] = keys[1:] ^ keys[:-1] >= 2**32
    keys &= 2**32 - 1
    for point_of, points in places:
        point, first = point_of.take(keys), next_author.copy()
        first[1:] |= point[1:] != point[:-1]
        added = [np.bincount(point_of, own, points)[:points] for own in sums]
        yield [*added, np.bincount(point.compress(first), minlength=points)[:points]]
