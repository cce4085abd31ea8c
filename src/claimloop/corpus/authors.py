"""Attributes of authors, to group documents by."""

from pathlib import Path

import polars as pl

from claimloop.corpus.ids import read_ids
from claimloop.corpus.names import free_names
from claimloop.corpus.tables import read_cells
from claimloop.errors import ClaimloopError


def read_authors(path: Path, key: str) -> pl.DataFrame:
    """One row for each author: `author`, then the file's other columns."""
    rows, cells = read_cells(path, [key], others=True)
    names = free_names([name for name in cells.columns if name != key], ["author"], "author_")
    listed = cells.with_columns(read_ids(cells[key], path)).rename({key: "author", **names})
    listed = listed.select("author", pl.exclude("author"))
    authors = listed.drop_nulls("author").unique(maintain_order=True)
    if len(repeated := authors.filter(pl.col("author").is_duplicated())["author"]):
        places = ", ".join(map(str, rows.filter(listed["author"] == repeated[0])[:10]))
        raise ClaimloopError(
            f"{path} says different things about {key} '{repeated[0]}', in rows {places} "
            f"(authors affected: {repeated.n_unique():,}). Keep one row for each author."
        )
    return authors


def join_authors(documents: pl.DataFrame, authors: pl.DataFrame) -> pl.DataFrame:
    """The documents with their authors' attributes, which are null for an author who is not listed."""
    names = free_names(authors.drop("author").columns, documents.columns, "author_")
    return documents.join(
        authors.rename(names), on="author", how="left", validate="m:1", maintain_order="left"
    )
