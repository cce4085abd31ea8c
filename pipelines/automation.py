"""What the daemon does by itself: refresh the corpus on a schedule, and react to answers."""

import dagster as dg

from claimloop.adapters.feeds import poll
from claimloop.assets.partitions import register_months
from claimloop.pipelines.jobs import ingest, planned_tags, update
from claimloop.resources.study import PLANNED_TAG
from claimloop.state.plan import Plan
from claimloop.state.steps import steps_until
from claimloop.state.study import Study

_REVISION_TAG = "claimloop/answers"
_MOST_ATTEMPTS = 3
_UNSTARTED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
]


def refresh_schedule(study: Study) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=ingest,
        cron_schedule=study.settings.study.refresh,
        execution_timezone=study.settings.study.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def corpus_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Polls the feeds, and takes in new and changed files and edits to study.toml."""
        poll(Study(study.root).feeds)
        if context.instance.get_runs(dg.RunsFilter(job_name=ingest.name, statuses=_UNSTARTED), limit=1):
            return dg.SkipReason("An earlier refresh is still waiting for its turn.")
        plan = Plan(Study(study.root))
        if plan.is_current("sources") and not plan.todo():
            return dg.SkipReason("The results are up to date.")
        return dg.RunRequest()

    return corpus_refresh


def ingest_sensor(study: Study) -> dg.SensorDefinition:
    @dg.run_status_sensor(
        run_status=dg.DagsterRunStatus.SUCCESS,
        monitored_jobs=[ingest],
        request_job=update,
        minimum_interval_seconds=5,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def after_ingest(context: dg.RunStatusSensorContext) -> dg.RunRequest | dg.SkipReason:
        """Brings the results up to date once the files are read."""
        if PLANNED_TAG in context.dagster_run.tags:
            return dg.SkipReason("The command that read the files does the rest itself.")
        return _update(context.instance, study, Study(study.root), {})

    return after_ingest


def threshold_sensor(study: Study) -> dg.SensorDefinition:
    @dg.sensor(job=update, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
    def thresholds(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Rebuilds matches and series when answers arrive. Its cursor is the answer log's revision."""
        now = Study(study.root)
        revision = str(now.entries[-1].revision if now.entries else 0)
        tags = {_REVISION_TAG: revision}
        if revision == (context.cursor or "0"):
            # A run key would also suppress this retry of a failed run.
            runs = context.instance.get_runs(dg.RunsFilter(tags=tags))
            if not runs or len(runs) >= _MOST_ATTEMPTS or runs[0].status != dg.DagsterRunStatus.FAILURE:
                return dg.SkipReason("Waiting for answers.")
        if now.is_busy() or context.instance.get_runs(dg.RunsFilter(statuses=_UNSTARTED), limit=1):
            return dg.SkipReason("Waiting for the run in progress.")
        context.update_cursor(revision)
        return _update(context.instance, study, now, tags)

    return thresholds


def _update(
    instance: dg.DagsterInstance, loaded: Study, study: Study, tags: dict[str, str]
) -> dg.RunRequest | dg.SkipReason:
    plan = Plan(study)
    if not plan.months:
        return dg.SkipReason("No files have been read yet.")
    if not (todo := plan.todo()):
        return dg.SkipReason("The results are up to date.")
    if not set(todo) <= steps_until(None, loaded):
        return dg.SkipReason("study.toml asks for new steps. They run once the definitions are reloaded.")
    register_months(instance, list(plan.months))
    selection = [dg.AssetKey(name) for name in todo]
    return dg.RunRequest(asset_selection=selection, tags=planned_tags(plan, todo) | tags)
