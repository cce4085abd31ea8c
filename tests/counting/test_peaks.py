from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from claimloop.estimation.peaks import find_peaks, stand_out
from claimloop.estimation.tally import Tally
from claimloop.report.examples import MOST_CHARS, examples, shortlist

DAYS = [date(2021, 1, 1) + timedelta(n) for n in range(21)]


@pytest.mark.parametrize("rate", [0.0005, 0.01, 0.3])
def test_chance_and_changes_of_volume_seldom_make_a_peak(rate):
    luck = np.random.default_rng(0)
    sizes = luck.lognormal(6.5, 1.2, 5_000).astype(int) + 1
    assert len(stand_out(luck.binomial(sizes, rate), sizes)[0]) <= 10


def test_a_trend_or_a_step_is_no_peak():
    for rates in (np.linspace(0.01, 0.2, 60), np.repeat([0.02, 0.1], 30)):
        assert not len(stand_out((1000 * rates).round(), np.full(60, 1000))[0])


@pytest.mark.parametrize("seed", range(5))
def test_a_rise_over_adjacent_periods_is_one_peak_even_beside_another(seed):
    rates, sizes = np.full(60, 0.01), np.full(60, 2000)
    rates[[0, 20, 21, 22, 26]] = [0.05, 0.04, 0.2, 0.05, 0.05]
    places, expected, _ = stand_out(np.random.default_rng(seed).binomial(sizes, rates), sizes)
    assert places.tolist() == [0, 21, 26]
    assert expected == pytest.approx(20, rel=0.4)


def corpus(authors, copies):
    """Two matches a day, and thirty more on the eleventh."""
    usual = [(day, f"usual {n}", -n) for n, day in enumerate(DAYS * 2, 1)]
    rows = usual + [(DAYS[10], str(n % authors), n % copies) for n in range(30)]
    documents = pl.DataFrame(rows, schema=["day", "author", "copy"], orient="row").with_row_index("doc_id")
    documents = documents.cast({"doc_id": pl.String}).lazy()
    grades = documents.select("doc_id", position=0, claim=pl.lit("a"), coder=pl.lit(None, pl.String), grade=3)
    series = documents.group_by(period="day").len("documents").sort("period").collect()
    series = series.with_columns(
        claim=pl.lit("a"),
        state=pl.lit("calibrated"),
        period_length=pl.lit("day"),
        stray=False,
        total_documents=100,
        total_passages=100,
    )
    return grades, documents, find_peaks(series, Tally.of(grades, documents.with_columns(passages=1)).matches)


@pytest.mark.parametrize(
    ("authors", "copies", "notes"), [(30, 30, (False, False)), (3, 30, (True, False)), (30, 2, (False, True))]
)
def test_a_peak_says_whether_few_accounts_or_copies_make_it(authors, copies, notes):
    peaks = corpus(authors, copies)[2]
    assert peaks.select("period", "basis", "matches", "few_accounts", "copied").rows() == [
        (DAYS[10], basis, 32, *notes) for basis in ("share", "count")
    ]


def test_the_reports_texts_are_bounded_and_serve_every_period_and_the_peaks_first():
    grades, documents, peaks = corpus(30, 30)
    passages = documents.select("doc_id", position=0, text=pl.lit("word " * 1_000))
    chosen = examples(shortlist(grades, documents, passages, None, 1).lazy(), [], ["day"], peaks, 25)
    assert dict(chosen["day"].value_counts().rows()) == dict.fromkeys(DAYS, 1) | {DAYS[10]: 5}
    assert set(chosen["text"].str.len_chars()) == {MOST_CHARS + 1}
