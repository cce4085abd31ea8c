"""The audit's statistics, on invented frames."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from claimloop.estimation import sampling
from claimloop.estimation.audit_tables import audit_tables
from claimloop.estimation.census import Census
from claimloop.estimation.error_rates import compare_errors, oversampling
from claimloop.estimation.facets import by_group, by_period
from claimloop.estimation.intervals import Domain, accuracy, corrected, difference, share
from claimloop.state.audits import FRAME


def corpus(seed, size=4000, prevalence=0.1, skill=2.5, hidden=0.0):
    """True labels, matches and values. `hidden` of the positives are unread."""
    luck = np.random.default_rng(seed)
    gold = luck.random(size) < prevalence
    value = luck.normal(skill * gold)
    value[gold & (luck.random(size) < hidden) | (value < 0)] = np.nan
    return gold, value > 1.8, value


def audits(match, value, size, count, seed=0):
    stratum, luck = sampling.stratify(match, value, size), np.random.default_rng(seed)
    nothing = np.zeros(stratum.max() + 1, int)
    counts = sampling.allocate(stratum, match, sampling.guess(match, value), size, nothing)
    return stratum, np.array([sampling.draw(stratum, stratum >= 0, counts, luck) for _ in range(count)])


def coverage(found, truth):
    return np.mean((found.low <= truth + 1e-8) & (truth - 1e-8 <= found.high))


def counted(frame, sample, yes, unsure=0):
    frame, sample, yes = np.array(frame), np.array(sample), np.array(yes)
    return Domain(frame, sample, frame, yes, sample - yes - unsure, np.zeros_like(yes) + unsure)


@pytest.mark.parametrize("yes", [0, 1, 7, 100, 200])
def test_one_stratum_gives_nearly_the_clopper_pearson_interval(yes):
    found, exact = share(counted([10**7], [200], [yes])), stats.binomtest(yes, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.001)


def test_a_large_stratum_without_a_yes_keeps_its_doubt():
    found = share(counted([100, 99_900], [50, 50], [50, 0]))
    assert found.estimate == pytest.approx(0.001)
    assert found.high > 0.06


def test_unsure_answers_are_bounds():
    found = share(counted([5000], [100], [20], unsure=10))
    assert found.low == share(counted([5000], [100], [20])).low
    assert found.high == share(counted([5000], [100], [30])).high
    assert found.estimate == pytest.approx(20 / 90)


def test_a_stratum_whose_sample_was_deleted_may_hold_anything():
    found = share(counted([700, 300], [700, 0], [70, 0]))
    assert (found.low, found.high) == pytest.approx((0.07, 0.37))


@pytest.mark.parametrize(
    "study",
    [{"prevalence": 0.02}, {"prevalence": 0.03, "hidden": 0.5}, {"skill": 0}, {"prevalence": 0.5}],
    ids=str,
)
def test_estimates_are_unbiased_and_their_intervals_hold_the_truth(study):
    gold, match, value = corpus(1, **study)
    stratum, drawn = audits(match, value, 100, 600)
    early = np.arange(len(gold)) < 1500

    def domain(inside):
        return Domain.of(stratum, inside, drawn, gold[drawn].astype(float))

    overall = share(domain(stratum >= 0))
    assert abs(overall.estimate.mean() - gold.mean()) < 4 * stats.sem(overall.estimate)
    rates = accuracy(domain(match), domain(~match))
    truths = [
        (overall, gold.mean()),
        (difference(share(domain(early)), share(domain(~early))), gold[early].mean() - gold[~early].mean()),
        (rates["precision"], gold[match].mean()),
        (rates["recall"], match[gold].mean()),
        (rates["f1"], 2 * (gold & match).sum() / (gold.sum() + match.sum())),
        (rates["false_match_rate"], match[~gold].mean()),
    ]
    assert min(coverage(found, truth) for found, truth in truths) >= 0.93


def test_a_good_model_narrows_the_interval_about_as_foretold():
    gold, match, value = corpus(2, prevalence=0.04, skill=4)
    stratum, drawn = audits(match, value, 200, 200)
    domain = Domain.of(stratum, stratum >= 0, drawn, gold[drawn].astype(float))
    width, exact = np.mean(share(domain).high - share(domain).low), stats.binomtest(8, 200).proportion_ci()
    assert width < 0.85 * (exact.high - exact.low)
    assert (
        width < sampling.expected_width(stratum, sampling.guess(match, value), domain.sample[0]) < 2 * width
    )


def test_the_curve_restores_a_rise_that_errors_flatten_but_needs_a_model_with_skill():
    def curve(precise, missed):
        matches, others = counted([10**5], [10**4], [precise]), counted([9 * 10**5], [10**4], [missed])
        rates = accuracy(matches, others)
        recall, false = rates["recall"], rates["false_match_rate"]
        true = np.array([0.02, 0.08])
        return corrected(true * recall.estimate + (1 - true) * false.estimate, np.full(2, 1e5), recall, false)

    found = curve(7000, 333)
    assert found.estimate == pytest.approx([0.02, 0.08])
    assert found.low[0] < 0.02 < found.high[0] < found.low[1]
    assert np.isnan(curve(1000, 1000).estimate).all()


def test_errors_are_found_to_differ_only_when_they_do():
    def rejections(drift, later_favour):
        gold, match, _ = corpus(3, size=40_000, prevalence=0.3)
        luck, late = np.random.default_rng(0), np.arange(len(gold)) % 2
        match = match & ~((late == 1) & (luck.random(len(gold)) < drift))
        chance = 0.003 * np.where(match, np.where(late, later_favour, 2), 1)
        samples = [np.flatnonzero(luck.random(len(gold)) < chance) for _ in range(40)]
        tests = (compare_errors(late[s], gold[s], match[s], oversampling(late, match, s)) for s in samples)
        return sum(test.either < 0.05 for test in tests)

    assert rejections(0, 2) <= 5
    assert rejections(0, 10) <= 5, "a top-up's own design is no drift"
    assert rejections(0.7, 2) >= 30


@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.5, 0.9, np.nan])), min_size=1, max_size=80),
    st.integers(1, 100),
    st.integers(0, 99),
)
def test_any_frame_gives_a_full_sample_and_ordered_tables(documents, size, seed):
    match, value = (np.array(column) for column in zip(*documents, strict=True))
    stratum, (drawn,) = audits(match, value, size, 1, seed)
    assert len(set(drawn)) == min(size, len(match))
    assert set(stratum[drawn]) == set(stratum)

    luck, ids = np.random.default_rng(seed), pl.Series([str(n) for n in range(len(match))])
    frame = pl.DataFrame({"claim": "c", "doc_id": ids, "match": match, "value": value, "stratum": stratum})
    days = [
        None if n == 9 else date(2021, 1, 1) + timedelta(int(n)) for n in luck.integers(10, size=len(ids))
    ]
    about = pl.DataFrame(
        {"doc_id": ids, "day": pl.Series(days, dtype=pl.Date), "language": "en", "length": 9}
    )
    answers = luck.choice(["yes", "no", "unsure"], len(drawn), p=luck.dirichlet([0.5] * 3))
    series = {"claim": "c", "period": date(2021, 1, 1), "partial": False}
    tables = audit_tables(
        {
            "frame": frame.with_columns(
                framed=1, drawn=pl.when(ids.is_in(ids[drawn].implode())).then(1)
            ).filter((luck.random(len(ids)) < 0.9) | (ids == "0").to_numpy()),
            "answers": pl.DataFrame({"claim": "c", "doc_id": ids[drawn], "answer": answers}),
            "documents": about,
            "groups": pl.DataFrame({"party": luck.choice(["a", "b"], len(ids))}),
            "claims": pl.DataFrame({"claim": "c", "state": "failed"}),
            "series": pl.DataFrame(series | {"documents": [None, 0, 3], "total_documents": [None, 0, 5]}),
            "breaks": pl.DataFrame(schema={"day": pl.Date}),
        }
    )
    for name in ("estimates", "accuracy", "corrected_series"):
        for low, estimate, high in tables[name].select("estimate_low", "estimate", "estimate_high").rows():
            assert low is estimate is high is None or 0 <= low <= estimate <= high <= 1


@pytest.mark.parametrize(
    ("first", "days", "starts"),
    [
        (date(2020, 9, 30), 32, ["2020-09-30", "2020-10-05", "2020-10-19", "2020-10-26"]),
        (date(2016, 1, 1), 1461, ["2016-01-01", "2017-01-01", "2018-01-01", "2019-01-01"]),
    ],
)
def test_coarse_levels_follow_the_calendar_and_leave_out_slivers(first, days, starts):
    documents = pl.DataFrame(
        {"day": [first + timedelta(n) for n in range(days)] * 4, "language": "en", "length": 9}
    )
    groups = documents.with_row_index().select(
        link=pl.col("index").cast(pl.String),
        party=pl.when(pl.col("index") == 0)
        .then(pl.lit("rare"))
        .when(pl.col("index") % 3 > 0)
        .then(pl.lit("a")),
    )
    periods = by_period(documents.with_columns(size=1), [])
    frame = pl.DataFrame(schema=FRAME)
    values = Census.of(frame, documents.with_columns(doc_id=groups["link"]), groups, pl.col("doc_id")).values
    link, party = (by_group("group", name, values, f"split_{n}") for n, name in enumerate(groups.columns))
    assert link.levels == ["(other)"]
    assert [str(start) for start, _ in periods.spans] == starts
    assert party.levels == ["a", "(none)", "(other)"]


@given(st.integers(0, 1000))
def test_the_test_of_errors_ignores_the_order_of_the_documents(seed):
    luck = np.random.default_rng(seed)
    columns = (luck.integers(3, size=40), *(luck.random((2, 40)) < 0.5), np.ones(40))
    order = luck.permutation(40)
    assert compare_errors(*columns) == compare_errors(*(column[order] for column in columns))


def test_no_estimate_rests_on_some_strata_alone():
    assert np.isnan(share(counted([100, 5000], [0, 4], [0, 0])).estimate)
