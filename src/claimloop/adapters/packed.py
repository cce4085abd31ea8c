"""Scores and vectors in the cache, by the million.

A row under each random hash would rewrite a page of the file for each value. So values are only ever
appended, as runs that are sorted by hash, and runs of like size are merged. A score stands in its run. A
vector stands in a pack with those that came at the same time, and its run has its address.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from claimloop.adapters.cache import PAGE_BYTES, Cache, outputs
from claimloop.hashing import text_hash

Hashes = NDArray[np.int64]
Mask = NDArray[np.bool_]
Run = tuple[Hashes, np.ndarray]

_LONGEST_RUN = 2**21
_PACK_BYTES = PAGE_BYTES - 64  # what a page holds beside its header
_PACKS_AT_ONCE = 256
_loading = Lock()


@lru_cache(maxsize=64)
def _loaded(path: Path, key: int) -> dict[str, Run]:
    """A run never changes and no name is used twice, so a process reads each one once."""
    return {}


class _Packed:
    """The values under one key. Those that a cache already has as rows of `outputs` are read from there."""

    _CELL: ClassVar[np.dtype]

    def __init__(self, cache: Cache, key: str) -> None:
        self._cache, self._key = cache, text_hash(key)

    def has(self, hashes: Hashes) -> Mask:
        with self._opened() as (connection, runs):
            found, _ = self._look_up(runs, hashes)
            found[self._rows(connection, hashes, found)[0]] = True
        return found

    def add(self, hashes: Hashes, values: np.ndarray) -> None:
        """The first value stays, so that every reader sees the same."""
        with self._opened("IMMEDIATE") as (connection, runs):
            first = np.sort(np.unique(hashes, return_index=True)[1])
            if not len(new := first[~self._look_up(runs, hashes[first])[0]]):
                return
            parts, size = [(hashes[new], self._cells(connection, values[new]))], len(new)
            for name, run in sorted(runs.items(), key=lambda named: len(named[1][0])):
                if len(run[0]) > min(2 * size, _LONGEST_RUN - size):
                    break
                parts, size = [*parts, run], size + len(run[0])
                connection.execute("DELETE FROM runs WHERE key = ? AND name = ?", (self._key, name))
            merged, cells = map(np.concatenate, zip(*parts, strict=True))
            order = np.argsort(merged, kind="stable")
            entries = merged[order].astype("<i8").tobytes() + cells[order].astype(self._CELL).tobytes()
            connection.execute("INSERT INTO runs VALUES (?, ?, ?)", (self._key, uuid4().hex, entries))

    def _cells(self, connection: sqlite3.Connection, values: np.ndarray) -> np.ndarray:
        return values

    @contextmanager
    def _opened(self, mode: str = "DEFERRED") -> Iterator[tuple[sqlite3.Connection, dict[str, Run]]]:
        with self._cache.connect() as connection:
            connection.execute(f"BEGIN {mode}")
            rows = dict(connection.execute("SELECT name, rowid FROM runs WHERE key = ?", (self._key,)))
            with _loading:
                loaded = _loaded(self._cache.path, self._key)
                runs = {name: loaded.get(name) or self._run(connection, row) for name, row in rows.items()}
                loaded.clear()
                loaded |= runs
            yield connection, runs

    def _run(self, connection: sqlite3.Connection, row: int) -> Run:
        with connection.blobopen("runs", "entries", row, readonly=True) as blob:
            size = len(blob) // (8 + self._CELL.itemsize)
            return np.frombuffer(blob.read(8 * size), "<i8"), np.frombuffer(blob.read(), self._CELL)

    def _look_up(self, runs: dict[str, Run], hashes: Hashes) -> tuple[Mask, np.ndarray]:
        wanted, asked = np.unique(hashes, return_inverse=True)
        found, cells = np.zeros(len(wanted), bool), np.zeros(len(wanted), self._CELL)
        for held, own in runs.values():
            if len(held) < len(wanted):
                there, here = _common(held, wanted)
            else:
                here, there = _common(wanted, held)
            found[here], cells[here] = True, own[there]
        return found[asked], cells[asked]

    def _rows(
        self, connection: sqlite3.Connection, hashes: Hashes, found: Mask
    ) -> tuple[list[int], list[Any]]:
        """The places of the hashes not yet `found` that `outputs` has, and their values."""
        if not connection.execute("SELECT 1 FROM outputs WHERE key = ?", (self._key,)).fetchone():
            return [], []
        rest = dict(zip(np.flatnonzero(~found).tolist(), hashes[~found].tolist(), strict=True))
        known = outputs(connection, self._key, list(rest.values()))
        places = [place for place, hashed in rest.items() if hashed in known]
        return places, [known[rest[place]] for place in places]


def _common(few: Hashes, many: Hashes) -> tuple[np.ndarray, np.ndarray]:
    """Where two sorted arrays hold the same hashes."""
    places = np.searchsorted(many, few)
    same = np.flatnonzero(many.take(places, mode="clip") == few)
    return same, places[same]


class Scores(_Packed):
    _CELL = np.dtype("<f4")

    def get(self, hashes: Hashes) -> NDArray[np.float32]:
        """NaN for a text without a score."""
        with self._opened() as (connection, runs):
            found, scores = self._look_up(runs, hashes)
            places, values = self._rows(connection, hashes, found)
        scores[~found] = np.nan
        scores[places] = values
        return scores


class Vectors(_Packed):
    """They are kept in half precision."""

    _CELL = np.dtype("<i8")  # the pack's id times PAGE_BYTES, plus the place in it

    def get(self, hashes: Hashes) -> NDArray[np.float32]:
        """All must have been added."""
        vectors = np.zeros((0, 0), np.float32)
        for places, some in self._parts(hashes):
            if not len(vectors):
                vectors = np.full((len(hashes), some.shape[1]), np.nan, np.float32)
            vectors[places] = some
        return vectors

    def _parts(self, hashes: Hashes) -> Iterator[tuple[Any, np.ndarray]]:
        query = "SELECT width, vectors FROM packs WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        with self._opened() as (connection, runs):
            found, addresses = self._look_up(runs, hashes)
            places, rows = self._rows(connection, hashes, found)
            if rows:
                yield places, np.frombuffer(b"".join(rows), "<f2").reshape(len(rows), -1)
            order = np.flatnonzero(found)[np.argsort(addresses[found])]
            pack, within = np.divmod(addresses[order], PAGE_BYTES)
            ids = np.unique(pack)
            for start in range(0, len(ids), _PACKS_AT_ONCE):
                some = ids[start : start + _PACKS_AT_ONCE]
                (width, *_), packs = zip(
                    *connection.execute(query, (json.dumps(some.tolist()),)), strict=True
                )
                firsts = np.cumsum([0, *map(len, packs)]) // (2 * width)
                own = slice(*np.searchsorted(pack, [some[0], some[-1] + 1]))
                held = np.frombuffer(b"".join(packs), "<f2").reshape(-1, width)
                yield order[own], held[firsts[np.searchsorted(some, pack[own])] + within[own]]

    def _cells(self, connection: sqlite3.Connection, values: np.ndarray) -> np.ndarray:
        halves = values.astype("<f2")
        each = max(_PACK_BYTES // halves[0].nbytes, 1)
        (first,) = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM packs").fetchone()
        packs = (
            (first + start // each, halves.shape[1], halves[start : start + each].tobytes())
            for start in range(0, len(halves), each)
        )
        connection.executemany("INSERT INTO packs VALUES (?, ?, ?)", packs)
        pack, within = np.divmod(np.arange(len(halves)), each)
        addresses: np.ndarray = (first + pack) * PAGE_BYTES + within
        return addresses
