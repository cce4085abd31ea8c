"""Model outputs by text hash, in SQLite, shared by runs and the workbench."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from claimloop.errors import ClaimloopError
from claimloop.hashing import text_hash

_TABLE = """CREATE TABLE IF NOT EXISTS outputs (
    key INTEGER NOT NULL, text_hash INTEGER NOT NULL, value NOT NULL, PRIMARY KEY (key, text_hash)
) WITHOUT ROWID"""


class Cache:
    """`key` names everything but the text that decides a value: model revision, numeric mode, wording."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as connection, connection:
                connection.execute("PRAGMA page_size = 16384")  # keeps an embedding out of overflow pages
                connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute(_TABLE)
                yield connection
        except sqlite3.DatabaseError as error:
            raise ClaimloopError(
                f"{self.path} cannot be used: {error}. Check that the disk has room, and run again. "
                "If the file is damaged, delete it: the models will then read the texts anew."
            ) from None

    def get(self, key: str, hashes: Sequence[int]) -> dict[int, Any]:
        with self._connect() as connection:
            query = (
                "SELECT text_hash, value FROM outputs "
                "WHERE key = ? AND text_hash IN (SELECT value FROM json_each(?))"
            )
            return dict(connection.execute(query, (text_hash(key), json.dumps(hashes))))

    def put(self, values: Iterable[tuple[str, int, float | bytes]]) -> None:
        """Store (key, text hash, value) rows. The first value stays, so that every reader sees the same."""
        with self._connect() as connection:
            rows = ((text_hash(key), hashed, value) for key, hashed, value in values)
            connection.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?, ?)", rows)
