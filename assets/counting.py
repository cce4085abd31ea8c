"""From scores and rules to matches."""

from collections.abc import Iterator

from claimloop.assets.step import Shard, step
from claimloop.estimation.matching import with_measures
from claimloop.estimation.type_filter import of_wanted_types, removed
from claimloop.state.grading import unit_values
from claimloop.state.plan import Plan


@step("results")
def matches(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The passages that pass a claim's threshold or the lower end of its band; the same for measures."""
    settings, shards = plan.study.settings, plan.study.shards
    for month in months:
        grades, notes = unit_values(plan, month, graded=True).drop("value"), {}
        if settings.needs_sentence_types:
            types = shards.read("sentence_types", month)
            notes["removed"] = removed(grades, types, settings).rows()
            grades = of_wanted_types(grades, types, settings.type_filters)
        grades = with_measures(grades, shards.read("units", month), settings.ordered_measures())
        yield Shard(grades, month, notes)
