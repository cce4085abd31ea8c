"""results/study.duckdb: built beside its place and swapped in, so that a notebook blocks nothing."""

import glob
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from claimloop.errors import ClaimloopError

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.0.0",  # opens in DuckDB 1.x too
    "autoinstall_known_extensions": False,
    "memory_limit": "1GB",
}


def publish(path: Path, tables: Mapping[str, pl.LazyFrame]) -> None:
    path.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft, parquet = Path(folder) / path.name, Path(folder) / "table.parquet"
        try:
            with duckdb.connect(draft, config=_CONFIG) as connection:
                for name, table in tables.items():
                    table.sink_parquet(parquet, compression="lz4")
                    create = f'CREATE TABLE "{name}" AS FROM read_parquet(?, hive_partitioning = false)'
                    connection.execute(create, [glob.escape(str(parquet))])
                connection.execute("CHECKPOINT")  # closing would do it too, but keeps a failure to itself
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise OSError(f"{path} could not be written ({error})") from None
        try:
            _set_aside_if_edited(path)
            draft.replace(path)
        except PermissionError:
            raise ClaimloopError(
                f"{path} cannot be replaced. Close the program that has it open, and run again."
            ) from None


def _set_aside_if_edited(path: Path) -> None:
    """A write-ahead log holds a user's own tables, and would make the new file unopenable."""
    log = path.with_name(f"{path.name}.wal")
    if log.exists():
        aside = next(p for n in count(1) if not (p := path.with_stem(f"{path.stem}.edited-{n}")).exists())
        if path.exists():
            path.rename(aside)
        log.rename(aside.with_name(f"{aside.name}.wal"))
