"""A study's tables from a bundle's data, by the same functions that made them."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import polars as pl
from polars.testing import assert_frame_equal

from claimloop.calibration.agreement import agreement
from claimloop.calibration.consensus import VALUES
from claimloop.calibration.rule import Rule
from claimloop.estimation import breakdowns as counting
from claimloop.estimation.audit_schemas import TABLES, of_viewpoints
from claimloop.estimation.audit_tables import audit_tables, curves, with_estimates
from claimloop.estimation.breakdowns import MISSING, OTHER, Counted, split_column
from claimloop.estimation.calendar import EVERY
from claimloop.estimation.flow import flow
from claimloop.estimation.matching import GRADES, grade, matched_documents, matches_table, with_measures
from claimloop.estimation.peaks import find_peaks
from claimloop.estimation.tally import Tally
from claimloop.estimation.type_filter import of_wanted_types
from claimloop.settings import Settings

Tables = Mapping[str, pl.LazyFrame]

REBUILT = [
    *("flow", "matches", "series", "coder_series", "period_series", "group_series", "group_totals"),
    *("peaks", "prevalence", "agreement", *TABLES),
]


def rebuild_tables(data: Tables, settings: Settings, how: Mapping[str, Any]) -> dict[str, pl.LazyFrame]:
    """The tables of `REBUILT` but `agreement`. `how` holds the plain fields of `Counted`."""
    passages = data["passages"].collect()
    grades = of_wanted_types(_grades(data), passages, settings.type_filters)
    graded = with_measures(grades, passages, settings.ordered_measures()).lazy()
    counted, types = _counted(data, graded, how), None
    if settings.needs_sentence_types:
        types = data["passages"]
        counted = replace(counted, typed=Tally.by_type(graded, data["documents"], types))
    counts = counting.breakdowns(counted).lazy()
    series, team = counting.series(counts, counted.period).lazy(), pl.col("coder").is_null()
    kept = data["documents"].select(reason=pl.lit(None, pl.String), len=pl.len())
    found = {
        "flow": flow(pl.concat([data["excluded"], kept]).collect()).lazy(),
        "matches": matches_table(graded, counted.team.lazy(), types),
        "series": series.filter(team).drop("coder"),
        "coder_series": series.filter(~team),
        **counting.as_tables(counts),
    }
    found["peaks"] = find_peaks(found["period_series"].collect(), counted.tally.matches).lazy()
    return found | _audited(data, graded, counted, counts, settings, "document")


def rebuild_viewpoints(data: Tables, settings: Settings, how: Mapping[str, Any]) -> dict[str, pl.LazyFrame]:
    """The viewpoints' prevalence and audit. Their statements stand in the place of documents."""
    theirs = ("documents", "values", "rules", "audit_frame", "audit_answers")
    own = {**data, **{name: data[f"viewpoint_{name}"] for name in theirs}}
    graded = _grades(own).lazy()
    counted = _counted(own, graded, how)
    counts = counting.breakdowns(replace(counted, splits=[])).lazy()
    return of_viewpoints(_audited(own, graded, counted, counts, settings, "statement"))


def rebuild_agreement(answers: pl.DataFrame, published: pl.DataFrame) -> pl.LazyFrame:
    """`published` says only which claims and purposes to compare the coders on."""
    rows = []
    for about in published.select("claim", "purpose").iter_rows(named=True):
        questions = answers.filter(**about).group_by("doc_id", "position").agg("answer")["answer"].to_list()
        rows.append(about | asdict(agreement([VALUES[answer] for answer in given] for given in questions)))
    return pl.LazyFrame(rows, schema=published.schema)


def is_same(rebuilt: pl.LazyFrame, published: pl.LazyFrame) -> bool:
    """But for the order of rows, and for rounding in the ninth digit."""
    try:
        assert_frame_equal(rebuilt, published, check_row_order=False, rel_tol=1e-8, abs_tol=1e-8)
    except AssertionError:
        return False
    return True


def _counted(data: Tables, grades: pl.LazyFrame, how: Mapping[str, Any]) -> Counted:
    periods = data["periods"].collect()
    return Counted(
        tally=Tally.of(grades, data["documents"]),
        claims=data["rules"].select("claim", "coder", "state", "banded").collect(),
        calendars={
            length: own.drop("period_length")
            for length in EVERY
            if (own := periods.filter(period_length=length)).height or length == how["period"]
        },
        rows_read=data["rows_read"],
        **how,
    )


def _grades(data: Tables) -> pl.DataFrame:
    found, values = [pl.DataFrame(schema=GRADES)], data["values"]
    for row in data["rules"].drop_nulls("method").collect().iter_rows(named=True):
        rule = Rule(
            **{name: row[name] for name in ("method", "threshold", "threshold_low", "threshold_high")}
        )
        own = values.filter(pl.col("coder").eq_missing(row["coder"]), claim=row["claim"]).collect()
        graded = own.with_columns(grade=grade(rule, own["value"].to_numpy()))
        found.append(graded.filter(pl.col("grade") > 0).select(*GRADES))
    return pl.concat(found)


def _audited(
    data: Tables, grades: pl.LazyFrame, counted: Counted, counts: pl.LazyFrame, settings: Settings, item: str
) -> dict[str, pl.LazyFrame]:
    """`prevalence` and the audit's tables."""

    def unlumped(number: int) -> pl.Expr:
        """A lumped value is too rare to be one of the audit's groups, and so is a value of a single row."""
        value = pl.col(split_column(number))
        alone = pl.format("{} {}", pl.lit(OTHER), "doc_id")
        return pl.when(value == OTHER).then(alone).when(value != MISSING).then(value)

    matches = matched_documents(grades).with_columns(match=True)
    frame = data["audit_frame"].join(matches, on=["claim", "doc_id"], how="left", maintain_order="left")
    inputs = {
        "frame": frame.with_columns(pl.col("match").fill_null(False)),
        "answers": data["audit_answers"],
        "documents": data["documents"].select("doc_id", "day", "language", "length"),
        "groups": data["documents"].select(unlumped(n).alias(name) for n, name in enumerate(counted.splits)),
        "claims": counted.team.lazy().select("claim", "state"),
        "series": curves(counting.series(counts, counted.period)).lazy(),
        "breaks": pl.LazyFrame({"day": settings.audit.breaks}, schema={"day": pl.Date}),
    }
    audit = audit_tables({name: table.collect() for name, table in inputs.items()}, item)
    found = {"prevalence": with_estimates(counting.prevalence(counts), audit)} | audit
    return {name: table.lazy() for name, table in found.items()}
