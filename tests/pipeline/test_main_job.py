"""From files to series, with a small real model, Dagster and DuckDB."""

import shutil
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
import town
from town import edit, query, tables

import claimloop


def test_every_row_is_a_document_or_an_exclusion(study):
    first = town.posts().row(0, named=True)
    odd = [
        first,
        first | {"id": "1", "text": "RT @user3: Taxes are far too high in the valley."},
        first | {"id": "2", "text": "Die Steuern in unserer kleinen Stadt sind leider viel zu hoch."},
        first | {"id": "3", "text": "https://example.org/a"},
        first | {"id": "4"},
    ]
    pl.DataFrame(odd).write_csv(study / "posts" / "odd.csv")
    status = claimloop.run(study)
    assert query(study, "SELECT doc_id, reason FROM exclusions ORDER BY row").rows() == [
        (first["id"], "duplicate id"),
        ("1", "retweet"),
        ("2", "other language"),
        ("3", "no words"),
    ]
    assert (status.rows, status.documents) == (185, 181)
    assert query(study, "SELECT count(*), count(party), count(channel) FROM documents").row(0) == (181,) * 3


def test_without_answers_the_results_are_marked_as_a_preview(study):
    status = claimloop.run(study)
    assert {claim.state for claim in status.claims} == {"uncalibrated"}
    assert query(study, "SELECT DISTINCT state, documents_band_low FROM series").rows() == [
        ("uncalibrated", None)
    ]
    assert (study / "results" / "figures" / "taxes.uncalibrated.png").exists()
    assert "calibrate" in status.next_step


def test_calibrated_matches_agree_with_the_truth(calibrated_study):
    for found in claimloop.evaluate(calibrated_study, calibrated_study / "gold.csv"):
        assert found.confusion.f1 > 0.85
        assert found.asked > 0
        assert found.asked + found.confusion.documents == 180
    assert not list((calibrated_study / "results" / "figures").glob("*uncalibrated*"))


def test_the_series_can_be_recounted_from_matches_and_documents(calibrated_study):
    recounted = """SELECT claim, date_trunc('week', time AT TIME ZONE 'UTC')::DATE, count(*),
        count(DISTINCT author) FROM matches JOIN documents USING (doc_id) GROUP BY ALL ORDER BY ALL"""
    published = "SELECT claim, period, documents, authors FROM series WHERE documents > 0 ORDER BY ALL"
    assert query(calibrated_study, published).rows() == query(calibrated_study, recounted).rows()
    matched = query(calibrated_study, "SELECT claim, list(doc_id) FROM matches GROUP BY claim")
    matched = {claim: set(ids) for claim, ids in matched.rows()}
    assert matched["complaints"] == matched["taxes"] | matched["buses"]


def test_a_second_run_loads_neither_a_model_nor_dagster(study):
    claimloop.run(study)
    written = (study / "results" / "study.duckdb").stat().st_mtime_ns
    code = "import sys, claimloop; claimloop.run(sys.argv[1]); print({'torch', 'dagster'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code, study], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"
    assert (study / "results" / "study.duckdb").stat().st_mtime_ns == written


def test_a_new_file_scores_only_its_own_texts(study, pairs_read):
    new = town.posts(3, "2021-08-15", days=1, seed=1).with_columns(pl.col("text") + " So be it.")
    new.write_csv(study / "posts" / "august.csv")
    claimloop.run(study)
    wordings = ["Taxes are too high.", "The buses are late."]
    assert sorted(pairs_read) == sorted((text, wording) for text in set(new["text"]) for wording in wordings)
    assert query(study, "SELECT count(*) FROM scores").item() == 2 * 183


def test_a_reworded_claim_scores_only_itself_and_going_back_restores_its_answers(
    calibrated_study, pairs_read
):
    before = tables(calibrated_study)
    edit(calibrated_study, "The buses are late.", "Buses run late.")
    buses = claimloop.run(calibrated_study).claims[1]
    assert (buses.state, buses.answers) == ("uncalibrated", 0)
    assert sorted(pairs_read) == [(text, "Buses run late.") for text in sorted(set(town.posts()["text"]))]
    edit(calibrated_study, "Buses run late.", "The buses are late.")
    claimloop.run(calibrated_study)
    assert tables(calibrated_study) == before


