"""Tallies and censuses that are kept from run to run give the tables of a count from nothing."""

import random
import shutil

import polars as pl
import town
from polars.testing import assert_frame_equal

import claimloop
from claimloop.assets import series
from claimloop.estimation.audit_tables import audit_tables
from claimloop.state import volumes
from claimloop.state.auditing import Auditing
from claimloop.state.audits import audit_inputs, audit_results
from claimloop.state.plan import Plan
from claimloop.state.study import Study


def written(study):
    paths = (Study(study).shards.folder.glob(f"{name}/*.parquet") for name in ("tallies", "audit_frames"))
    return {path: path.stat().st_mtime_ns for own in paths for path in own}


def test_a_refresh_counts_only_what_changed_and_equals_a_count_from_nothing(
    calibrated_study, tmp_path, monkeypatch
):
    study, luck, posts = calibrated_study, random.Random(0), town.posts()
    claimloop.run(study, until="matches")
    Study(study).shards.path("breakdowns").unlink()  # it was counted in one volume
    for name in ("taxes", "complaints"):
        auditing = Auditing(Plan(Study(study)), name)
        auditing.draw(60)
        auditing.record_all([(asked, {"ana": luck.choice(["yes", "no"])}) for asked in auditing.questions()])

    def refresh(**scope):
        monkeypatch.setattr(volumes, "LEAST_ROWS", 1)
        claimloop.run(study, **scope)
        plan = Plan(Study(study))
        for name, table in audit_tables(audit_inputs(plan)).items():
            assert table.height or scope
            kept = audit_results(plan)[name].collect()
            assert_frame_equal(kept, table, check_row_order=name != "audit_documents", check_exact=True)
        monkeypatch.setattr(volumes, "LEAST_ROWS", 10**6)
        folder = plan.study.shards.folder / "tallies"
        aside = folder.rename(tmp_path / "aside")
        for step in (series.breakdowns, series.peaks):
            (anew,) = step.build(plan, [])
            assert_frame_equal(plan.scan(step.name).collect(), anew.frames, check_exact=True)
        shutil.rmtree(folder)
        aside.rename(folder)
        return written(study)

    before = refresh()
    later = posts.sample(9, seed=0).with_columns(pl.col("id") + "7", time=pl.lit("2021-11-30T12:00:00"))
    later.write_csv(study / "posts" / "later.csv")
    assert {path.stem for path, time in refresh().items() if time != before[path]} == {"2021-11"}

    swapped = pl.when(pl.int_range(pl.len()) % 50 == 0).then(pl.col("text").reverse()).otherwise("text")
    fewer = posts.filter(pl.col("time") > "2021-10").sample(fraction=0.9, seed=0)
    fewer.with_columns(text=swapped, channel=pl.col("channel").reverse()).write_csv(
        study / "posts" / "first.csv"
    )
    (study / ".claimloop" / "scope.json").unlink()
    assert {path.stem for path in refresh(start="2021-10-10")} == {"2021-10", "2021-11"}
