"""From scores and rules to matches and their counts."""

from collections.abc import Iterator

import polars as pl

from claimloop.assets.step import Shard, step
from claimloop.estimation.matching import with_measures
from claimloop.estimation.series import count, overall
from claimloop.state.grading import unit_values
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents


@step("results")
def matches(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The passages that pass a claim's threshold or the lower end of its band; the same for measures."""
    measures = plan.study.settings.ordered_measures()
    for month in months:
        grades = unit_values(plan, month).filter(pl.col("grade") > 0).drop("value")
        yield Shard(with_measures(grades, plan.study.shards.read("units", month), measures), month)


@step("results")
def prevalence(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each claim's share of all documents, undated ones included."""
    partial = not plan.is_whole or bool(plan.stale("matches"))
    everything = pl.DataFrame({"partial": [partial]})
    yield Shard(overall(_count(plan, _team(plan), everything, pl.lit(partial).alias("partial"))))


def _team(plan: Plan) -> pl.DataFrame:
    return (
        plan.scan("claims")
        .select("claim", pl.lit(None, pl.String).alias("coder"), "state", "banded")
        .collect()
    )


def _count(plan: Plan, views: pl.DataFrame, groups: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    documents = counted_documents(plan).with_columns(key)
    return count(plan.scan("matches"), documents, views, groups, bool(plan.study.settings.corpus.author))
