"""Progress with time left: a bar on a terminal, lines in a log, and a file that the workbench reads."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from claimloop.adapters.files import write_text

_LOG_SECONDS = 30
_NOTE_SECONDS = 1


class Meter:
    """Call it with each further amount done."""

    def __init__(self, bar: Progress, label: str, total: int, note: Path | None) -> None:
        self._bar, self._total, self._note = bar, total, note
        bar.add_task(label, total=total)
        (self._task,) = bar.tasks
        self._logged = self._noted = monotonic()

    def __call__(self, amount: int) -> None:
        task, console = self._task, self._bar.console
        self._bar.advance(task.id, amount)
        label, done, now, left = task.description, int(task.completed), monotonic(), task.time_remaining
        if self._note and now - self._noted > _NOTE_SECONDS:
            self._noted = now
            state = {"label": label, "done": done, "total": self._total, "seconds_left": left}
            write_text(self._note, json.dumps(state))
        if not console.is_terminal and now - self._logged > _LOG_SECONDS and left is not None:
            self._logged = now
            console.out(f"{label}: {done:,} of {self._total:,}, {timedelta(seconds=left)} left")

    @contextmanager
    def guessed(self, share: int) -> Iterator[Callable[[int], None]]:
        """For a part whose `share` of the total is a guess. The total follows what the part really takes."""
        done = 0

        def advance(amount: int) -> None:
            nonlocal done, share
            if (done := done + amount) >= share:
                self._expect(more := done - share + done // 4 + 1)
                share += more
            self(amount)

        yield advance
        self._expect(done - share)

    def _expect(self, more: int) -> None:
        self._total += more
        self._task.total = self._total  # `Progress.update` would forget the pace


@contextmanager
def progress(label: str, total: int, note: Path | None = None) -> Iterator[Meter]:
    console = Console(stderr=True)
    columns = (
        TextColumn(label, markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "left",
    )
    bar = Progress(
        *columns, console=console, disable=not (total and console.is_terminal), speed_estimate_period=600
    )
    meter = Meter(bar, label, total, note)
    if total and not console.is_terminal:
        console.out(f"{label}: {total:,} to do")
    if not bar.disable:
        bar.start()
    try:
        yield meter
    finally:
        if not bar.disable:
            bar.stop()
        if note:
            note.unlink(missing_ok=True)


@contextmanager
def up_to(share: int, advance: Callable[[int], None]) -> Iterator[Callable[[int], None]]:
    """For work of unknown size: move the bar by exactly `share` in all."""

    def capped(amount: int) -> None:
        nonlocal share
        advance(min(amount, share))
        share -= min(amount, share)

    yield capped
    capped(share)


@contextmanager
def in_per_cent(doing: str) -> Iterator[Callable[[float, float], None]]:
    """For work that learns its size late. Yields a function to call with (done by now, total)."""
    with progress(f"{doing}, in per cent", 100) as advance:
        shown = 0

        def reach(done: float, total: float) -> None:
            nonlocal shown
            advance(step := (int(100 * done / total) if total else 100) - shown)
            shown += step

        yield reach


def read_progress(note: Path) -> dict[str, Any] | None:
    try:
        state: dict[str, Any] = json.loads(note.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None
    return state
