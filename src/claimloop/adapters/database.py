"""results/study.duckdb: built beside its place and swapped in, so that a notebook blocks nothing.

The draft starts as a copy of the last file where that saves work, and is otherwise empty. A note beside
the file says how to recognise it, and which parts its tables hold.
"""

import glob
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from claimloop.adapters.files import write_text
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.0.0",  # opens in DuckDB 1.x too
    "autoinstall_known_extensions": False,
    "memory_limit": "1GB",
}
_HEADERS, _BLOCK, _CHECKSUM = 3 * 4096, 2**18, 8  # bytes, in DuckDB's format
_DOCUMENTS = "documents"  # all corpus text in the other tables comes from its rows
_CONTENT = "hash(*COLUMNS(lambda name: name NOT IN ('file', 'row', 'copy_of')))"
_PARQUET = "read_parquet(?, hive_partitioning = false)"


@dataclass(frozen=True)
class Part:
    """A stretch of a table. Its `key` changes whenever its rows may have."""

    key: str
    rows: pl.LazyFrame


Table = pl.LazyFrame | Sequence[Part]  # one without parts is written every time
_Held = list[tuple[str, int]]  # each part's key and number of rows


@dataclass(frozen=True)
class _Note:
    tables: dict[str, _Held]
    modified: int
    row_size: float  # in bytes, when the file was last written from nothing


def whole(table: Table) -> pl.LazyFrame:
    return table if isinstance(table, pl.LazyFrame) else pl.concat(part.rows for part in table)


def publish(path: Path, tables: Mapping[str, Table]) -> None:
    path.parent.mkdir(exist_ok=True)
    notes_file = path.with_name(f".{path.name}.json")
    notes, parts = _read_notes(notes_file), {name: _parts(table) for name, table in tables.items()}
    with TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        try:
            last = _copy_if_useful(path, draft, notes, parts)
            while not (note := _write(draft, parts, last)):
                draft.unlink()
                last = None
            seal = _seal(path)
            if _log(path).exists() or (seal and notes and seal not in notes):
                _set_aside(path)
            # Both files are noted, so that a kill before the swap leaves the old one known as ours.
            old = {seal: notes.get(seal)} if seal and path.exists() else {}
            write_text(notes_file, json.dumps(old | {_seal(draft): note}, default=asdict))
            draft.replace(path)
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise OSError(f"{path} could not be written ({error})") from None
        except PermissionError:
            raise ClaimloopError(
                f"{path} cannot be replaced. Close the program that has it open, and run again."
            ) from None


def _parts(table: Table) -> list[Part]:
    if isinstance(table, pl.LazyFrame):
        return [Part("", table)]
    columns = table[0].rows.collect_schema()
    if "rowid" in map(str.lower, columns):  # the researcher's column hides DuckDB's own
        return [Part("", part.rows) for part in table]
    return [Part(fingerprint(part.key, str(columns)), part.rows) for part in table]


def _unchanged(held: _Held, parts: list[Part]) -> _Held:
    """Only leading parts can stay, or the rows would lose their order."""
    pairs = zip(held, parts, strict=False)
    return [old for old, _ in takewhile(lambda pair: pair[1].key and pair[0][0] == pair[1].key, pairs)]


def _rows(*tables: _Held) -> int:
    return sum(rows for held in tables for _, rows in held)


def _copy_if_useful(
    path: Path, draft: Path, notes: Mapping[str, _Note | None], parts: Mapping[str, list[Part]]
) -> _Note | None:
    """The last file must be untouched, keep half of its documents, and be at most twice its due size."""
    if not (seal := _seal(path)) or not (note := notes.get(seal)):
        return None
    held, stat = note.tables.get(_DOCUMENTS, []), path.stat()
    kept = _rows(_unchanged(held, parts[_DOCUMENTS]))
    due = note.row_size * _rows(*note.tables.values())
    if stat.st_mtime_ns != note.modified or stat.st_size > 2 * due or 2 * kept <= _rows(held):
        return None
    shutil.copyfile(path, draft)
    if _seal(draft) == seal:  # a notebook may have written meanwhile
        return note
    draft.unlink()
    return None


