"""The search, on made-up embeddings with known logits."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from claimloop.calibration.pool import Units
from claimloop.calibration.rule import Linear, Rule
from claimloop.screening.bars import bars
from claimloop.screening.bursts import leaders
from claimloop.screening.recall import Tally, estimate_recall
from claimloop.screening.search import Search, Target, Texts, highest
from claimloop.screening.student import Features
from claimloop.screening.words import Words

SIZE, WIDTH = 4000, 48


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def corpus(seed, share=0.02):
    """The claim is the first axis; the logit also depends on the second, which the student must learn."""
    luck = np.random.default_rng(seed)
    vectors = unit(luck.standard_normal((SIZE, WIDTH)))
    logits = 16 * (vectors[:, 0] + vectors[:, 1]) + luck.normal(0, 0.5, SIZE)
    return vectors, logits - np.quantile(logits, 1 - share)


def screen(vectors, logits, seed=0, target=None):
    asked = []
    features = Features(vectors, csr_array((SIZE, 0), dtype=np.float32))
    texts = Texts(
        features, np.ones(SIZE, int), np.random.default_rng([1, seed]).random(SIZE), leaders(vectors)
    )
    claim = Features(np.eye(1, WIDTH, dtype=np.float32), csr_array((1, 0), dtype=np.float32))
    search = Search(texts, claim, lambda rows: asked.extend(rows) or logits[rows])
    return search.run(target), asked


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_claim_is_found_in_a_small_part_and_nothing_is_read_twice(seed):
    vectors, logits = corpus(seed)
    tally, asked = screen(vectors, logits, seed)
    assert tally.found == (logits[asked] >= 0).sum() >= 0.95 * (logits >= 0).sum()
    assert len(set(asked)) == len(asked) < 0.15 * SIZE
    assert screen(vectors, logits + 1e-7, seed)[1] == asked


def test_a_common_claim_and_one_that_cannot_be_learned_are_read_in_full():
    vectors, common = corpus(0, share=0.6)
    for logits in (common, np.random.default_rng(1).permutation(corpus(0, share=0.05)[1])):
        tally, asked = screen(vectors, logits)
        assert len(asked) == SIZE
        assert estimate_recall([tally]).recall_low == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_burst_far_from_the_claim_is_found(seed):
    vectors, logits = corpus(seed)
    vectors[:12] = unit(-np.eye(1, WIDTH) + np.random.default_rng(seed).normal(0, 0.07, (12, WIDTH)))
    logits[:12] = 3
    assert set(range(12)) <= set(screen(vectors, logits, seed)[1])


def test_a_lower_rule_is_followed_and_answered_texts_are_read():
    vectors, logits = corpus(0)
    before, cut = screen(vectors, logits)[1], np.quantile(logits, 0.85)
    tally, asked = screen(vectors, logits, target=Target(*np.full((2, SIZE), cut), logits.argmin()[None]))
    assert (logits[before] >= cut).sum() < 0.8 * tally.found
    assert tally.found >= 0.95 * (logits >= cut).sum()
    assert logits.argmin() in asked


def test_the_interval_holds_the_recall_when_a_third_of_the_matches_hide():
    held = []
    for seed in range(30):
        vectors, logits = corpus(seed, share=0.01)
        logits[:20] = 1
        tally, _ = screen(vectors, logits, seed)
        found = estimate_recall([tally])
        held.append(found.recall_low <= tally.found / (logits >= 0).sum() <= found.recall_high)
    assert np.mean(held) >= 0.93


@given(st.lists(st.tuples(st.integers(0, 500), st.lists(st.floats(1, 200), max_size=4)), max_size=5))
def test_the_estimate_lies_in_its_interval(months):
    tallies = [Tally(n + len(w), sum(w), sum(x * x for x in w), 50, len(w)) for n, w in months]
    found = estimate_recall(tallies)
    if found.recall is None:
        assert (found.recall_low, found.recall_high) == (0, 1)
    else:
        assert 0 < found.recall_low <= found.recall <= found.recall_high <= 1


@given(st.floats(0.001, 0.999))
def test_the_bar_of_a_cut_on_the_score_is_its_logit(threshold):
    (found,) = bars(Rule("bisection"), [threshold], np.ones((2, 1), np.float32), np.ones(1, np.float32))
    assert found == pytest.approx([np.log(threshold / (1 - threshold))] * 2, abs=0.01)


@given(st.integers(0, 999), st.sampled_from(["passage", "document"]), st.floats(0.1, 0.9))
def test_a_text_passes_a_learned_rule_just_above_its_bar_and_not_below(seed, level, threshold):
    luck = np.random.default_rng(seed)
    claim, *_ = vectors = unit(luck.standard_normal((50, 4)))
    slopes, floor = tuple(luck.normal(0, 2, 4)), luck.uniform(-6, 0)
    rule = Rule("learned", model=Linear(level, -8, 12, -4, luck.uniform(0, 9), 2, slopes, floor, -3))
    (bar,) = bars(rule, [threshold], vectors, claim)
    below, above = (
        rule.values(Units((bar + step).astype(np.float32), vectors @ claim, vectors, np.arange(50)))
        for step in (-0.005, 0.005)
    )
    assert (below < threshold).all()
    assert ((above >= threshold) | (bar > 15.99)).all()


@given(st.lists(st.integers(-3, 3)), st.integers(0, 12))
def test_the_highest_are_those_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert highest(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()


def test_words_join_hashtags_inflections_and_unspaced_scripts():
    words = Words(pl.Series(["#ProtectOurCare now", "protecting our care", "天气很好", "天气不好", "?"]))
    alike = (words.matrix @ words.matrix.T).toarray()
    assert (alike[0, 1], alike[2, 3], alike[0, 2], alike[4, 4]) == pytest.approx((1, 1, 0, 0))
    assert Words(pl.Series(["alone"])).of("alone").shape == (1, 0)