def test_a_backfill_in_pieces_equals_a_single_run(calibrated_study):
    whole = tables(calibrated_study)
    shutil.rmtree(calibrated_study / ".claimloop")
    shutil.rmtree(calibrated_study / "results")
    claimloop.run(calibrated_study, start="2021-11")
    covered = query(calibrated_study, "SELECT period, coverage, documents FROM series WHERE claim = 'taxes'")
    assert covered.row(0) == (date(2021, 8, 30), "not run", None)
    assert query(calibrated_study, "SELECT DISTINCT reason FROM exclusions").item() == "outside the range"
    claimloop.run(calibrated_study, end="2021-09-20")
    claimloop.run(calibrated_study, start="2021-09-21", end="2021-10")
    assert tables(calibrated_study) == whole


def test_a_samples_scores_and_answers_carry_over(tmp_path, pairs_read):
    study = town.write_study(tmp_path, town.posts(60))
    claimloop.run(study, sample=30)
    assert query(study, "SELECT count(*) FROM documents").item() == 30
    assert query(study, "SELECT bool_and(partial) FROM series").item()
    claimloop.calibrate(study, labels=study / "gold.csv", budget=10)
    status = claimloop.run(study)
    assert [claim.answers for claim in status.claims] == [10, 10, None]
    assert len(pairs_read) == len(set(pairs_read)) == 2 * town.posts(60)["text"].n_unique()


def test_until_passages_needs_no_model(tmp_path):
    study = town.write_study(tmp_path)
    edit(study, town.SMALL_MODEL, "./absent")
    claimloop.run(study, until="passages")
    assert query(study, "SELECT count(*) FROM passages").item() == 180
    assert "scores" not in tables(study)
    claimloop.run(study, start="2021-11", until="passages")
    assert query(study, "SELECT DISTINCT month(day) FROM documents").item() == 11


def test_a_corrected_label_file_replaces_its_earlier_answers(calibrated_study):
    asked, answer = query(calibrated_study, "SELECT doc_id, answer FROM answers WHERE claim = 'taxes'").row(0)
    (calibrated_study / "mended.csv").write_text(f"id,claim,answer\n{asked},taxes,unsure\n")
    claimloop.calibrate(calibrated_study, labels=calibrated_study / "mended.csv")
    now = query(calibrated_study, f"SELECT answer FROM answers WHERE claim = 'taxes' AND doc_id = '{asked}'")
    assert now.item() == "unsure" != answer


@pytest.mark.parametrize("method", ["bisection", "learned"])
def test_a_long_document_inherits_the_match_of_any_sentence(study, method):
    filler = "It rained all afternoon in the valley. " * 10
    texts = [filler + "Taxes are far too high in the valley. " + filler, filler * 2]
    long = town.posts(2, seed=2).with_columns(text=pl.Series(texts))
    long.write_csv(study / "posts" / "long.csv")
    edit(study, "[scoring]", f'[calibration]\nmethod = "{method}"\n\n[scoring]')
    topics = dict(town.posts().select("text", "topic").rows()) | {
        "Taxes are far too high in the valley.": "taxes"
    }
    claimloop.calibrate(study, ask=lambda p: "yes" if topics.get(p.question.text) == p.claim else "no")
    claimloop.run(study)
    matched = set(query(study, "SELECT doc_id FROM matches WHERE claim = 'taxes'")["doc_id"])
    assert matched & set(long["id"]) == {long["id"][0]}
    assert query(study, "SELECT total_passages, total_documents FROM prevalence").row(0) == (221, 182)


def test_a_removed_document_leaves_the_results_and_the_shards(calibrated_study):
    gone = query(calibrated_study, "SELECT doc_id FROM answers").item(0, 0)
    town.posts().filter(pl.col("id") != gone).write_csv(calibrated_study / "posts" / "first.csv")
    claimloop.run(calibrated_study)
    assert not any(gone in row for rows in tables(calibrated_study).values() for row in rows)
    for path in (calibrated_study / ".claimloop" / "shards").rglob("*.parquet"):
        assert gone not in pl.read_parquet(path).get_column("doc_id", default=pl.Series(dtype=pl.String))


@pytest.mark.parametrize("setting", ['keywords = ["zeppelin"]', 'languages = ["fi"]\nkeywords = ["heron"]'])
def test_a_study_whose_filters_leave_nothing_says_so(study, setting):
    edit(study, 'keep = ["channel"]', setting)
    status = claimloop.run(study)
    assert status.documents == 0
    assert "Every row is excluded" in status.next_step


def test_a_study_without_times_gives_totals(study):
    edit(study, 'time = "time"\n', "")
    status = claimloop.run(study)
    assert query(study, "FROM series").is_empty()
    assert status.claims[0].share == status.claims[0].matches / 180 > 0
