"""From the files' shards to each month's rows. Only what a change can reach is built again.

A month has three shards. `sketches` depends on its own rows, `copies` on the sketches up to that month, and
`rows` on its own rows and copies.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.piles import Piles, piles
from claimloop.adapters.shards import Shards, joined
from claimloop.adapters.stamps import Stamp
from claimloop.corpus.identity import DUPLICATE, PLACE, REUSED, Repeats
from claimloop.corpus.merging import find_copies, groupable, with_copies
from claimloop.estimation.calendar import day_spans
from claimloop.hashing import fingerprint
from claimloop.state.scope import UNDATED
from claimloop.state.steps import code_version
from claimloop.state.study import Study

MONTHLY = ("sketches", "copies", "rows")
# A daily file's few undated rows are kept apart, so that finding them in every file is quick.
STRAYS = pl.col("month") != pl.col("month").mode().min()

_TIME = pl.Datetime("us", "UTC")
_SPANS = pl.Schema(
    {"day": pl.Date(), "silence": pl.Duration("us"), "rows": pl.Int64(), "first": _TIME, "last": _TIME}
)


def with_month(rows: pl.DataFrame, timezone: str) -> pl.DataFrame:
    return rows.with_columns(month=_day(timezone).cast(pl.String).str.head(7).fill_null(UNDATED))


def write_months(study: Study, files: dict[str, Stamp]) -> dict[str, Stamp]:
    """Returns the stamp of each month's rows, in order."""
    with piles(study.work / "sorting") as by_month:
        months = _Months(study.shards, files, by_month)
        sketches = _write_sketches(study, months)
        return _write_rows(study, months, _write_copies(study.shards, sketches))


def spans_of(stamps: Iterable[Stamp]) -> pl.DataFrame:
    """The `day_spans` of these months' rows."""
    rows = [row for stamp in stamps for row in stamp.notes["spans"]]
    return pl.DataFrame(rows, dict.fromkeys(_SPANS, pl.Int64), orient="row").cast(_SPANS)


class _Months:
    """The rows of all files by month, with repeated ids marked. A month's key changes with its rows."""

    def __init__(self, shards: Shards, files: dict[str, Stamp], by_month: Piles) -> None:
        self._shards, self._files, self.piles = shards, files, by_month
        counts = [stamp.rows for stamp in files.values()]
        self._starts = dict(zip(files, accumulate(counts, initial=0), strict=False))
        starts = pl.Series(np.repeat(np.array([*self._starts.values()], np.uint32), counts))
        self._repeats = Repeats(shards.scan("files", files).with_columns(pl.col(PLACE) + starts))
        made_from = defaultdict(list)
        for part, stamp in files.items():
            marks = self._repeats.digest(self._starts[part], stamp.rows)
            for month in stamp.notes["months"]:
                made_from[month].append((stamp.notes["settings"], stamp.digest, marks))
        self.keys = {month: fingerprint(made_from[month]) for month in sorted(made_from)}

    def pile(self, months: Collection[str]) -> None:
        wanted = {month for month in months if month not in self.piles}
        found = (
            rows.with_columns(pl.col(PLACE) + self._starts[part])
            for part, stamp in self._files.items()
            if (own := wanted.intersection(stamp.notes["months"]))
            for rows in self._shards.rows_with("files", part, "month", own)
        )
        for batch in joined(found):
            for (month,), rows in self._repeats.mark(batch).group_by("month"):
                self.piles.add(month, rows.drop("month"))


def _write_sketches(study: Study, months: _Months) -> dict[str, Stamp]:
    corpus = study.settings.corpus
    wanted = {month: fingerprint(key, corpus.keywords, corpus.retweets) for month, key in months.keys.items()}
    stamps, stale = _current(study.shards, "sketches", wanted)
    months.pile(stale)
    for month in stale:
        rows = pl.concat(groupable(rows, corpus) for rows in months.piles.read(month))
        in_order = rows.sort("time", maintain_order=True).drop("time")
        stamps[month] = study.shards.write("sketches", month, in_order, wanted[month])
    return dict(sorted(stamps.items()))


def _write_copies(shards: Shards, sketches: dict[str, Stamp]) -> dict[str, Stamp]:
    _, *chain = accumulate((stamp.digest for stamp in sketches.values()), fingerprint, initial=code_version())
    wanted = dict(zip(sketches, chain, strict=True))
    stamps, stale = _current(shards, "copies", wanted)
    if stale:
        counts = (stamp.rows for stamp in sketches.values())
        starts = dict(zip(sketches, accumulate(counts, initial=0), strict=False))
        earlier = [month for month in sketches if month < stale[0]]
        known = shards.scan("copies", earlier) if earlier else None
        found = find_copies(shards.scan("sketches", sketches), starts[stale[0]], known)
        places = found.drop_in_place("place").to_numpy()
        for month in stale:
            first, end = places.searchsorted([starts[month], starts[month] + sketches[month].rows]).tolist()
            stamps[month] = shards.write("copies", month, found[first:end], wanted[month])
    return stamps


def _write_rows(study: Study, months: _Months, copies: dict[str, Stamp]) -> dict[str, Stamp]:
    shards, corpus, day = study.shards, study.settings.corpus, _day(study.settings.study.timezone)

    def finished(month: str, notes: dict[str, Any]) -> Iterator[pl.DataFrame]:
        own, times, days = shards.read("copies", month), [], set[str]()
        for batch in months.piles.take(month):
            rows = with_copies(batch, own, corpus).with_columns(day=day)
            times.append(
                rows.select("day", "time").filter(~rows["reason"].is_in([DUPLICATE, REUSED]).fill_null(False))
            )
            days.update(rows["day"].unique().cast(pl.String).fill_null(UNDATED))
            yield rows
        spans = day_spans(pl.concat(times).lazy()).select(pl.col(*_SPANS).to_physical())
        notes.update(days=sorted(days), spans=spans.rows())

    wanted = {
        month: fingerprint(key, copies[month].digest, corpus.near_copies)
        for month, key in months.keys.items()
    }
    stamps, stale = _current(shards, "rows", wanted)
    months.pile(stale)
    for month in stale:
        notes: dict[str, Any] = {}
        stamps[month] = shards.write("rows", month, finished(month, notes), wanted[month], notes)
    return dict(sorted(stamps.items()))


def _current(shards: Shards, step: str, wanted: dict[str, str]) -> tuple[dict[str, Stamp], list[str]]:
    """The stamps that have the `wanted` fingerprints, and the other months."""
    stamps = {
        month: stamp
        for month, made_from in wanted.items()
        if (stamp := shards.stamp(step, month)) and stamp.fingerprint == made_from
    }
    return stamps, [month for month in wanted if month not in stamps]


def _day(timezone: str) -> pl.Expr:
    return pl.col("time").dt.convert_time_zone(timezone).dt.date()
