"""An audit's frames and documents, with all that are alike to its estimates counted as one row."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from claimloop.estimation.breakdowns import split_column
from claimloop.estimation.facets import SMALLEST_GROUP


@dataclass(frozen=True)
class Census:
    """The censuses of a corpus's parts can be put end to end. A row stands for `size` documents."""

    # claim, match, stratum, framed, day and each `split_column`. A drawn document has a row of its own, and
    # in it also doc_id, drawn, language and length.
    cells: pl.LazyFrame
    # `column` (language or a `split_column`), `value`, its `first` document, and whether it is `common`
    # enough in its part that it might be a level of its own.
    values: pl.LazyFrame
    lengths: pl.LazyFrame

    @classmethod
    def of(cls, frame: pl.DataFrame, documents: pl.DataFrame, groups: pl.DataFrame, order: pl.Expr) -> Self:
        """Of three of `audit_tables`' inputs. `order` ranks the documents, to break ties between groups."""
        splits = [column.cast(pl.String).alias(split_column(n)) for n, column in enumerate(groups)]
        names = [column.name for column in splits]
        described = documents.with_columns(*splits, first=order).lazy()
        own = pl.when(pl.col("drawn").is_not_null()).then(pl.col("doc_id", "language", "length"))
        cells = (
            frame.lazy()
            .join(described, on="doc_id", maintain_order="left")
            .group_by("claim", "match", "stratum", "framed", "day", *names, "drawn", own, maintain_order=True)
        )
        values = (
            described.group_by(value=pl.col(column).cast(pl.String).fill_null("(none)"), maintain_order=True)
            .agg(pl.min("first"), size=pl.len())
            .with_columns(column=pl.lit(column), common=pl.col("size") >= SMALLEST_GROUP / 2 * pl.sum("size"))
            for column in ("language", *names)
        )
        lengths = described.group_by("length", maintain_order=True).len("size")
        return cls(cells.len("size"), pl.concat(values), lengths)
