"""Two jobs, because the months are known only after the first has read the files."""

import dagster as dg

from claimloop.resources.study import PLANNED_TAG, RANGE_TAGS
from claimloop.state.plan import Plan
from claimloop.state.steps import STEPS

_SOURCES = dg.AssetSelection.assets("sources")
ingest = dg.define_asset_job("ingest", _SOURCES, description="Reads new and changed files.")
update = dg.define_asset_job(
    "update", _SOURCES.downstream(include_self=False), description="Everything from rows to results."
)


def planned_tags(plan: Plan, steps: list[str]) -> dict[str, str]:
    """Tags for an `update` in which each asset builds all of its stale months.

    Dagster keeps records for each asset and month of the range, so the range spans only the months that
    are sure to be built. Whether others follow is known only once the steps before them have run.
    """
    months = sorted(
        month
        for name in steps
        if STEPS[name].monthly
        for month in plan.stale(name)
        if plan.fingerprint(name, month) or not plan.stamp(name, month)
    ) or [max(plan.months)]
    return {PLANNED_TAG: "true", RANGE_TAGS[0]: months[0], RANGE_TAGS[1]: months[-1]}
