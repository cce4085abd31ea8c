"""The tables by group, the figures and the methods paragraph."""

import gzip
import json
import re
from base64 import b64decode
from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import dagster as dg
import polars as pl
import pytest
import town
from town import query

import claimloop
from claimloop import ClaimloopError
from claimloop.adapters.outputs import write_outputs
from claimloop.report.charts import charts
from claimloop.report.methods import methods
from claimloop.report.payload import payload
from claimloop.report.quantities import quantities
from claimloop.settings import FigureSettings


def with_settings(results, **changes):
    return replace(results, settings=results.settings.model_copy(update=changes))


def only(results, claim, state):
    """The results of one claim, as if it were in another state."""
    tables = {
        name: frame.filter(claim=claim) if "claim" in frame else frame
        for name, frame in results.tables.items()
    }
    tables = {
        name: frame.with_columns(state=pl.lit(state)) if "state" in frame else frame
        for name, frame in tables.items()
    }
    return replace(results, tables=tables)


def test_series_by_group_can_be_recounted_from_matches_and_documents(rich):
    recounted = """SELECT claim, party, date_trunc('month', time AT TIME ZONE 'UTC')::DATE, count(*),
        count(DISTINCT author) FROM matches JOIN documents USING (doc_id) GROUP BY ALL ORDER BY ALL"""
    published = """SELECT claim, value, period, documents, authors FROM group_series
        WHERE split = 'party' AND period_length = 'month' AND documents > 0 ORDER BY ALL"""
    assert query(rich, published).rows() == query(rich, recounted).rows()


def test_each_splits_groups_add_up_to_the_whole(rich):
    sums = """SELECT DISTINCT sum(documents), sum(total_documents), sum(documents_read)
        FROM {} WHERE claim = 'taxes' GROUP BY {}"""
    (whole,) = query(rich, sums.format("period_series", "period_length")).rows()
    assert query(rich, sums.format("group_totals", "split")).rows() == [whole]
    assert query(rich, sums.format("group_series", "split, period_length")).rows() == [whole]
    assert query(rich, "SELECT step, excluded, remaining FROM flow ORDER BY position").rows() == [
        ("rows read", 0, whole[2]),
        ("retweet", 6, whole[1]),
    ]
    assert query(rich, "SELECT count(DISTINCT value) FROM group_totals WHERE split = 'link'").item() == 61


def test_supplied_totals_cover_the_days_that_were_counted(rich):
    totals = dict(query(rich, "SELECT period, supplied_total FROM series WHERE claim = 'taxes'").rows())
    assert [totals[date(2021, *day)] for day in [(8, 30), (9, 6), (9, 20), (11, 29)]] == [500, 700, None, 100]


