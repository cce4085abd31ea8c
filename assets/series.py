"""Matches counted over time and by group."""

from collections.abc import Iterator

import polars as pl

from claimloop.assets.step import Shard, step
from claimloop.estimation import breakdowns as counting
from claimloop.estimation.peaks import find_peaks
from claimloop.state.counts import copies, counted
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents


@step("results")
def series(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Matching documents, passages and authors in each period, with totals and the threshold's band."""
    yield Shard(counting.series(counted(plan, in_detail=False)))


@step("results")
def breakdowns(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The same by day, week, month and year, for the whole corpus and for each group."""
    yield Shard(counting.breakdowns(counted(plan)))


@step("results")
def peaks(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The periods that stand out, and whether a few accounts or one copied text make them."""
    whole = plan.scan("breakdowns").filter(pl.col("split").is_null()).collect()
    documents = counted_documents(plan).join(copies(plan), on="doc_id")
    yield Shard(find_peaks(whole, plan.scan("matches"), documents))
