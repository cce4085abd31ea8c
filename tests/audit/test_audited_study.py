"""The audit as a researcher meets it, on the town's study."""

import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest
import town
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import claimloop
from claimloop.cli.main import app
from claimloop.estimation.audit_tables import audit_tables
from claimloop.state.auditing import Auditing
from claimloop.state.audits import audit_inputs
from claimloop.state.plan import Plan
from claimloop.state.study import Study

POSTS = town.posts()
TOPICS = {"taxes": ["taxes"], "buses": ["buses"], "complaints": ["taxes", "buses"]}


def true_share(claim, posts=POSTS):
    return posts["topic"].is_in(TOPICS[claim]).fill_null(False).mean()


def row(study, table, claim="taxes"):
    return town.query(study, f"FROM {table} WHERE claim = '{claim}'").row(0, named=True)


def auditing(study, name="taxes"):
    return Auditing(Plan(Study(study)), name)


@pytest.fixture(scope="module")
def _audited_once(_calibrated_once, tmp_path_factory):
    folder = shutil.copytree(_calibrated_once, tmp_path_factory.mktemp("audited") / "town")
    assert claimloop.status(_calibrated_once).next_step.startswith("claimloop audit")
    rules = Study(folder).shards.read("calibrations")
    return folder, rules, claimloop.audit(folder, labels=folder / "gold.csv", budget=50)


@pytest.fixture
def audited(_audited_once):
    """Shared: read it, and change only copies."""
    return _audited_once[0]


@pytest.fixture
def copy(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "town")


def test_a_label_file_gives_estimates_for_claims_and_measures(_audited_once):
    study, _, done = _audited_once
    for claim in done.status.claims:
        published = row(study, "prevalence", claim.claim)
        assert published["estimate_low"] <= true_share(claim.claim) <= published["estimate_high"]
        assert published["estimate_high"] - published["estimate_low"] < 0.25
        assert (claim.estimate, claim.estimate_note) == (published["estimate"], None)
    assert done.status.next_step.startswith("Nothing")
    answers = town.query(study, "FROM answers WHERE purpose = 'audit' AND position IS NULL")
    assert dict(answers["claim"].value_counts().rows()) == dict.fromkeys(TOPICS, 50)


def test_audit_answers_never_train_the_calibration(_audited_once):
    study, rules, _ = _audited_once
    assert_frame_equal(Study(study).shards.read("calibrations"), rules)
    assert {answer.purpose for answer in Study(study).answers("taxes")} == {"calibration"}


def test_estimates_are_split_by_period_and_group(audited):
    estimates = town.query(audited, "FROM estimates WHERE claim = 'taxes'")
    assert estimates.filter(kind="period")["first_day"].dt.month().to_list() == [9, 10, 11]
    totals = estimates.group_by("facet").agg(pl.sum("documents", "answers"))
    assert sorted(totals.rows()) == [(facet, 180, 50) for facet in ("all", "channel", "party", "period")]
    gap = town.query(audited, "FROM differences WHERE claim = 'taxes' AND facet = 'party'").row(0, named=True)
    parties = dict(estimates.filter(facet="party").select("level", "estimate").rows())
    assert gap["difference"] == pytest.approx(parties[gap["level"]] - parties[gap["versus"]])
    curve = town.query(audited, "FROM corrected_series WHERE claim = 'taxes'")
    assert curve["period"].equals(town.query(audited, "FROM series WHERE claim = 'taxes'")["period"])
    assert curve["estimate"].null_count() == 0
    assert set(town.query(audited, "FROM error_tests")["kind"]) == {"period", "group", "length"}


def test_the_regression_table_has_the_stored_probabilities(audited):
    table = town.query(audited, "FROM audit_documents WHERE claim = 'taxes'")
    drawn = table.filter("drawn")
    assert (table.height, drawn.height, table["answer"].count()) == (180, 50, 50)
    assert (drawn["answer"] / drawn["probability"]).sum() / 180 == pytest.approx(
        row(audited, "prevalence")["estimate"]
    )
    with closing(sqlite3.connect(audited / "answers.sqlite")) as log:
        query = (
            "SELECT doc_id, 1 / weight FROM sample_items JOIN entries USING (sample) WHERE subject = 'taxes'"
        )
        stored = dict(log.execute(query.replace("doc_id", "sample_items.doc_id") + " AND purpose = 'draw'"))
    assert stored == pytest.approx(dict(drawn.select("doc_id", "probability").rows()))


def test_the_tables_are_rebuilt_from_frames_without_texts_or_real_ids(audited):
    inputs = audit_inputs(Plan(Study(audited)))
    for name in ("frame", "answers", "documents"):
        inputs[name] = inputs[name].with_columns(pl.col("doc_id").str.reverse())
    for name, table in audit_tables(inputs).items():
        published = town.query(audited, f"FROM {name}")
        both = (own.drop("doc_id", strict=False) for own in (table, published))
        assert_frame_equal(*both, check_row_order=name != "audit_documents")


def test_a_complete_audit_grows_only_by_doubling_and_says_so(copy):
    labels = {"labels": copy / "gold.csv", "claims": ["taxes"]}
    with pytest.raises(claimloop.ClaimloopError, match="at least 100"):
        claimloop.audit(copy, budget=60, **labels)
    (taxes, *_) = claimloop.audit(copy, budget=400, **labels).status.claims
    assert [taxes.estimate_low, taxes.estimate_high] == pytest.approx([true_share("taxes")] * 2)
    assert "enlarged" in taxes.estimate_note