def test_each_figure_comes_in_four_formats_and_its_name_gives_its_state(rich):
    folder = rich / "results" / "figures"
    names = {path.stem for path in folder.glob("[!.]*")}
    plain = {"taxes", "taxes.corrected_share", "buses.uncalibrated", "complaints.uncalibrated"}
    assert len(names - plain) == 1
    for name in names | plain:
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        pdf = (folder / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
        words = " ".join(ElementTree.parse(folder / f"{name}.svg").getroot().itertext())
        assert ("not a finding" in words) == ("uncalibrated" in name)
        gap = pl.read_csv(folder / f"{name}.csv").filter(period="2021-09-20")
        assert gap.select("coverage", "value").unique().rows() == [("no data", None)]
    assert set(pl.read_csv(folder / f"{(names - plain).pop()}.csv")["group"]) == {"'=1+1", "forum"}


def test_only_changed_figures_are_drawn_and_a_failed_claim_loses_its_old_ones(results, tmp_path):
    results = with_settings(results, figures=[])
    _, *figures = write_outputs(tmp_path, only(results, "buses", "calibrated"), None, "1")
    (tmp_path / "figures" / "mine.png").write_text("mine")
    written = [path.stat().st_mtime_ns for path in figures]
    write_outputs(tmp_path, only(results, "buses", "calibrated"), None, "1")
    assert [path.stat().st_mtime_ns for path in figures] == written
    report, *_ = write_outputs(tmp_path, only(results, "buses", "failed"), None, "1")
    assert {path.stem for path in (tmp_path / "figures").glob("[!.]*")} == {"buses.failed", "mine"}
    assert "FAILED" in (tmp_path / "figures" / "buses.failed.svg").read_text(encoding="utf-8")
    assert 'id="findings"' not in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"split": "parti"}, "Did you mean 'party'"),
        ({"split": "party", "values": ["gren"]}, "Did you mean 'green'"),
        ({"split": "party", "show": "share_of_totals"}, "for the whole corpus"),
        ({"show": "corrected_share", "period": "day"}, "is by week"),
        ({"values": ["green"]}, "no 'split'"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(results, asked, message):
    with pytest.raises(ClaimloopError, match=message):
        charts(with_settings(results, figures=[FigureSettings(**asked)]))


def test_with_keywords_a_share_is_among_their_hits(results):
    results = with_settings(results, corpus=results.settings.corpus.model_copy(update={"keywords": ["tax*"]}))
    assert "among keyword hits" in quantities(results)["share_of_documents"].meaning
    assert "“tax*”" in methods(results)[0]


def test_the_methods_paragraph_has_the_studys_figures_and_cites_what_it_used(results):
    paragraph, references = methods(results)
    taxes, buses, _ = results.claims
    assert f"which left {taxes['total_documents']} documents" in paragraph
    assert f"(taxes, {taxes['documents']} matching documents, {taxes['share']:.1%})" in paragraph
    assert f"corrected prevalence was {taxes['estimate']:.1%}" in paragraph
    assert "not reported as findings: “The buses are late” (buses)" in paragraph
    assert f"{buses['share']:.1%}" not in paragraph
    assert "Krippendorff's alpha was 1.00" in paragraph
    assert "in a label file" in paragraph
    assert [reference.split(",")[0] for reference in references] == ["Chausson", "Fay"]


def test_the_methods_paragraph_reports_the_screen(results):
    claims = results.tables["claims"].with_columns(
        read_share=0.12, recall=0.96, recall_low=0.9, recall_high=0.99
    )
    paragraph, _ = methods(replace(results, tables=results.tables | {"claims": claims}))
    assert "12.0% of text–claim pairs" in paragraph
    assert "taxes 0.96 [0.90, 0.99]" in paragraph


def test_the_page_gives_up_its_largest_views_when_room_runs_out(results):
    def views(most):
        shared = json.loads(gzip.decompress(b64decode(payload(results, None, most)[0])))
        return {(view["period"], view["split"]) for view in shared["views"]}

    assert views(10**6) - views(10_000) == {("day", "link")}
    assert {("day", ""), ("all", "link")} <= views(0)


def test_dagster_shows_a_chart_for_each_claim(rich):
    with dg.DagsterInstance.from_config(str(rich / ".claimloop" / "dagster")) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("results"))
    shown = {
        name: entry.value
        for name, entry in event.asset_materialization.metadata.items()
        if name.endswith(".png")
    }
    assert set(shown) == {"taxes.png", "buses.uncalibrated.png", "complaints.uncalibrated.png"}
    for markdown in shown.values():
        assert b64decode(re.fullmatch(r"!\[.*\]\(data:image/png;base64,(.*)\)", markdown)[1]).startswith(
            b"\x89PNG"
        )


def test_a_corpus_of_decades_is_dated_by_its_days_and_not_its_weeks(study):
    old = town.posts(60, "1990-01-05", days=11_000, seed=5)
    old.write_csv(study / "posts" / "old.csv")
    claimloop.run(study)
    report = (study / "results" / "report.html").read_text(encoding="utf-8")
    assert f"Series run from {old['time'][0][:10]} to 2021-11-29" in report