def _write(draft: Path, parts: Mapping[str, list[Part]], last: _Note | None) -> _Note | None:
    """None if a document has gone: DuckDB only marks a row as deleted, so its text would stay."""
    held, tables = last.tables if last else {}, {}
    with duckdb.connect(draft, config=_CONFIG) as connection:
        for name in held.keys() - parts.keys():
            connection.execute(f'DROP TABLE "{name}"')
        for name in sorted(parts, key=lambda name: name != _DOCUMENTS):
            kept = _unchanged(held.get(name, []), parts[name])
            if watched := name == _DOCUMENTS and last:
                connection.execute(
                    f"CREATE TEMP TABLE gone AS SELECT {_CONTENT} {_after(connection, name, kept)}"
                )
            tables[name] = _write_table(connection, draft.with_suffix(".parquet"), name, parts[name], kept)
            if watched:
                gone = f"FROM gone EXCEPT SELECT {_CONTENT} {_after(connection, name, kept)} LIMIT 1"
                if connection.execute(gone).fetchall():
                    return None
        connection.execute("CHECKPOINT")  # closing would do it too, but keeps a failure to itself
    stat = draft.stat()
    row_size = last.row_size if last else stat.st_size / max(_rows(*tables.values()), 1)
    return _Note(tables, stat.st_mtime_ns, row_size)


def _write_table(
    connection: duckdb.DuckDBPyConnection, scratch: Path, name: str, parts: list[Part], kept: _Held
) -> _Held:
    """Replace all that comes after the `kept` parts."""
    connection.execute(
        f"DELETE {_after(connection, name, kept)}" if kept else f'DROP TABLE IF EXISTS "{name}"'
    )
    held = list(kept)
    for part in parts[len(kept) :]:
        part.rows.sink_parquet(scratch, compression="uncompressed", statistics=False)
        into = f'INSERT INTO "{name}"' if held else f'CREATE TABLE "{name}" AS'
        added = connection.execute(f"{into} FROM {_PARQUET}", [glob.escape(str(scratch))]).fetchall()
        held.append((part.key, added[0][0]))
    return held


def _after(connection: duckdb.DuckDBPyConnection, name: str, kept: _Held) -> str:
    """A clause for the rows after the `kept` parts. Row ids rise, but have gaps and do not last."""
    first = connection.execute(f'SELECT rowid FROM "{name}" LIMIT 1 OFFSET {_rows(kept)}').fetchall()
    return f'FROM "{name}" WHERE ' + (f"rowid >= {first[0][0]}" if first else "false")


def _read_notes(path: Path) -> dict[str, _Note | None]:
    try:
        notes = json.loads(path.read_text(encoding="utf-8"))
        return {seal: note and _Note(**note) for seal, note in notes.items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def _seal(path: Path) -> str | None:
    """A hash of the headers and of each block's own checksum, which tells any edit from little reading."""
    if not path.exists():
        return None
    with path.open("rb", buffering=0) as file:
        seal = blake2b(file.read(_HEADERS), digest_size=12)
        for start in range(_HEADERS, path.stat().st_size, _BLOCK):
            file.seek(start)
            seal.update(file.read(_CHECKSUM))
    return seal.hexdigest()


def _log(path: Path) -> Path:
    """A write-ahead log holds a user's unsaved changes, and would make the new file unopenable."""
    return path.with_name(f"{path.name}.wal")


def _set_aside(path: Path) -> None:
    aside = next(p for n in count(1) if not (p := path.with_stem(f"{path.stem}.edited-{n}")).exists())
    for old, new in ((path, aside), (_log(path), _log(aside))):
        if old.exists():
            old.rename(new)
