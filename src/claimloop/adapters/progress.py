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


@contextmanager
def progress(label: str, total: int, note: Path | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each further amount done."""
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
    bar.add_task(label, total=total)
    (task,) = bar.tasks
    logged = noted = monotonic()

    def advance(amount: int) -> None:
        nonlocal logged, noted
        bar.advance(task.id, amount)
        now, left = monotonic(), task.time_remaining
        if note and now - noted > 1:
            noted = now
            state = {"label": label, "done": int(task.completed), "total": total, "seconds_left": left}
            write_text(note, json.dumps(state))
        if not console.is_terminal and now - logged > _LOG_SECONDS and left is not None:
            logged = now
            console.out(f"{label}: {task.completed:,.0f} of {total:,}, {timedelta(seconds=left)} left")

    if total and not console.is_terminal:
        console.out(f"{label}: {total:,} to do")
    if not bar.disable:
        bar.start()
    try:
        yield advance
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
