"""What made each shard. Reading that needs no Polars, which takes longer to import than `status` to run."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

WHOLE = "all"  # the part of a step that has no months
_KEY = b"claimloop\x18"  # as Thrift spells a key that a text follows


@dataclass(frozen=True)
class Stamp:
    fingerprint: str  # of the inputs and settings
    digest: str  # of the contents, so that an unchanged result stops the rebuilding
    rows: int
    notes: dict[str, Any]


class Stamps:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, step: str, part: str = WHOLE) -> Path:
        return self.folder / f"{step}/{part}.parquet"

    def stamp(self, step: str, part: str = WHOLE) -> Stamp | None:
        """None for a shard that is missing or cut short; either is simply built again."""
        try:
            with self.path(step, part).open("rb") as file:
                footer = _footer(file)
            # A column's least and greatest values may look like a stamp, but they come before it.
            text = footer[footer.rindex(_KEY) :].decode("latin-1")
            return Stamp(**json.JSONDecoder().raw_decode(text, text.index('{"'))[0])
        except (FileNotFoundError, ValueError, TypeError):
            return None


def _footer(file: BinaryIO) -> bytes:
    """A Parquet file ends with its metadata, the length of that, and four fixed letters."""
    end = file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
    tail = file.read()
    length = int.from_bytes(tail[:4], "little")
    if tail[4:] != b"PAR1" or length > end:
        return b""
    file.seek(end - length)
    return file.read(length)
