"""Parquet shards, one for each step and part, each stamped with the fingerprint of what made it."""

import json
import zlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from claimloop.adapters.files import replacing, write_text
from claimloop.hashing import fingerprint

WHOLE = "all"  # the part of a step that has no months


@dataclass(frozen=True)
class Stamp:
    fingerprint: str  # of the inputs and settings
    digest: str  # of the contents, so that an unchanged result stops the rebuilding
    rows: int
    notes: dict[str, Any]


def digest(frame: pl.DataFrame) -> str:
    rows = frame.hash_rows().to_numpy().tobytes()
    return fingerprint(frame.columns, blake2b(rows).hexdigest())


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

    def write(
        self, step: str, part: str, frame: pl.DataFrame, made_from: str, notes: dict[str, Any] | None = None
    ) -> None:
        from claimloop.adapters.schemas import validate  # pandera takes a second to import

        validate(step, frame)
        stamp = Stamp(made_from, digest(frame), frame.height, notes or {})
        with replacing(self.path(step, part)) as draft:
            frame.write_parquet(draft, metadata={"claimloop": json.dumps(asdict(stamp))})
            write_text(self.path(step, part).with_suffix(".crc"), _checksum(draft))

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
