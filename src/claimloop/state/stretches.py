"""A part of a large corpus that is quick to read: a few runs of consecutive rows, evenly spaced."""

from dataclasses import dataclass

import polars as pl

from claimloop.hashing import lottery
from claimloop.state.plan import Plan

_STRETCHES = 12


@dataclass(frozen=True)
class Stretches:
    rows: pl.LazyFrame
    months: list[str]  # that they lie in
    share: float  # of the step's rows


def stretches(plan: Plan, step: str, most: int | None, seed: int = 0) -> Stretches:
    """Up to `most` rows of a monthly step, or all of them. Each seed gives others."""
    sizes = {month: stamp.rows for month, stamp in plan.stamps(step).items()}
    if most is None or (total := sum(sizes.values())) <= most:
        return Stretches(plan.scan(step), list(sizes), 1)
    length, gap = most // _STRETCHES, total // _STRETCHES
    starts = [int(lottery(str(seed)) * (gap - length + 1)) + number * gap for number in range(_STRETCHES)]
    pieces, before = [], 0
    for month, size in sizes.items():
        for start in starts:
            first, end = max(start - before, 0), min(start + length - before, size)
            if first < end:
                pieces.append((month, plan.study.shards.scan(step, [month]).slice(first, end - first)))
        before += size
    rows = pl.concat(piece for _, piece in pieces)
    return Stretches(rows, list(dict(pieces)), length * _STRETCHES / total)
