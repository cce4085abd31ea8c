"""Measures and counts against plain Python over sets."""

from datetime import date, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from claimloop.estimation.matching import GRADES, MATCH, POSSIBLE, SURE, with_measures
from claimloop.estimation.series import COUNTS, over_time
from claimloop.estimation.tally import Counter, Tally
from claimloop.settings import Measure

CLAIMS = ["a", "b", "c"]
CUTS = {"": MATCH, "_band_low": SURE, "_band_high": POSSIBLE}
DAYS = [date(2021, 1, 1) + timedelta(n) for n in range(3)]
# A document is its day, its author, and each passage's grade for each claim.
DOCUMENTS = st.lists(
    st.tuples(
        st.sampled_from([None, *DAYS]),
        st.sampled_from([None, "x", "y", "z"]),
        st.lists(st.fixed_dictionaries(dict.fromkeys(CLAIMS, st.integers(0, SURE))), min_size=1, max_size=3),
    ),
    max_size=10,
)


def measures_of(names):
    parts = st.lists(st.sampled_from(names), max_size=2)
    return st.fixed_dictionaries(dict.fromkeys(["any", "all", "none"], parts)).filter(
        lambda m: any(m.values())
    )


def frames(documents):
    units = [
        (str(n), p, grades)
        for n, (_, _, passages) in enumerate(documents)
        for p, grades in enumerate(passages)
    ]
    rows = [
        (doc_id, p, claim, None, grade)
        for doc_id, p, grades in units
        for claim, grade in grades.items()
        if grade
    ]
    passages = pl.DataFrame(
        [unit[:2] for unit in units], schema={"doc_id": pl.String, "position": pl.Int32}, orient="row"
    )
    return pl.DataFrame(rows, schema=GRADES, orient="row"), passages


@given(DOCUMENTS, measures_of(CLAIMS), measures_of([*CLAIMS, "inner"]))
def test_a_measure_is_the_logic_of_its_documents_and_its_band_takes_the_worst_case(documents, inner, outer):
    definitions = {"inner": inner, "outer": outer}

    def holds(name, passages, cut):
        if name in CLAIMS:
            return any(grades[name] >= cut for grades in passages)
        parts = definitions[name]
        return (
            (not parts["any"] or any(holds(part, passages, cut) for part in parts["any"]))
            and all(holds(part, passages, cut) for part in parts["all"])
            and not any(holds(part, passages, SURE + POSSIBLE - cut) for part in parts["none"])
        )

    grades, passages = frames(documents)
    one_coders = passages.with_columns(claim=pl.lit("a"), coder=pl.lit("ada"), grade=pl.lit(SURE, pl.Int8))
    found = with_measures(
        pl.concat([grades, one_coders]),
        passages,
        {name: Measure(**parts) for name, parts in definitions.items()},
    )
    for name in definitions:
        for cut in CUTS.values():
            expected = {str(n) for n, (_, _, own) in enumerate(documents) if holds(name, own, cut)}
            assert set(found.filter(pl.col("grade") >= cut, claim=name)["doc_id"]) == expected


def counts(documents, banded=True, has_authors=True):
    rows = [(str(n), day, author, len(passages)) for n, (day, author, passages) in enumerate(documents)]
    schema = {"doc_id": pl.String, "day": pl.Date, "author": pl.String, "passages": pl.Int64}
    tally = Tally.of(frames(documents)[0].lazy(), pl.LazyFrame(rows, schema=schema, orient="row"))
    claims = pl.DataFrame({"claim": CLAIMS, "state": "calibrated", "banded": banded}).with_columns(
        coder=pl.lit(None, pl.String)
    )
    return Counter(tally, {}, has_authors).count(claims, {"day": pl.DataFrame({"period": DAYS})})["day"]


@given(DOCUMENTS)
def test_documents_passages_and_known_authors_are_each_counted_once(documents):
    for row in counts(documents).iter_rows(named=True):
        own = [
            (author, [grades[row["claim"]] for grades in passages])
            for day, author, passages in documents
            if day == row["period"]
        ]
        for name, cut in {f"{{}}{end}": cut for end, cut in CUTS.items()}.items() | {("total_{}", 0)}:
            matched = [author for author, grades in own if max(grades) >= cut]
            assert row[name.format("documents")] == len(matched)
            assert row[name.format("authors")] == len(set(matched) - {None})
            assert row[name.format("passages")] == sum(grade >= cut for _, grades in own for grade in grades)


@given(st.randoms(use_true_random=True))
def test_an_author_counts_once_in_each_period_and_group_across_months_and_years(luck):
    days = [None, *(date(2020, 12, 20) + timedelta(n) for n in range(0, 50, 2))]
    rows = [
        (str(n), luck.choice(days), luck.choice([None, *"uvwxyz"]), luck.choice("pq"), luck.randint(0, SURE))
        for n in range(luck.randint(0, 60))
    ]
    schema = {"doc_id": pl.String, "day": pl.Date, "author": pl.String, "party": pl.String, "grade": pl.Int8}
    table = pl.LazyFrame(rows, schema=schema, orient="row")
    grades = table.select("doc_id", "grade", claim=pl.lit("a"), coder=pl.lit(None, pl.String))
    tally = Tally.of(grades, table.drop("grade").with_columns(passages=1))
    starts = {
        None: lambda day: None,
        "week": lambda day: day and day - timedelta(day.weekday()),
        "month": lambda day: day and day.replace(day=1),
        "year": lambda day: day and day.replace(month=1, day=1),
    }
    values = pl.Series("value", ["q", "p"])
    views = {
        length: values.to_frame().join(pl.DataFrame({"period": list({*map(start, days[1:])})}), how="cross")
        for length, start in starts.items()
    }
    claims = grades.select("claim", "coder").clear(1).with_columns(claim=pl.lit("a"), banded=True).collect()
    for length, found in Counter(tally, {"party": values}, True).count(claims, views, "party").items():
        for row in found.iter_rows(named=True):
            own = [r for r in rows if (starts[length](r[1]), r[3]) == (row["period"], row["value"])]
            for name, cut in {f"{{}}{end}": cut for end, cut in CUTS.items()}.items() | {("total_{}", 0)}:
                authors = [author for _, _, author, _, grade in own if grade >= cut]
                assert row[name.format("documents")] == len(authors)
                assert row[name.format("authors")] == len(set(authors) - {None})


def test_what_is_unknown_is_null_and_never_zero():
    documents = [(DAYS[0], None, [{"a": 0, "b": 0, "c": 0}])]
    row = counts(documents, banded=False, has_authors=False).row(0, named=True)
    assert {name for name in [*COUNTS, "total_authors"] if row[name] is not None} == {"documents", "passages"}
    periods = (
        counts(documents)
        .filter(claim="a")
        .with_columns(
            coverage=pl.Series(["complete", "no data", "not run"]),
            stray=False,
            documents_read=1,
            supplied_total=9,
        )
    )
    shown = ["partial", "coverage", "documents", "total_documents", "documents_read"]
    assert over_time(periods, sampled=False).select(shown).rows() == [
        (False, "complete", 0, 1, 1),
        (True, "no data", None, 0, 1),
        (True, "not run", None, None, None),
    ]
    assert over_time(periods, sampled=True).select(*shown, "supplied_total").row(0) == (
        True,
        "sample",
        0,
        1,
        None,
        None,
    )
