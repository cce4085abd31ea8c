"""File formats. Each is a module that satisfies `Format`, and has a place in FORMATS."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from claimloop.corpus.formats import delimited, json_records, parquet
from claimloop.corpus.source import Records, Source, load
from claimloop.errors import ClaimloopError, suggest


class Format(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, names: Sequence[str], others: bool) -> Records:
        """Cells under those of `names` that the file has, and with `others` under its other columns."""


# The first that recognises a file reads it.
FORMATS: list[Format] = [parquet, json_records, delimited]


def read_records(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), others: bool = False
) -> Records:
    source = load(path)
    reader = next((reader for reader in FORMATS if reader.recognises(source)), None)
    if reader is None:
        raise ClaimloopError(f"{path} is in no format that can be read. Save it as CSV, JSON or Parquet.")
    records = reader.read(source, list(dict.fromkeys([*required, *optional])), others)
    for name in required:
        if records.columns and name not in records.cells.columns:
            raise ClaimloopError(
                f"{path} has no column '{name}'. {suggest(name, [c[:60] for c in records.columns[:100]])}"
            )
    if len(records.rows) and records.malformed.all():
        raise ClaimloopError(
            f"No row of {path} can be read, from row {records.rows[0]} on. "
            "A table needs as many cells in each row as in its header, and JSON an object for each record."
        )
    return records
