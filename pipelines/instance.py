"""The study's own Dagster instance, and runs on it from this process."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import DatabaseError

from claimloop.adapters.files import write_text
from claimloop.assets.partitions import register_months
from claimloop.errors import ClaimloopError
from claimloop.pipelines.definitions import build
from claimloop.pipelines.jobs import planned_tags
from claimloop.resources.study import PLANNED_TAG
from claimloop.state.plan import Plan
from claimloop.state.study import Study

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def dagster_home(study: Study) -> Path:
    home = study.work / "dagster"
    if not (home / "dagster.yaml").exists():
        write_text(home / "dagster.yaml", _SETTINGS)
    return home


@contextmanager
def _instance(study: Study) -> Iterator[dg.DagsterInstance]:
    home = dagster_home(study)
    try:
        with dg.DagsterInstance.from_config(str(home)) as instance:
            yield instance
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except (DatabaseError, sqlite3.DatabaseError) as error:
        raise ClaimloopError(
            f"Dagster cannot keep its records in {home}: {getattr(error, 'orig', error)}. Check that the "
            "disk has room, and run again. If that fails, delete that folder: it holds only past runs."
        ) from None


def run_ingest(study: Study) -> None:
    with _instance(study) as instance:
        job = build(study).resolve_job_def("ingest")
        job.execute_in_process(_QUIET, instance, tags={PLANNED_TAG: "true"})


def run_update(plan: Plan, steps: list[str]) -> None:
    with _instance(plan.study) as instance:
        register_months(instance, list(plan.months))
        job = build(plan.study).resolve_job_def("update")
        selection = [dg.AssetKey(name) for name in steps]
        job.execute_in_process(_QUIET, instance, asset_selection=selection, tags=planned_tags(plan))
