"""`status` keeps what it read of the tables."""

import shutil
import subprocess
import sys

import polars as pl

import claimloop
from claimloop.adapters.stamps import WHOLE
from claimloop.state.kept import kept
from claimloop.state.plan import Plan
from claimloop.state.study import Study


def test_status_after_a_run_imports_neither_polars_nor_numpy(ready):
    code = (
        "import sys, claimloop; claimloop.status(sys.argv[1]); print({'polars', 'numpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, ready], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"


def test_status_is_the_same_with_kept_files_that_are_outdated_damaged_or_gone(ready):
    study, before = Study(ready), claimloop.status(ready)
    halves = study.shards.read("prevalence").with_columns(share=0.5)
    study.shards.write("prevalence", WHOLE, halves, Plan(study).fingerprint("prevalence", WHOLE))
    after = claimloop.status(ready)
    assert {claim.share for claim in after.claims} == {0.5} != {claim.share for claim in before.claims}
    for path in (study.work / "kept").iterdir():
        path.write_bytes(path.read_bytes()[:-5])
    assert claimloop.status(ready) == after
    shutil.rmtree(study.work / "kept")
    assert claimloop.status(ready) == after


def test_nothing_is_kept_of_a_shard_that_was_replaced_meanwhile(ready):
    study, shard = Study(ready), ("prevalence", WHOLE)
    plan, table = Plan(study), study.shards.read("prevalence")
    plan.stamp(*shard)
    study.shards.write(*shard, table.head(1), "")
    assert kept(plan, "height", [shard], lambda: study.shards.read(*shard).height) == 1
    study.shards.write(*shard, table, "")
    assert kept(Plan(study), "height", [shard], lambda: study.shards.read(*shard).height) == table.height > 1


def test_a_text_that_looks_like_a_stamp_is_not_taken_for_one(ready):
    study, forged = Study(ready), 'claimloop\x18{"fingerprint": "a", "digest": "b", "rows": 0, "notes": {}}'
    table = study.shards.read("prevalence").head(1)
    study.shards.write(
        "prevalence", WHOLE, table.with_columns(claim=pl.lit(forged)), "true", {"note": forged}
    )
    assert study.stamps.stamp("prevalence").fingerprint == "true"
    path = study.stamps.path("prevalence")
    for size in (path.stat().st_size - 1, 8, 0):
        path.write_bytes(path.read_bytes()[:size])
        assert study.stamps.stamp("prevalence") is None


def test_after_a_trial_run_the_whole_corpus_comes_before_an_audit(calibrated_study):
    assert all(claim.audit_due for claim in claimloop.run(calibrated_study).claims)
    assert not any(claim.audit_due for claim in claimloop.run(calibrated_study, sample=90).claims)
