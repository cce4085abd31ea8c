"""Parquet shards, one for each step and part, each stamped with the fingerprint of what made it."""

import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from hashlib import blake2b
from itertools import chain
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from claimloop.adapters.files import replacing, write_text
from claimloop.adapters.stamps import WHOLE, Stamp, Stamps
from claimloop.hashing import fingerprint

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_ROWS = 50_000
_BYTES = 2**24
_GROUP_BYTES = 2**22  # a reader that wants one row unpacks its whole row group

Frames = pl.DataFrame | Iterable[pl.DataFrame]  # a table, whole or in one or more batches


class Digest:
    """Of all the frames that were added, however they were cut."""

    def __init__(self) -> None:
        self.rows = 0
        self._columns: list[str] = []
        self._hash = blake2b()

    def add(self, frame: pl.DataFrame) -> Self:
        self.rows, self._columns = self.rows + frame.height, frame.columns
        self._hash.update(frame.hash_rows().to_numpy().tobytes())
        return self

    def __str__(self) -> str:
        return fingerprint(self._columns, self._hash.hexdigest())


class Shards(Stamps):
    def scan(self, step: str, parts: Iterable[str] = (WHOLE,)) -> pl.LazyFrame:
        return pl.scan_parquet([self.path(step, part) for part in parts], glob=False, hive_partitioning=False)

    def read(self, step: str, part: str = WHOLE) -> pl.DataFrame:
        return self.scan(step, [part]).collect()

    def batches(
        self, step: str, parts: Iterable[str], columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        return joined(rows for part in parts for rows in self._row_groups(step, part, columns, _every_group))

    def rows_with(self, step: str, part: str, column: str, values: Collection[str]) -> Iterator[pl.DataFrame]:
        """Those with one of these values. Row groups that can hold none are not read."""

        def groups(parquet: "ParquetFile") -> Iterator[int]:
            for group in _every_group(parquet):
                span = parquet.metadata.row_group(group).column(parquet.schema.names.index(column)).statistics
                if span and span.has_min_max and any(span.min <= value <= span.max for value in values):
                    yield group

        for rows in self._row_groups(step, part, None, groups):
            yield rows.filter(rows[column].is_in(values))

    def _row_groups(
        self,
        step: str,
        part: str,
        columns: Sequence[str] | None,
        groups: Callable[["ParquetFile"], Iterable[int]],
    ) -> Iterator[pl.DataFrame]:
        import pyarrow.parquet as pq

        with self.path(step, part).open("rb") as file:
            parquet = pq.ParquetFile(file)
            for group in groups(parquet):
                yield pl.DataFrame(parquet.read_row_group(group, columns, use_threads=False))

    def write(
        self,
        step: str,
        part: str,
        frames: Frames,
        made_from: str,
        notes: dict[str, Any] | None = None,
        apart: pl.Expr | None = None,
    ) -> Stamp:
        """`notes` are read after the last frame, so they may be filled in on the way.

        Rows that differ in `apart` are moved into separate row groups.
        """
        import pyarrow.parquet as pq

        from claimloop.adapters.schemas import validate  # pandera takes a second to import

        batches, digest = joined([frames] if isinstance(frames, pl.DataFrame) else frames), Digest()
        first = next(batches)
        path, schema = self.path(step, part), first.clear().to_arrow().schema
        with replacing(path) as draft:
            with (
                draft.open("wb") as file,
                pq.ParquetWriter(
                    file, schema, compression="lz4", use_dictionary=_repetitive(first)
                ) as writer,
            ):
                for frame in chain([first], batches):
                    validate(step, frame)
                    digest.add(frame)
                    for rows in _separated(frame, apart):
                        groups = 1 + rows.estimated_size() // _GROUP_BYTES
                        writer.write_table(rows.to_arrow(), ceil(rows.height / groups) or None)
                stamp = json.dumps(asdict(Stamp(made_from, str(digest), digest.rows, notes or {})))
                writer.add_key_value_metadata({"claimloop": stamp})
            write_text(path.with_suffix(".crc"), f"{_checksum(draft)} {_identity(draft)}")
        return Stamp(**json.loads(stamp))

    def drop_damaged(self) -> None:
        """A shard that was written to or copied is checked, and dropped if its bytes differ."""
        for path in self.folder.glob("*/*.parquet"):
            note = path.with_suffix(".crc")
            checksum, _, identity = (note.read_text("latin-1") if note.exists() else "").partition(" ")
            if identity == _identity(path):
                continue
            if checksum == _checksum(path):
                write_text(note, f"{checksum} {_identity(path)}")
            else:
                path.unlink()

    def keep_only(self, step: str, parts: Collection[str]) -> None:
        for path in (self.folder / step).glob("*"):
            if path.stem not in parts:
                path.unlink()


def _every_group(parquet: "ParquetFile") -> range:
    return range(parquet.num_row_groups)


def _separated(frame: pl.DataFrame, apart: pl.Expr | None) -> list[pl.DataFrame]:
    if apart is None or frame.is_empty():
        return [frame]
    return [rows for _, rows in frame.group_by(apart.alias(""), maintain_order=True)]


def _repetitive(frame: pl.DataFrame) -> list[str]:
    """The columns that are worth a dictionary. Trying one on the others doubles the time to write them."""
    sample = frame.gather_every(1 + frame.height // 1000)
    return [each.name for each in sample if not each.dtype.is_nested() and 2 * each.n_unique() <= len(each)]


def _identity(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ino}"


def _checksum(path: Path) -> str:
    total = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            total = zlib.crc32(chunk, total)
    return str(total)


def joined(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small frames put together, since each costs about as much to handle as a full one."""
    waiting: list[pl.DataFrame] = []
    rows = size = 0.0
    for frame in frames:
        if rows and (rows + frame.height > _ROWS or size + frame.estimated_size() > _BYTES):
            yield pl.concat(waiting, rechunk=True)
            waiting, rows, size = [], 0, 0
        waiting.append(frame)
        rows, size = rows + frame.height, size + frame.estimated_size()
    if waiting:
        yield pl.concat(waiting, rechunk=True)
