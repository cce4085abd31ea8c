"""File formats. Each is a module that satisfies `Format`, and has a place in FORMATS."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from claimloop.corpus.formats import (
    delimited,
    factiva,
    feed,
    json_records,
    lexisnexis,
    nexis_uni,
    parquet,
    proquest,
    workbook,
    x_archive,
)
from claimloop.corpus.records import MALFORMED, Records
from claimloop.corpus.source import Source
from claimloop.errors import ClaimloopError, suggest


class Format(Protocol):
    def recognises(self, source: Source, names: Sequence[str]) -> bool: ...

    def read(self, source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
        """Cells under those of `names` that the file has, and with `others` under a table's other columns."""


# The first that recognises a file reads it.
FORMATS: list[Format] = [
    parquet,
    workbook,
    feed,
    x_archive,
    json_records,
    nexis_uni,
    lexisnexis,
    factiva,
    proquest,
    delimited,
]


def format_of(source: Source, names: Sequence[str]) -> Format | None:
    return next((reader for reader in FORMATS if reader.recognises(source, names)), None)


def read_records(
    source: Source, required: Sequence[str], optional: Sequence[str] = (), others: bool = False
) -> Iterator[Records]:
    """A table must have the `required` columns. A known format has fields of its own in their place."""
    names = list(dict.fromkeys([*required, *optional]))
    if (reader := format_of(source, names)) is None:
        raise ClaimloopError(
            f"{source.path} is in no format that can be read. Save it as CSV, JSON, Parquet or a workbook."
        )
    columns: list[str] = []
    lacking, first_row, is_readable = list(required), None, False
    for records in reader.read(source, names, others):
        columns = records.columns or columns
        lacking = [
            name
            for name in (required if records.has_header else lacking)
            if name not in records.cells.columns and records.posts is None
        ]
        if records.has_header and lacking and columns:
            break
        if len(records.rows):
            first_row = first_row or records.rows[0]
            is_readable |= records.reasons.ne_missing(MALFORMED).any()
        yield records
    if lacking and columns:
        raise no_column(source.path, lacking[0], columns)
    if first_row and not is_readable:
        raise ClaimloopError(
            f"No row of {source.path} can be read, from row {first_row} on. "
            "A table needs as many cells in each row as in its header, and JSON an object for each record."
        )


def no_column(place: Path | str, name: str, columns: Sequence[str]) -> ClaimloopError:
    return ClaimloopError(f"{place} has no column '{name}'. {suggest(name, [c[:60] for c in columns[:100]])}")
