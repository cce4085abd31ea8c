"""Shards that are written and read a batch at a time, so that their size is no matter of memory."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from claimloop.adapters.files import replacing, write_text
from claimloop.adapters.schemas import validate
from claimloop.adapters.shards import Shards, Stamp, _checksum
from claimloop.hashing import fingerprint

_ROWS = 50_000
_BYTES = 2**24


class Digest:
    """`shards.digest` of all the frames that were added, however they were cut."""

    def __init__(self) -> None:
        self.rows = 0
        self._columns: list[str] = []
        self._hash = blake2b()

    def add(self, frame: pl.DataFrame) -> None:
        self.rows, self._columns = self.rows + frame.height, frame.columns
        self._hash.update(frame.hash_rows().to_numpy().tobytes())

    def __str__(self) -> str:
        return fingerprint(self._columns, self._hash.hexdigest())


def write_batches(
    shards: Shards,
    step: str,
    part: str,
    frames: Iterable[pl.DataFrame],
    made_from: str,
    notes: dict[str, Any],
) -> None:
    """Write at least one frame. `notes` are read after the last, so they may be filled in on the way."""
    batches, digest = _joined(frames), Digest()
    first = next(batches)
    path, schema = shards.path(step, part), first.clear().to_arrow().schema
    with replacing(path) as draft:
        with draft.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for frame in chain([first], batches):
                validate(step, frame)
                digest.add(frame)
                writer.write_table(frame.to_arrow())
            stamp = Stamp(made_from, str(digest), digest.rows, notes)
            writer.add_key_value_metadata({"claimloop": json.dumps(asdict(stamp))})
        write_text(path.with_suffix(".crc"), _checksum(draft))


def read_batches(
    shards: Shards, step: str, parts: Iterable[str], columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    def row_groups(part: str) -> Iterator[pl.DataFrame]:
        with shards.path(step, part).open("rb") as file:
            parquet = pq.ParquetFile(file)
            for group in range(parquet.num_row_groups):
                yield pl.DataFrame(parquet.read_row_group(group, columns, use_threads=False))

    return _joined(chain.from_iterable(map(row_groups, parts)))


class Piles:
    """Rows sorted onto the disk by a key, to be read back one key at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, list[Path]] = defaultdict(list)

    def add(self, key: str, frame: pl.DataFrame) -> None:
        self._paths[key].append(path := self._folder / f"{key}.{len(self._paths[key])}")
        with path.open("wb") as file:
            frame.write_ipc_stream(file, compression="lz4")

    def take(self, key: str) -> Iterator[pl.DataFrame]:
        for path in self._paths.pop(key):
            yield pl.read_ipc_stream(path.read_bytes())
            path.unlink()


@contextmanager
def piles(folder: Path) -> Iterator[Piles]:
    shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
    folder.mkdir(parents=True)
    try:
        yield Piles(folder)
    finally:
        shutil.rmtree(folder)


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
