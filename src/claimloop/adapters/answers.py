"""answers.sqlite: the append-only log of what coders said. It holds no corpus text."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from claimloop.adapters.backups import back_up
from claimloop.errors import ClaimloopError, too_new
from claimloop.hashing import fingerprint


def _append_only(table: str) -> list[str]:
    return [
        f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'the answer log is append-only'); END"
        for verb in ("update", "delete")
    ]


# PRAGMA user_version counts the migrations applied. Add one to change the format; never edit an old one.
MIGRATIONS = [
    [
        """CREATE TABLE entries (
            revision INTEGER PRIMARY KEY, task TEXT NOT NULL, subject TEXT NOT NULL, wording TEXT NOT NULL,
            coder TEXT NOT NULL, value TEXT, purpose TEXT NOT NULL, origin TEXT NOT NULL,
            codebook TEXT NOT NULL, doc_id TEXT, start_char INTEGER, end_char INTEGER, text_hash INTEGER,
            supersedes TEXT, sample TEXT, request_id TEXT NOT NULL UNIQUE, recorded_at TEXT NOT NULL
        )""",
        """CREATE TABLE samples (
            sample TEXT PRIMARY KEY, purpose TEXT NOT NULL, wording TEXT NOT NULL, level TEXT NOT NULL
        )""",
        """CREATE TABLE sample_items (
            sample TEXT NOT NULL, ordinal INTEGER NOT NULL, doc_id TEXT NOT NULL, start_char INTEGER,
            end_char INTEGER, weight REAL NOT NULL, PRIMARY KEY (sample, ordinal)
        ) WITHOUT ROWID""",
        "CREATE TABLE frames (sample TEXT PRIMARY KEY, parquet BLOB NOT NULL)",
        *_append_only("frames"),
        *_append_only("entries"),
        *_append_only("samples"),
        *_append_only("sample_items"),
    ],
]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the log. docs/storage.md describes the fields."""

    revision: int | None = None
    task: str = "claim"
    subject: str
    wording: str
    coder: str
    value: str | None
    purpose: str = "calibration"
    origin: str = "person"
    codebook: str = ""
    doc_id: str | None = None
    start_char: int | None = None
    end_char: int | None = None
    text_hash: int | None = None
    supersedes: str | None = None
    sample: str | None = None
    request_id: str = field(default_factory=lambda: uuid4().hex)
    recorded_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def key(self) -> tuple[str, int | None, int | None]:
        """The text that was answered: a document, and a span of it unless it is the whole."""
        return self.doc_id or "", self.start_char, self.end_char


@dataclass(frozen=True)
class Sample:
    """Drawn items as (doc_id, start_char, end_char, weight), with no span for a whole document."""

    purpose: str
    wording: str
    level: str
    items: tuple[tuple[str, int | None, int | None, float], ...]

    @cached_property
    def id(self) -> str:
        return fingerprint(self.purpose, self.wording, self.level, self.items)


_COLUMNS = [column.name for column in fields(Entry)]


class AnswerLog:
    def __init__(self, path: Path) -> None:
        self.path = path

    def entries(self, after: int = 0) -> list[Entry]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM entries WHERE revision > ? ORDER BY revision"
        rows = self._read(query, after)
        return [Entry(**dict(zip(_COLUMNS, row, strict=True))) for row in rows]

    def sample(self, sample: str) -> Sample | None:
        for purpose, wording, level in self._read(
            "SELECT purpose, wording, level FROM samples WHERE sample = ?", sample
        ):
            query = (
                "SELECT doc_id, start_char, end_char, weight FROM sample_items "
                "WHERE sample = ? ORDER BY ordinal"
            )
            return Sample(purpose, wording, level, tuple(self._read(query, sample)))
        return None

    def frame(self, sample: str) -> bytes:
        """The documents that an audit's sample was drawn from, with their strata, as a Parquet file."""
        return b"".join(row[0] for row in self._read("SELECT parquet FROM frames WHERE sample = ?", sample))

    def append(self, entries: Sequence[Entry], sample: Sample | None = None, frame: bytes = b"") -> int:
        """Put entries on disk, all or none, and count the new ones: a known request id is passed over."""
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            self._migrate(connection)
            if sample:
                head = (sample.id, sample.purpose, sample.wording, sample.level)
                if connection.execute("INSERT OR IGNORE INTO samples VALUES (?, ?, ?, ?)", head).rowcount:
                    items = ((sample.id, ordinal, *item) for ordinal, item in enumerate(sample.items))
                    connection.executemany("INSERT INTO sample_items VALUES (?, ?, ?, ?, ?, ?)", items)
                    if frame:
                        connection.execute("INSERT INTO frames VALUES (?, ?)", (sample.id, frame))
            insert = (
                f"INSERT INTO entries ({', '.join(_COLUMNS[1:])}) "
                f"VALUES ({', '.join('?' * len(_COLUMNS[1:]))}) "
                "ON CONFLICT (request_id) DO NOTHING"
            )
            added = connection.executemany(insert, (astuple(entry)[1:] for entry in entries)).rowcount
            connection.execute("COMMIT")
        return added

    def _read(self, query: str, *parameters: str | int) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._connect() as connection:
            return connection.execute(query, parameters).fetchall() if self._version(connection) else []

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise ClaimloopError(
                f"{self.path} cannot be used: {error}. Check that the disk has room and that no other "
                "program holds the file. If it is damaged, put the newest file from backups/ in its place."
            ) from None

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise too_new(self.path)
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if 0 < (found := self._version(connection)) < len(MIGRATIONS):
            back_up(self.path, f"-format{found}")
        for version in range(found, len(MIGRATIONS)):
            for statement in MIGRATIONS[version]:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version + 1}")
