"""Side tables, such as labels and authors, in any format that a corpus may have."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from claimloop.corpus.formats import no_column, read_records
from claimloop.corpus.ids import read_ids, tidy
from claimloop.corpus.records import MALFORMED
from claimloop.corpus.source import Source
from claimloop.errors import ClaimloopError


def read_cells(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), others: bool = False
) -> tuple[pl.Series, pl.DataFrame]:
    """Row numbers, and cells without their padding. A blank cell is null."""
    frames = [pl.DataFrame(schema={"": pl.Int64} | dict.fromkeys(required, pl.String))]
    for records in read_records(Source(path), required, optional, others):
        if len(broken := records.rows.filter(records.reasons == MALFORMED)):
            raise ClaimloopError(
                f"{path}: row {broken[0]} is malformed. Check its separators and quotes, or delete it."
            )
        if records.posts is not None and (lacking := [n for n in required if n not in records.cells.columns]):
            raise no_column(path, lacking[0], records.columns)
        frames.append(pl.DataFrame({**records.cells.to_dict(), "": records.rows}))
    cells = pl.concat(frames, how="diagonal")
    return cells[""], pl.DataFrame([tidy(column) for column in cells.drop("")])


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """The named columns as strings, and `row`. A column called `id` is read as the corpus's ids are."""
    rows, cells = read_cells(path, required, optional)
    if "id" in cells.columns:
        cells = cells.with_columns(read_ids(cells["id"], path))
    return cells.with_columns(row=rows)
