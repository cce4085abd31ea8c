"""Matches counted over time and by group."""

from collections.abc import Iterator
from functools import partial

from claimloop.assets.step import Shard, step
from claimloop.estimation import breakdowns as counting
from claimloop.estimation.peaks import find_peaks
from claimloop.state.counts import counted, period_in_use, with_copies
from claimloop.state.plan import Plan
from claimloop.state.tallies import Tallies


@step("results")
def breakdowns(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Matching documents, passages and authors by day, week, month and year, overall and in each group."""
    yield Shard(counting.breakdowns(counted(plan)))


@step("results")
def series(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The whole corpus by the study's own period, with totals and the threshold's band."""
    yield Shard(counting.series(plan.scan("breakdowns"), period_in_use(plan)))


@step("results")
def peaks(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The periods that stand out, and whether a few accounts or one copied text make them."""
    whole = counting.as_tables(plan.scan("breakdowns"))["period_series"].collect()
    yield Shard(find_peaks(whole, Tallies(plan).plain.matches, partial(with_copies, plan)))
