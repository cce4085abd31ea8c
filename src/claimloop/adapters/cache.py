"""Model outputs by text hash, in SQLite, shared by runs and the workbench."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from claimloop.errors import ClaimloopError
from claimloop.hashing import text_hash

Output = TypeVar("Output")

_SAVE_SECONDS = 5
PAGE_BYTES = 16384
# `outputs` has a row for each value. `runs` and `packs` hold numbers in bulk: see packed.py.
_SET_UP = f"""
PRAGMA page_size = {PAGE_BYTES};
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = OFF;
CREATE TABLE IF NOT EXISTS outputs (
    key INTEGER NOT NULL, text_hash INTEGER NOT NULL, value NOT NULL, PRIMARY KEY (key, text_hash)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS runs (
    key INTEGER NOT NULL, name TEXT NOT NULL, entries BLOB NOT NULL, UNIQUE (key, name)
);
CREATE TABLE IF NOT EXISTS packs (id INTEGER PRIMARY KEY, width INTEGER NOT NULL, vectors BLOB NOT NULL);
"""


class Cache:
    """`key` names everything but the text that decides a value: model revision, numeric mode, wording."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as connection, connection:
                connection.executescript(_SET_UP)
                yield connection
        except sqlite3.DatabaseError as error:
            raise ClaimloopError(
                f"{self.path} cannot be used: {error}. Check that the disk has room, and run again. "
                "If the file is damaged, delete it: the models will then read the texts anew."
            ) from None

    def get(self, key: str, hashes: Sequence[int]) -> dict[int, Any]:
        with self.connect() as connection:
            return outputs(connection, text_hash(key), hashes)

    def put(self, values: Iterable[tuple[str, int, float | bytes]]) -> None:
        """Store (key, text hash, value) rows. The first value stays, so that every reader sees the same."""
        with self.connect() as connection:
            rows = ((text_hash(key), hashed, value) for key, hashed, value in values)
            connection.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?, ?)", rows)


def outputs(connection: sqlite3.Connection, key: int, hashes: Sequence[int]) -> dict[int, Any]:
    query = (
        "SELECT text_hash, value FROM outputs WHERE key = ? AND text_hash IN (SELECT value FROM json_each(?))"
    )
    return dict(connection.execute(query, (key, json.dumps(hashes))))


@contextmanager
def saving(store: Callable[[list[Output]], None]) -> Iterator[Callable[[Iterable[Output]], None]]:
    """Yield a function that gathers outputs. They go to `store` every few seconds, and at any end."""
    held: list[Output] = []
    saved = monotonic()

    def keep(more: Iterable[Output]) -> None:
        nonlocal held, saved
        held += more
        if monotonic() - saved > _SAVE_SECONDS:
            store(held)
            held, saved = [], monotonic()

    try:
        yield keep
    finally:
        if held:
            store(held)
