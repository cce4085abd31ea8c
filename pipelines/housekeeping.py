"""What keeps an instance going for years: dead runs are closed, and old ones deleted."""

import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from claimloop.pipelines.storage import HISTORY_DAYS, run_logs
from claimloop.state.study import Study

_AT_ONCE = 50  # a sensor has a minute


def housekeeping_sensor(study: Study) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=300, default_status=dg.DefaultSensorStatus.RUNNING)
    def housekeeping(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Marks runs whose process has died as failed, and deletes old runs that no asset still shows."""
        closed = close_dead_runs(context.instance, study)
        deleted = delete_runs(context.instance, study, datetime.now(UTC) - timedelta(days=HISTORY_DAYS))
        return dg.SkipReason(f"Dead runs closed: {closed}. Old runs deleted: {deleted}.")

    return housekeeping


def close_dead_runs(instance: dg.DagsterInstance, study: Study) -> int:
    """Dagster cannot tell that a local run was killed, and would let it block the queue for good."""
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    if not (suspects := {run.run_id for run in instance.get_runs(started)}):
        return 0
    for _ in range(10):  # a live run is without the lock only for a moment, at its start and its end
        if study.is_busy():
            return 0
        time.sleep(0.5)
    dead = [run for run in instance.get_runs(started) if run.run_id in suspects]
    for run in dead:
        instance.report_run_failed(run, "The run's process has died. The next run takes up its work.")
    return len(dead)


def delete_runs(instance: dg.DagsterInstance, study: Study, before: datetime) -> int:
    """A run stays while it is the last to have built some asset or month, which would else seem missing."""
    if not (
        old := [run for run in instance.get_runs(dg.RunsFilter(created_before=before)) if run.is_finished]
    ):
        return 0
    shown = _last_to_build(instance)
    spent = [run.run_id for run in old if run.run_id not in shown][:_AT_ONCE]
    for run_id in spent:
        instance.delete_run(run_id)
        for emptied in run_logs(study).glob(f"{run_id}.db*"):
            emptied.unlink()
    return len(spent)


def _last_to_build(instance: dg.DagsterInstance) -> set[str]:
    runs = set()
    for key in instance.get_asset_keys():
        months = instance.get_latest_storage_id_by_partition(key, dg.DagsterEventType.ASSET_MATERIALIZATION)
        latest = dg.AssetRecordsFilter(key, storage_ids=list(months.values()) or None)
        runs |= {event.run_id for event in instance.fetch_materializations(latest, len(months) or 1).records}
    return runs
