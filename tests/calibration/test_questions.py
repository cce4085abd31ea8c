from dataclasses import replace

import numpy as np

from claimloop.calibration.fitting import fit
from claimloop.calibration.pool import Units


def test_copies_of_an_answered_text_are_not_asked(method, synthetic, interview):
    pool, truth = synthetic(120)
    original, units = np.arange(120) % 12, pool.units
    blur = np.random.default_rng(0).normal(0, 0.01, units.embedding.shape).astype(np.float32)
    copies = Units(
        units.logit[original], units.cosine[original], units.embedding[original] + blur, units.item
    )
    answers = interview(method, replace(pool, units=copies), truth[original].item)
    assert sorted(original[list(answers)]) == list(range(12))


def test_only_askable_items_are_asked(method, synthetic, interview):
    pool, truth = synthetic()
    answers = interview(method, pool, truth.item, askable=np.arange(600) % 50 == 0)
    assert sorted(answers) == list(range(0, 600, 50))


def test_questions_spread_over_time(method, synthetic, interview):
    pool, truth = synthetic()
    times = pool.time[list(interview(method, pool, truth.item))]
    assert np.histogram(times, np.quantile(pool.time, [0, 0.25, 0.5, 0.75, 1]))[0].min() >= 4


def test_a_small_language_gets_more_than_its_share(method, synthetic, interview):
    pool, truth = synthetic(languages=["en"] * 9 + ["de"])
    assert 4 <= (pool.language[list(interview(method, pool, truth.item))] == "de").sum() <= 6


def test_a_rare_claim_with_clear_matches_does_not_fail_for_want_of_seeing_one(synthetic, interview):
    pool, truth = synthetic(prevalence=0.01)
    pool.units.logit[:] = np.where(truth, 9, np.random.default_rng(0).normal(0, 1, len(truth)))
    answers = interview("learned", pool, truth.__getitem__, budget=16)
    assert sum(answers.values()) >= 2
    assert fit("learned", pool, answers).state != "failed"
