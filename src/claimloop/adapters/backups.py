"""Dated copies of answers.sqlite, in backups/ beside it."""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

from claimloop.adapters.files import replacing
from claimloop.hashing import fingerprint

KEPT_DAYS = 30


def back_up(path: Path, label: str = "") -> None:
    """Copy the log if it has grown. A log started afresh never overwrites the copies of an earlier one."""
    with closing(sqlite3.connect(path, timeout=60)) as log:
        first = log.execute("SELECT request_id FROM entries ORDER BY revision LIMIT 1").fetchone()
        folder, stem = path.parent / "backups", f"answers-{fingerprint(first)[:6]}{label}"
        earlier = sorted(folder.glob(f"{stem}-????-??-??.sqlite"))
        if earlier and _size(earlier[-1]) >= _size(path):
            return
        with (
            replacing(folder / f"{stem}-{date.today()}.sqlite") as draft,
            closing(sqlite3.connect(draft)) as copy,
        ):
            log.backup(copy)
    for old in earlier[:-KEPT_DAYS]:
        old.unlink()


def _size(path: Path) -> int:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as log:
            count: int = log.execute("SELECT count(*) FROM entries").fetchone()[0]
    except sqlite3.DatabaseError:
        return -1
    return count
