"""Real processes, killed, interrupted and starved. No answer is lost, and the results are always whole."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import duckdb
import polars as pl
import pytest
import town
from town import edit, query, tables

import claimloop
from claimloop.adapters import answers
from claimloop.adapters.answers import AnswerLog, Entry


def start(study, **options):
    command = [sys.executable, "-m", "claimloop", "run", study]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def add_posts(study, count=40):
    new = town.posts(count, "2021-12-01", days=20, seed=3)
    new.with_columns(pl.col("text") + " Post " + pl.col("id").str.tail(3)).write_csv(
        study / "posts" / "new.csv"
    )


def wait_for_writes(process, study, count):
    """Until the run has written that many shards, which is the same moment on a fast and a slow machine."""
    since = time.time()
    while process.poll() is None:
        written = [p for p in study.glob(".claimloop/shards/*/[!.]*.parquet") if p.stat().st_mtime > since]
        if len(written) >= count:
            return
        time.sleep(0.02)


def entry(number):
    return Entry(subject="taxes", wording="An older wording.", coder="ada", value="yes", doc_id=str(number))


def test_runs_killed_at_random_moments_end_in_the_tables_of_an_undisturbed_one(calibrated_study, tmp_path):
    study, luck = calibrated_study, random.Random(0)
    edit(study, "[scoring]", '[scoring]\nscreen = "always"')
    add_posts(study)
    old, log = tables(study), (study / "answers.sqlite").read_bytes()
    undisturbed = shutil.copytree(study, tmp_path / "undisturbed")
    claimloop.run(undisturbed)
    for _ in range(4):
        with start(study) as process:
            wait_for_writes(process, study, luck.randint(3, 8))
            time.sleep(luck.random() / 2)
            process.kill()
        assert tables(study) in (old, tables(undisturbed))
    claimloop.run(study)
    assert tables(study) == tables(undisturbed)
    assert (study / "answers.sqlite").read_bytes() == log
    assert not list((study / "results").rglob(".draft-*"))


def test_ctrl_c_stops_the_scoring_and_keeps_the_old_results(study):
    add_posts(study, 999)
    old = tables(study)
    with start(study, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as process:
        next(line for line in process.stderr if line.startswith("Scoring"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert tables(study) == old


@pytest.mark.parametrize("room", [4_000, 1_500_000])
def test_a_full_disk_gets_one_message_and_loses_nothing(calibrated_study, room):
    study, old = calibrated_study, tables(calibrated_study)
    town.posts(5, seed=0).with_columns(pl.col("id") + "0").write_csv(study / "posts" / "again.csv")
    shutil.rmtree(study / ".claimloop" / "dagster")
    with start(study, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "disk" in message.splitlines()[-1]
    assert "Traceback" not in message
    assert tables(study) == old
    assert claimloop.run(study).documents == 185
    assert tables(study)["answers"] == old["answers"]


def test_damaged_shards_are_built_again(calibrated_study, pairs_read):
    claimloop.run(calibrated_study)
    old, shards = tables(calibrated_study), calibrated_study / ".claimloop" / "shards"
    (shards / "scores" / "2021-09.parquet").write_bytes(b"")
    for path in (shards / "documents" / "2021-10.parquet", *shards.glob("files/*.parquet")):
        with path.open("r+b") as file:
            file.seek(200)
            file.write(b"damage" * 10)
    shutil.rmtree(calibrated_study / "results")
    claimloop.run(calibrated_study)
    assert tables(calibrated_study) == old
    assert not pairs_read


def test_two_runs_at_once_while_answers_arrive(study):
    add_posts(study)
    log, given = AnswerLog(study / "answers.sqlite"), 0
    with start(study) as one, start(study) as other:
        while one.poll() is None or other.poll() is None:
            given += log.append([entry(given)])
            time.sleep(0.2)
    assert (one.returncode, other.returncode) == (0, 0)
    assert len(log.entries()) == given
    assert query(study, "SELECT count(*), count(DISTINCT doc_id) FROM documents").row(0) == (220, 220)


def test_a_notebook_that_holds_the_database_keeps_its_own_tables(study):
    add_posts(study, 2)
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); c.sql('CREATE TABLE mine AS SELECT 7')"
    hold += "; print(flush=True); input()"
    command = [sys.executable, "-c", hold, study / "results" / "study.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as notebook:
        notebook.stdout.readline()
        claimloop.run(study)
        notebook.kill()
    assert query(study, "SELECT count(*) FROM documents").item() == 182
    with duckdb.connect(study / "results" / "study.edited-1.duckdb") as aside:
        assert aside.sql("FROM mine").fetchall() == [(7,)]


def test_a_moved_study_needs_no_network_and_no_rescoring(calibrated_study, tmp_path):
    old = tables(calibrated_study)
    moved = calibrated_study.rename(tmp_path / "Thèse [final] année=2 'v2' 100%")
    edit(moved, "[measures.complaints]", '[claims.rain]\ntext = "It rained."\n[measures.complaints]')
    with start(moved, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        message = process.communicate()[1]
    assert process.returncode == 0, message
    assert "Scoring for rain" in message
    assert "Scoring for taxes" not in message
    assert [row for row in tables(moved)["matches"] if "rain" not in row] == old["matches"]


def test_without_the_network_a_missing_model_is_named(study, tmp_path):
    edit(study, "The buses are late.", "Buses run late.")
    with start(study, env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "MiniLM" in message.splitlines()[-1]
    assert "online" in message.splitlines()[-1]


def test_a_run_backs_the_answers_up_and_the_copy_restores_them(calibrated_study):
    old = tables(calibrated_study)
    (calibrated_study / "answers.sqlite").write_bytes(b"damaged" * 1000)
    with pytest.raises(claimloop.ClaimloopError, match="backups/"):
        claimloop.run(calibrated_study)
    shutil.copy(max(calibrated_study.glob("backups/*")), calibrated_study / "answers.sqlite")
    claimloop.run(calibrated_study)
    assert tables(calibrated_study) == old


def test_a_log_from_a_newer_release_is_refused_untouched(tmp_path):
    log = AnswerLog(tmp_path / "answers.sqlite")
    log.append([entry(1)])
    with closing(sqlite3.connect(log.path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = log.path.read_bytes()
    for use in (log.entries, lambda: log.append([entry(2)])):
        with pytest.raises(claimloop.ClaimloopError, match="newer claimloop"):
            use()
    assert log.path.read_bytes() == before


def test_an_older_log_is_copied_and_then_migrated(tmp_path, monkeypatch):
    log = AnswerLog(tmp_path / "answers.sqlite")
    log.append([entry(1)])
    monkeypatch.setattr(answers, "MIGRATIONS", [*answers.MIGRATIONS, ["CREATE TABLE later (x)"]])
    log.append([entry(2)])
    assert [e.doc_id for e in log.entries()] == ["1", "2"]
    (copy,) = tmp_path.glob("backups/*format1*")
    assert [e.doc_id for e in AnswerLog(copy).entries()] == ["1"]


def test_the_log_takes_a_request_once_and_cannot_be_edited(tmp_path):
    log, answer = AnswerLog(tmp_path / "answers.sqlite"), entry(1)
    assert (log.append([answer]), log.append([answer])) == (1, 0)
    with (
        closing(sqlite3.connect(log.path)) as connection,
        pytest.raises(sqlite3.DatabaseError, match="append"),
    ):
        connection.execute("DELETE FROM entries")
