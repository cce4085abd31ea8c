"""From statements to the viewpoints that they hold and the claims that they make."""

from collections.abc import Iterator

import polars as pl

from claimloop.adapters.progress import progress
from claimloop.assets.step import Shard, step
from claimloop.state.grading import unit_values
from claimloop.state.items import as_units
from claimloop.state.materials import STATEMENTS, statement_id
from claimloop.state.plan import Plan
from claimloop.state.pools import scored, shown
from claimloop.state.screening import SCORES
from claimloop.state.sentence_types import without_other_statements
from claimloop.viewpoints.classifying import premise


@step("statements")
def statement_units(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Each statement by itself, and in the context that the viewpoints' classifier is shown."""
    context = plan.study.settings.classification.context
    actors = plan.scan("actors").select("actor", "day", "party", "knowledge").collect()
    for month in months:
        said = plan.study.shards.read("statements", month)
        said = said.join(actors, on=["actor", "day"], how="left", nulls_equal=True, maintain_order="left")
        units = said.with_columns(statement_id(), premise=premise(context))
        yield Shard(as_units(units.drop("context", "knowledge", "kind", "outlet")), month)


@step("scoring")
def statement_scores(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The log-odds that a statement holds a viewpoint or makes a claim, for every pair."""
    study, names = plan.study, plan.study.settings.subjects
    units = {month: study.shards.read("statement_units", month) for month in months}
    total = sum(study.classifier(n).steps(shown(study, n, own)) for own in units.values() for n in names)
    with progress("Classifying statements", total, study.progress_file) as advance:
        for month, own in units.items():
            found = pl.concat(
                scored(study, name, own, advance).with_columns(claim=pl.lit(name)).select(SCORES.names())
                for name in names
            )
            yield Shard(found, month, {"failed": own.height * len(names) - found.height})


@step("results")
def statement_matches(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The statements that pass a threshold or the lower end of its band. A claim keeps its passages' rule."""
    for month in months:
        values = unit_values(plan, month, list(plan.study.settings.subjects), STATEMENTS)
        grades = values.filter(pl.col("grade") > 0).drop("value")
        yield Shard(without_other_statements(plan, month, grades), month)