def test_later_documents_are_outside_the_audit_until_it_is_topped_up(copy):
    before = row(copy, "estimates")
    later = POSTS.filter(topic="taxes").with_columns(pl.col("id") + "7", time=pl.lit("2021-11-15T12:00:00"))
    later.write_csv(copy / "posts" / "later.csv")
    everything = pl.concat([POSTS, later])
    (taxes, *_) = claimloop.run(copy).claims
    assert f"{later.height} of {everything.height} documents are outside" in taxes.estimate_note
    assert taxes.next_step == "Top up its audit."
    assert row(copy, "estimates") == before
    assert taxes.estimate_low <= true_share("taxes", everything) <= taxes.estimate_high

    kept = everything.with_row_index().filter(pl.col("index") % 5 > 0).drop("index")
    (copy / "posts" / "later.csv").unlink()
    kept.write_csv(copy / "posts" / "first.csv")
    town.truth(kept).write_csv(copy / "gold.csv")
    (taxes, *_) = claimloop.audit(copy, labels=copy / "gold.csv", claims=["taxes"]).status.claims
    assert taxes.estimate_note is None
    assert taxes.estimate_low <= true_share("taxes", kept) <= taxes.estimate_high < taxes.estimate_low + 0.25
    assert (row(copy, "audits")["draws"], row(copy, "audits")["documents"]) == (2, kept.height)


def test_a_run_on_a_range_gets_the_estimate_for_that_range(copy):
    (copy / ".claimloop" / "scope.json").unlink()
    (taxes, *_) = claimloop.run(copy, start="2021-11").claims
    assert (
        taxes.estimate_low
        <= true_share("taxes", POSTS.filter(pl.col("time") > "2021-11"))
        <= taxes.estimate_high
    )
    assert "not of the whole corpus" in taxes.estimate_note
    assert row(copy, "audits")["documents"] == 58


def test_recalibrating_keeps_the_estimate_and_rewording_sets_it_aside(copy):
    before = row(copy, "prevalence")
    town.edit(copy, "[scoring]", '[calibration]\nmethod = "bisection"\n\n[scoring]')
    town.edit(copy, "[study]", "[audit]\nbreaks = [2021-10-15]\n\n[study]")
    town.edit(copy, "The buses are late.", "Taxes are too high")
    shutil.rmtree(copy / ".claimloop" / "shards")
    taxes, buses, complaints = claimloop.run(copy).claims
    assert (taxes.estimate, taxes.estimate_high) == (before["estimate"], before["estimate_high"])
    assert (buses.estimate, complaints.estimate) == (None, None)
    periods = town.query(copy, "FROM estimates WHERE kind = 'period'")["level"]
    assert periods.to_list() == ["2021-09-01 to 2021-10-14", "2021-10-15 to 2021-11-29"]


def test_labels_that_miss_the_sample_give_no_estimate_but_a_sheet(study):
    town.truth(POSTS.head(90)).write_csv(study / "some.csv")
    sheet = study / "sheet.csv"
    done = claimloop.audit(study, labels=study / "some.csv", sheet=sheet, budget=30, claims=["taxes"])
    assert "have no answer" in done.stopped["taxes"]
    assert "no estimate until" in row(study, "prevalence")["estimate_note"]
    assert row(study, "prevalence")["estimate"] is None
    assert town.query(study, "FROM estimates").is_empty()
    assert town.query(study, "FROM audit_documents").is_empty()
    with pytest.raises(claimloop.ClaimloopError, match="may hold answers"):
        claimloop.audit(study, sheet=sheet)

    blank = pl.read_csv(sheet, infer_schema=False)
    assert blank["id"].str.starts_with("'").all(), "a spreadsheet would round them"
    topics = dict(POSTS.select("text", "topic").rows())
    answers = ["unsure", *("yes" if topics[text] == "taxes" else "no" for text in blank["text"][1:])]
    blank.with_columns(answer=pl.Series(answers)).write_csv(sheet)
    (taxes, *_) = claimloop.audit(study, labels=sheet, budget=100).status.claims
    assert (taxes.state, row(study, "audits")["size"], row(study, "audits")["unsure"]) == (
        "uncalibrated",
        30,
        1,
    )
    assert taxes.estimate_low <= true_share("taxes") <= taxes.estimate_high


def test_in_the_terminal_the_size_comes_first_and_an_answer_can_be_undone(calibrated_study):
    keys = "\n".join(["many", "3", "y", "z", "n", "n", "u", ""])
    result = CliRunner().invoke(app, ["audit", str(calibrated_study), "--claim", "buses"], input=keys)
    assert result.output.index("expected width") < result.output.index("question 1 of")
    assert "corrected share" in result.output
    given = town.query(calibrated_study, "FROM answers WHERE purpose = 'audit'")["answer"]
    assert given.to_list() == ["no", "no", "unsure"]

    first, second = auditing(calibrated_study), auditing(calibrated_study)
    widths = [size.width for size in first.sizes()]
    assert widths == sorted(widths, reverse=True)
    first.draw(100)
    first.draw(20)
    question = first.next_question()
    assert second.next_question(taken=[question.key]) != question
    for _ in range(2):
        first.record(question, {"ana": "yes"}, request_id="click")
    assert (second.progress().size, second.progress().answered) == (20, 1)
    with pytest.raises(claimloop.ClaimloopError, match="Finish it first"):
        second.draw(50)
    assert first.undo("ana", "click") == question == second.next_question()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"budget": 0}, "at least 1"), ({"claims": ["tax"]}, "Did you mean 'taxes'"), ({}, "None of the ids")],
)
def test_bad_input_names_its_cause(audited, tmp_path, options, message):
    (tmp_path / "labels.csv").write_text("id,claim,answer\nelsewhere,taxes,yes\n", encoding="utf-8")
    with pytest.raises(claimloop.ClaimloopError, match=message):
        claimloop.audit(audited, labels=tmp_path / "labels.csv", **options)
