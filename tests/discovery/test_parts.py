from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from claimloop.discovery.clauses import clauses
from claimloop.discovery.sampling import draw, with_latest
from claimloop.discovery.sentences import Sentences
from claimloop.discovery.support import Support
from claimloop.errors import ClaimloopError
from claimloop.report.numbers import roughly
from claimloop.state.discovering import read_fact_checks


def passages(count, seed):
    luck = np.random.default_rng(seed)
    days = [date(2021, 1, 1) + timedelta(days=int(n)) for n in luck.integers(0, 40, count)]
    source = np.where(luck.random(count) < 0.6, 0, luck.integers(1, 50, count))
    return pl.DataFrame({"period": days, "source": source, "chars": 100, "lottery": luck.random(count)})


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_favours_small_sources_and_the_latest_period_and_its_weights_undo_that(seed):
    corpus = with_latest(passages(50_000, seed))
    sample = draw(corpus, 4000)
    loud, weight = pl.col("source") == 0, pl.col("weight")
    assert sample.height == pytest.approx(4000, rel=0.05)
    assert sample.select(loud.mean()).item() < 0.4
    assert sample.select((loud * weight).sum() / weight.sum()).item() == pytest.approx(0.6, abs=0.03)
    assert sample["latest"].mean() == pytest.approx(0.15, abs=0.02)
    assert sample.filter("latest")["weight"].sum() == pytest.approx(corpus["latest"].sum(), rel=0.15)


def test_a_stub_at_the_end_joins_the_period_before_and_a_single_period_has_no_latest():
    corpus = passages(4000, 0)
    stub = pl.concat([corpus, corpus.head(2).with_columns(period=date(2021, 2, 10))])
    assert with_latest(stub).filter("latest")["period"].min() == date(2021, 2, 9)
    assert not with_latest(corpus.with_columns(period=date(2021, 1, 1)))["latest"].any()
    assert not with_latest(corpus.with_columns(period=pl.lit(None, pl.Date)))["latest"].any()


@pytest.mark.parametrize(
    ("sentence", "wording"),
    [
        (
            "I told you so: the new bridge is unsafe, and nobody has noticed! #BridgeGate",
            "the new bridge is unsafe",
        ),
        ("After years of delay, @MayorQuill has failed tenants.", "Mayor Quill has failed tenants"),
        ("Everyone knows that cycle lanes save lives.", "cycle lanes save lives"),
        ("The council is closing libraries to fund a stadium.", "The council is closing libraries"),
        ("We must repair the dykes.", "We must repair the dykes"),
    ],
)
def test_a_claim_is_cut_out_of_its_sentence(sentence, wording):
    assert wording in clauses(sentence, "en")


@pytest.mark.parametrize(
    "sentence",
    [
        "Councillor Quill argued that the tolls are unfair.",
        "Ms Quill has warned that the tolls are unfair.",
        "Quill said the tolls are unfair.",
        "Critics say the tolls are unfair.",
        "The tolls are unfair, Ms Quill said.",
        "The tolls are unfair, said Ms Quill.",
        "The tolls are unfair, the mayor told reporters.",
        "The tolls are unfair, according to Quill.",
    ],
)
def test_a_wording_leaves_out_who_said_it(sentence):
    assert [wording.lower() for wording in clauses(sentence, "en")] == ["the tolls are unfair"]


@pytest.mark.parametrize(
    "wording",
    ["Insurance claims have doubled", "The flood has claimed many lives", "Tenants must have a say"],
)
def test_a_word_of_speech_in_another_sense_stays(wording):
    assert list(clauses(wording, "en")) == [wording]


@pytest.mark.parametrize(
    "sentence",
    [
        "Happy new year to all our readers!",
        "Housing policy in the harbour district.",
        "She was wrong about that.",
        "This plan is a disaster.",
        "Let's keep the valley green!",
        "The fair is on June 12.",
        "The bridge is 'unsafe'.",
        "Good news for anglers, rowers and swimmers.",
    ],
)
def test_greetings_topics_notices_and_what_needs_its_context_are_no_wordings(sentence):
    assert list(clauses(sentence, "en")) == []


def test_a_list_is_not_cut_in_the_middle():
    assert list(clauses("We need a clean, quiet and safe river.", "en")) == [
        "We need a clean, quiet and safe river"
    ]


@pytest.mark.parametrize("saying", [8, 60, 500])
def test_eighteen_reads_give_a_count_within_a_factor_of_two(saying):
    count, ratios = 3000, []
    angles, names = (
        np.linspace(0, 1.3, count),
        [f"{n:b}".replace("0", "a").replace("1", "b") for n in range(count)],
    )
    frame = pl.DataFrame({"passage": range(count), "doc_id": names, "author": names, "text": names})
    sentences = Sentences(frame, np.column_stack([np.cos(angles), np.sin(angles)]))
    for seed in range(15):
        truth = np.random.default_rng(seed).random(count) < 0.8 / (1 + (np.arange(count) / saying) ** 3)
        support = Support("", np.array([1.0, 0]), sentences, expected=saying**0.5 * 3)
        for reads in (6, 4, 4, 4):
            support.learn({row: truth[row] for row in support.to_read(reads)})
        ratios.append(support.chance.sum() / truth.sum())
    assert np.mean(np.abs(np.log2(ratios)) < 1) >= 0.8


def test_a_rough_share_has_one_digit():
    assert [roughly(share) for share in (0.0234, 0.00046, 0.27, 0.97, 0)] == [
        "2%",
        "0.05%",
        "30%",
        "100%",
        "0%",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", "claim,verdict,url\nTea is toxic.,False,https://example.org/1\n"),
        (
            "saved.csv",
            "\ufeffOur checks\n\nClaim ;Rating;Link\r\nTea is toxic.;False;https://example.org/1\r\n;;\r\n",
        ),
        (
            "reviews.json",
            '[{"claimReviewed": "Tea is toxic.", "reviewRating": {"alternateName": "False"}, '
            '"url": "https://example.org/1"}]',
        ),
    ],
)
def test_fact_checks_are_read_as_people_keep_them(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    assert read_fact_checks(tmp_path / name).rows() == [("Tea is toxic.", "False", "https://example.org/1")]


def test_a_table_without_claims_is_refused(tmp_path):
    (tmp_path / "other.csv").write_text("name,url\nAda,https://example.org\n")
    with pytest.raises(ClaimloopError, match="column 'claim'"):
        read_fact_checks(tmp_path / "other.csv")
