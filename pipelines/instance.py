"""Runs on the study's own Dagster instance, from this process."""

import dagster as dg

from claimloop.assets.partitions import register_months
from claimloop.pipelines.definitions import build
from claimloop.pipelines.jobs import planned_tags
from claimloop.pipelines.storage import opened
from claimloop.resources.study import PLANNED_TAG
from claimloop.state.plan import Plan
from claimloop.state.study import Study

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_ingest(study: Study) -> None:
    with opened(study) as instance:
        job = build(study).resolve_job_def("ingest")
        job.execute_in_process(_QUIET, instance, tags={PLANNED_TAG: "true"})


def run_update(plan: Plan, steps: list[str]) -> None:
    with opened(plan.study) as instance:
        register_months(instance, list(plan.months))
        job = build(plan.study).resolve_job_def("update")
        selection = [dg.AssetKey(name) for name in steps]
        job.execute_in_process(_QUIET, instance, asset_selection=selection, tags=planned_tags(plan, steps))
