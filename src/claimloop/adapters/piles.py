"""Sorting more rows than fit in memory."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl


class Piles:
    """Rows sorted onto the disk by a key, to be read back one key at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, list[Path]] = defaultdict(list)

    def add(self, key: str, frame: pl.DataFrame) -> None:
        self._paths[key].append(path := self._folder / f"{key}.{len(self._paths[key])}")
        with path.open("wb") as file:
            frame.write_ipc_stream(file, compression="lz4")

    def __contains__(self, key: str) -> bool:
        return key in self._paths

    def read(self, key: str) -> Iterator[pl.DataFrame]:
        return (pl.read_ipc_stream(path.read_bytes()) for path in self._paths[key])

    def take(self, key: str) -> Iterator[pl.DataFrame]:
        """Like `read`, and then the disk is freed."""
        yield from self.read(key)
        for path in self._paths.pop(key):
            path.unlink()


@contextmanager
def piles(folder: Path) -> Iterator[Piles]:
    shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
    folder.mkdir(parents=True)
    try:
        yield Piles(folder)
    finally:
        shutil.rmtree(folder)
