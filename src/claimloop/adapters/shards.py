"""Parquet shards, one for each step and part, each stamped with the fingerprint of what made it."""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any, Self

import polars as pl

from claimloop.adapters.files import replacing, write_text
from claimloop.hashing import fingerprint

WHOLE = "all"  # the part of a step that has no months
_ROWS = 50_000
_BYTES = 2**24

Frames = pl.DataFrame | Iterable[pl.DataFrame]  # a table, whole or in one or more batches


@dataclass(frozen=True)
class Stamp:
    fingerprint: str  # of the inputs and settings
    digest: str  # of the contents, so that an unchanged result stops the rebuilding
    rows: int
    notes: dict[str, Any]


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


class Shards:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, step: str, part: str = WHOLE) -> Path:
        return self.folder / step / f"{part}.parquet"

    def stamp(self, step: str, part: str = WHOLE) -> Stamp | None:
        """None for a shard that is missing or cut short; either is simply built again."""
        try:
            with self.path(step, part).open("rb") as file:
                return Stamp(**json.loads(pl.read_parquet_metadata(file)["claimloop"]))
        except (FileNotFoundError, KeyError, pl.exceptions.PolarsError):
            return None

    def scan(self, step: str, parts: Iterable[str] = (WHOLE,)) -> pl.LazyFrame:
        return pl.scan_parquet([self.path(step, part) for part in parts], glob=False, hive_partitioning=False)

    def read(self, step: str, part: str = WHOLE) -> pl.DataFrame:
        return self.scan(step, [part]).collect()

    def batches(
        self, step: str, parts: Iterable[str], columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        import pyarrow.parquet as pq

        def row_groups(part: str) -> Iterator[pl.DataFrame]:
            with self.path(step, part).open("rb") as file:
                parquet = pq.ParquetFile(file)
                for group in range(parquet.num_row_groups):
                    yield pl.DataFrame(parquet.read_row_group(group, columns, use_threads=False))

        return _joined(chain.from_iterable(map(row_groups, parts)))

    def write(
        self, step: str, part: str, frames: Frames, made_from: str, notes: dict[str, Any] | None = None
    ) -> None:
        """`notes` are read after the last frame, so they may be filled in on the way."""
        import pyarrow.parquet as pq

        from claimloop.adapters.schemas import validate  # pandera takes a second to import

        batches, digest = _joined([frames] if isinstance(frames, pl.DataFrame) else frames), Digest()
        first = next(batches)
        path, schema = self.path(step, part), first.clear().to_arrow().schema
        with replacing(path) as draft:
            with draft.open("wb") as file, pq.ParquetWriter(file, schema, compression="lz4") as writer:
                for frame in chain([first], batches):
                    validate(step, frame)
                    digest.add(frame)
                    writer.write_table(frame.to_arrow())
                stamp = Stamp(made_from, str(digest), digest.rows, notes or {})
                writer.add_key_value_metadata({"claimloop": json.dumps(asdict(stamp))})
            write_text(path.with_suffix(".crc"), _checksum(draft))

    def drop_damaged(self) -> None:
        """A shard whose bytes have changed since it was written goes, and is then built again."""
        for path in self.folder.glob("*/*.parquet"):
            note = path.with_suffix(".crc")
            if not note.exists() or note.read_bytes() != _checksum(path).encode():
                path.unlink()

    def keep_only(self, step: str, parts: Collection[str]) -> None:
        for path in (self.folder / step).glob("*"):
            if path.stem not in parts:
                path.unlink()


def _checksum(path: Path) -> str:
    total = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            total = zlib.crc32(chunk, total)
    return str(total)


def _joined(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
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
