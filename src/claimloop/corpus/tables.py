"""Side tables, such as labels and authors, in any format that a corpus may have."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from claimloop.corpus.formats import read_records
from claimloop.corpus.ids import read_ids
from claimloop.errors import ClaimloopError


def read_cells(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), others: bool = False
) -> tuple[pl.Series, pl.DataFrame]:
    """Row numbers, and cells without their padding. A blank cell is null."""
    records = read_records(path, required, optional, others)
    if records.malformed.any():
        raise ClaimloopError(
            f"{path}: row {records.rows.filter(records.malformed)[0]} is malformed. "
            "Check its separators and quotes, or delete it."
        )
    cells = records.cells if records.cells.width else pl.DataFrame(schema=dict.fromkeys(required, pl.String))
    return records.rows, cells.select(pl.all().str.strip_chars().replace("", None))


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """The named columns as strings, and `row`. A column called `id` is read as the corpus's ids are."""
    rows, cells = read_cells(path, required, optional)
    if "id" in cells.columns:
        cells = cells.with_columns(read_ids(cells["id"], path))
    return cells.with_columns(row=rows)
