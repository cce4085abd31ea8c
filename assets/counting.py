"""From scores and rules to matches."""

from collections.abc import Iterator

import polars as pl

from claimloop.assets.step import Shard, step
from claimloop.estimation.matching import with_measures
from claimloop.state.grading import unit_values
from claimloop.state.plan import Plan


@step("results")
def matches(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The passages that pass a claim's threshold or the lower end of its band; the same for measures."""
    measures = plan.study.settings.ordered_measures()
    for month in months:
        grades = unit_values(plan, month).filter(pl.col("grade") > 0).drop("value")
        yield Shard(with_measures(grades, plan.study.shards.read("units", month), measures), month)
