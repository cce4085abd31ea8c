"""Runs of months that are counted and published together. A small study has one, and pays for no more."""

from collections.abc import Callable, Collection, Iterable

import polars as pl

from claimloop.adapters.shards import Frames
from claimloop.hashing import fingerprint
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version

LEAST_ROWS = 100_000

Build = Callable[[Plan, list[list[str]]], Iterable[Frames]]  # from runs of months to a table for each


class Volume:
    def __init__(self, plan: Plan, months: Collection[str]) -> None:
        self.plan, self.months = plan, months

    def current(self, step: str) -> list[str]:
        return [month for month in self.months if self.plan.is_current(step, month)]

    def scan(self, step: str) -> pl.LazyFrame:
        return self.plan.study.shards.scan(step, self.current(step))

    def key(self, steps: Collection[str], *more: object) -> str:
        """Of the volume's rows, of those that the range or the sample takes, and of its shards of `steps`."""
        plan = self.plan
        rows = [(plan.months[m]["digest"], plan.scope.within(plan.months[m]["days"])) for m in self.months]
        sample = plan.scope.sample and (plan.scope, plan.digests("documents"))
        stamps = [(step, m, plan.stamp(step, m)) for step in steps for m in self.current(step)]
        digests = [(step, month, stamp.digest) for step, month, stamp in stamps if stamp]
        return fingerprint(code_version(), rows, sample, digests, more)


def volumes(plan: Plan) -> list[Volume]:
    """Cut from the first month on, so that new rows leave the earlier volumes as they are."""
    sizes = {month: stamp.rows for month, stamp in plan.stamps("documents").items()}
    runs: list[list[str]] = []
    rows = LEAST_ROWS
    for month in plan.months:
        if rows >= LEAST_ROWS:
            runs.append([])
            rows = 0
        runs[-1].append(month)
        rows += sizes.get(month, 0)
    return [Volume(plan, months) for months in runs]


def brought_up_to_date(
    plan: Plan, name: str, build: Build, steps: Collection[str], *more: object
) -> list[str]:
    """The parts of the shards `name`, for the months that are matched. They rest on `steps` and on `more`."""
    shards = plan.study.shards
    matched = {months[0]: volume for volume in volumes(plan) if (months := volume.current("matches"))}
    shards.keep_only(name, matched)
    keys = {part: volume.key(("matches", *steps), *more) for part, volume in matched.items()}
    stale = [
        part for part in matched if not (stamp := shards.stamp(name, part)) or stamp.fingerprint != keys[part]
    ]
    built = build(plan, [matched[part].current("matches") for part in stale])
    for part, frames in zip(stale, built, strict=True):
        shards.write(name, part, frames, keys[part])
    return list(matched)
