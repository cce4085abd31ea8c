"""The definitions, runs started in Dagster itself, and what Dagster keeps of them."""

import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import dagster as dg
import polars as pl
import town
from town import edit, query, tables

import claimloop
from claimloop.pipelines import housekeeping
from claimloop.pipelines.definitions import build
from claimloop.pipelines.storage import opened, run_logs
from claimloop.resources.study import RANGE_TAGS
from claimloop.state.steps import STEPS, steps_for
from claimloop.state.study import Study

EVERYTHING = """[statements]
[sentence_types]
[normalization]
[viewpoints.thrift]
definition = "The town should spend less."
[scoring]"""


def graph(study):
    definitions = build(Study(study))
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    assert all(spec.description and spec.group_name != "default" for spec in specs.values())
    return {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()}


def shown(instance, asset, month=None):
    which = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=month and [month])
    (record,) = instance.fetch_materializations(which, 1).records
    return {key: entry.value for key, entry in record.asset_materialization.metadata.items()}


def test_the_graph_holds_the_steps_in_use_and_keeps_their_order(study):
    inputs = graph(study)
    assert not {"statements", "actors", "sentence_types", "normalized"} & set(inputs)
    assert inputs["calibrations"] == {"pilot", "answers"}
    assert {name for name, needs in inputs.items() if not needs} == {"sources", "answers"}
    edit(study, "[scoring]", EVERYTHING)
    inputs, above = graph(study), {"answers": set()}
    assert set(inputs) == {*STEPS, "answers"}
    for name in STEPS:  # whose order decides, where a run leaves out the steps between two others
        above[name] = {name}.union(*(above[source] for source in inputs[name]))
        assert above[name] >= steps_for(name, Study(study))


def test_backfills_started_in_dagster_equal_a_run_of_the_command(calibrated_study):
    study, whole = calibrated_study, tables(calibrated_study)
    for folder in (".claimloop/shards", ".claimloop/dagster", "results"):
        shutil.rmtree(study / folder)
    (study / "study.lock").unlink()
    definitions = build(Study(study))
    with opened(Study(study)) as instance:
        definitions.resolve_job_def("ingest").execute_in_process(instance=instance)
        assert instance.get_dynamic_partitions("months") == ["2021-09", "2021-10", "2021-11"]
        for months in (("2021-10", "2021-11"), ("2021-09", "2021-09")):
            tags = dict(zip(RANGE_TAGS, months, strict=True))
            result = definitions.resolve_job_def("update").execute_in_process(instance=instance, tags=tags)
            checks = result.get_asset_check_evaluations()
            assert {check.passed for check in checks if check.check_name == "schema"} == {True}
            first_week = query(study, "SELECT coverage FROM series ORDER BY period").item(0, 0)
            assert (first_week == "not run") == (months[0] == "2021-10")
    assert tables(study) == whole
    (verdict,) = (check for check in checks if check.check_name == "calibration")
    assert verdict.passed == set(query(study, "FROM claims")["state"]).isdisjoint({"flagged", "failed"})


def test_a_refresh_records_only_the_months_it_builds_and_old_runs_can_go(study):
    claimloop.run(study)
    for number in (1, 2):
        late = town.posts(number, "2021-10-31", days=1).with_columns(id=f"{number}" + pl.col("id"))
        late.write_csv(study / "posts" / f"late{number}.csv")
        claimloop.run(study)
    with opened(Study(study)) as instance:
        last = instance.get_runs(limit=1)[0]
        assert [last.tags[tag] for tag in RANGE_TAGS] == ["2021-10", "2021-10"]
        before = instance.get_runs_count()
        deleted = housekeeping.delete_runs(instance, Study(study), datetime.now(UTC))
        assert 0 < deleted == before - instance.get_runs_count()
        assert {path.stem for path in run_logs(Study(study)).glob("*.db")} == {
            "index",
            *instance.get_run_ids(),
        }
        counts = "SELECT strftime(day, '%Y-%m'), count(*) FROM documents GROUP BY ALL"
        for month, count in query(study, counts).rows():
            assert shown(instance, "documents", month)["dagster/partition_row_count"] == count
            assert shown(instance, "scores", month)["dagster/partition_row_count"] == 2 * count
        assert shown(instance, "documents")["dagster/row_count"] == 183
        assert shown(instance, "sources")["dagster/row_count"] == 183


def test_a_killed_run_is_closed_unless_some_run_holds_the_study(tmp_path, monkeypatch):
    study = Study(town.write_study(tmp_path))
    monkeypatch.setattr(housekeeping, "time", SimpleNamespace(sleep=lambda seconds: None))
    with opened(study) as instance:
        job = build(study).resolve_job_def("ingest")
        run = instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr(study, "is_busy", lambda: True)
            assert housekeeping.close_dead_runs(instance, study) == 0
        assert housekeeping.close_dead_runs(instance, study) == 1
        assert instance.get_run_by_id(run.run_id).is_failure
