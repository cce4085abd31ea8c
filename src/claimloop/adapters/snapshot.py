"""What Wikidata has said, kept beside study.toml in a file for each day on which it was asked."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any

from claimloop.adapters.files import write_text
from claimloop.errors import ClaimloopError, too_new

FORMAT = 1

_SAVE_SECONDS = 20


def snapshot_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"))


class Snapshot:
    """A later day's reply takes the place of an earlier one."""

    def __init__(self, folder: Path) -> None:
        self._today = folder / f"{datetime.now(UTC):%Y-%m-%d}.json"
        self._days = {path: _read(path) for path in snapshot_files(folder)}
        self.replies = {key: reply for replies in self._days.values() for key, reply in replies.items()}
        self.dates = {key: path.stem for path, replies in self._days.items() for key in replies}
        self._unsaved_since: float | None = None

    def put(self, key: str, reply: Any) -> None:
        self.replies[key] = self._days.setdefault(self._today, {})[key] = reply
        self.dates[key] = self._today.stem
        self._unsaved_since = self._unsaved_since or monotonic()
        if monotonic() - self._unsaved_since > _SAVE_SECONDS:
            self._save()

    @contextmanager
    def saving(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._unsaved_since:
                self._save()

    def _save(self) -> None:
        write_text(self._today, json.dumps({"format": FORMAT, "replies": self._days[self._today]}))
        self._unsaved_since = None


def _read(path: Path) -> dict[str, Any]:
    try:
        kept = json.loads(path.read_bytes())
        if kept["format"] == FORMAT:
            return dict(kept["replies"])
    except (ValueError, KeyError, TypeError):
        raise ClaimloopError(
            f"{path} is damaged. Restore it from a copy, or delete it to look its names up again."
        ) from None
    raise too_new(path)
