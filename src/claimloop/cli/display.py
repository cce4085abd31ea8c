"""What the commands print. Users' text is printed as text: never as markup, never with control codes."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from claimloop.plurals import counted

if TYPE_CHECKING:
    from claimloop.api.evaluating import Evaluation
    from claimloop.api.starting import Started
    from claimloop.api.summary import Status

console = Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


def say(text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def show_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for number, name in enumerate(header):
        table.add_column(name, overflow="fold", no_wrap=number < min(2, len(header) - 1))
    for row in rows:
        table.add_row(*(Text("-" if cell is None else printable(str(cell))) for cell in row))
    console.print()
    console.print(table)
    console.print()


def show_status(status: "Status") -> None:
    for note in status.notes:
        say(note, "yellow")
    if status.rows is not None:
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in status.exclusions.items())
        excluded = f"{sum(status.exclusions.values()):,} excluded" + (f" ({reasons})" if reasons else "")
        say(f"{counted(status.rows, 'row')} read: {counted(status.documents or 0, 'document')}, {excluded}.")
    if status.claims:
        show_table(
            ["claim", "state", "answers", "matches", "share", "next"],
            (
                (c.claim, c.state, c.answers, _number(c.matches, ","), _number(c.share, ".1%"), c.next_step)
                for c in status.claims
            ),
        )
    if any(c.kind == "viewpoint" and c.matches is not None for c in status.claims):
        say("A viewpoint's matches and share are of statements.")
    if screened := [c for c in status.claims if c.read_share is not None and c.read_share < 1]:
        show_table(
            ["screened", "read", "recall", "95% interval"],
            (
                (c.claim, f"{c.read_share:.1%}", _number(c.recall, ".0%"), _span(c.recall_low, c.recall_high))
                for c in screened
            ),
        )
    if audited := [c for c in status.claims if c.estimate is not None]:
        show_table(
            ["audited", "corrected share", "95% interval"],
            (
                (c.claim, f"{c.estimate:.1%}", f"{c.estimate_low:.1%} to {c.estimate_high:.1%}")
                for c in audited
            ),
        )
    for claim in status.claims:
        if claim.estimate_note:
            say(f"{claim.claim}: {claim.estimate_note}", "yellow")
        for problem in claim.problems:
            say(f"{claim.claim}: {problem}", "yellow")
    if any(claim.state == "uncalibrated" and claim.matches is not None for claim in status.claims):
        say("An uncalibrated count is a preview, not a finding.", "yellow")
    if status.running:
        say("A run is in progress.")
    elif not status.up_to_date:
        say("The results are not up to date.", "yellow")
    for path in status.files:
        if kind := {".duckdb": "Tables", ".html": "Report", ".png": "Figure"}.get(path.suffix):
            say(f"{kind}: {path}")
    say(f"Next: {status.next_step}", "bold")


def show_started(started: "Started", study: Path, has_claims: bool) -> None:
    for kind in started.kinds:
        more = f" and {len(kind.files) - 1:,} more" if len(kind.files) > 1 else ""
        say(f"{Path(kind.files[0]).name}{more}: {kind.format}.", "bold")
        if kind.columns:
            names = kind.columns.model_dump(exclude={"date_order"})
            say(f"Columns: {', '.join(f'{role} = {name}' for role, name in names.items() if name)}.")
        if kind.preview.height:
            rows = (
                (
                    key and (key if len(key) <= 10 else f"…{key[-9:]}"),
                    time and f"{time:%Y-%m-%d %H:%M}",
                    author,
                    _shortened(text, 100),
                )
                for key, time, author, text in kind.preview.iter_rows()
            )
            show_table(["id", "time (UTC)", "author", "text"], rows)
    say(f"Languages: {', '.join(started.languages)}.")
    say(f"Wrote {started.file}. Check the columns, the time zone and the claims there.")
    if started.problem:
        say(f"Settle this first: {started.problem}", "yellow")
    path = shlex.quote(str(study))
    without = f"write claims into study.toml, or have some suggested with: claimloop discover {path}"
    say(f"Next: claimloop run {path}" if has_claims else f"Next: {without}", "bold")


def show_evaluations(evaluations: list["Evaluation"]) -> None:
    rows = []
    for found in evaluations:
        cells = found.confusion
        figures = (
            _number(value, ".3f") for value in (cells.precision, cells.recall, cells.f1, cells.macro_f1)
        )
        rows.append((found.claim, found.state, f"{cells.documents:,}", *figures))
    show_table(["claim", "state", "labels", "precision", "recall", "F1", "macro-F1"], rows)
    for found in evaluations:
        say(
            f"{found.claim}: left out {found.asked:,} asked about or trained on, {found.absent:,} not "
            f"in the last run and {found.undecided:,} unsure or tied."
        )


def _shortened(text: str, chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= chars else f"{text[:chars].rsplit(' ', 1)[0]} …"


def _span(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{low:.0%} to {high:.0%}"


def _number(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)
