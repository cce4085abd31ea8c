from dataclasses import replace

import numpy as np
import pytest

from claimloop.calibration import checks
from claimloop.calibration.fitting import fit


def verdicts(found):
    return {(check.name, check.language): check.verdict for check in found.checks}


@pytest.mark.parametrize("prevalence", [0.03, 0.3])
def test_a_coin_is_hardly_ever_calibrated(method, synthetic, interview, prevalence):
    pool, _ = synthetic(300, prevalence, width=16)
    flips = np.random.default_rng(0).random((40, 300)) < 0.5
    states = [fit(method, pool, interview(method, pool, coin.item)).state for coin in flips]
    assert states.count("calibrated") <= 2


@pytest.mark.parametrize("prevalence", [0.03, 0.3])
def test_most_careful_coders_are_calibrated(method, synthetic, interview, prevalence):
    budget, states = 20 if method == "learned" else 45, []
    for seed in range(5):
        pool, truth = synthetic(1000, prevalence, seed)
        states.append(fit(method, pool, interview(method, pool, truth.item, budget)).state)
    assert states.count("calibrated") >= 3


@pytest.mark.parametrize("answer", [True, False])
def test_one_answer_to_everything_is_never_calibrated(method, synthetic, interview, answer):
    pool, _ = synthetic()
    answers = list(interview(method, pool, lambda _: answer, budget=30).items())
    assert all(fit(method, pool, dict(answers[:count])).state != "calibrated" for count in range(31))


def test_a_claim_that_nobody_makes_fails_with_a_way_out(method, synthetic, interview):
    pool, truth = synthetic(prevalence=0)
    found = fit(method, pool, interview(method, pool, truth.item))
    assert found.state == "failed"
    assert found.share < 0.02
    assert "Reword" in next(check.message for check in found.checks if check.verdict == "failed")


def test_a_language_that_the_model_cannot_read_is_named(synthetic, interview):
    pool, truth = synthetic(1200, languages=("en", "de"))
    backwards = truth ^ (pool.language == "de")
    found = fit("learned", pool, interview("learned", pool, backwards.item, budget=30))
    assert verdicts(found)["better_than_chance", "de"] == "flagged"
    assert found.state != "calibrated"
    sound = fit("learned", pool, interview("learned", pool, truth.item, budget=30))
    assert {language for _, language in verdicts(sound)} == {None, "de", "en"}
    assert sound.state == "calibrated"


def test_an_undetermined_language_is_no_second_language(synthetic, interview):
    pool, truth = synthetic(languages=("en", "und"))
    found = fit("learned", pool, interview("learned", pool, truth.item))
    assert {check.language for check in found.checks} == {None}


@pytest.mark.parametrize(("wrong", "verdict"), [(1, "passed"), (2, "flagged"), (4, "failed")])
def test_weighted_accuracy_has_the_papers_limits(wrong, verdict):
    check = checks.weighted_accuracy(np.array([10.0 - wrong, -wrong]), np.array([True, True]))
    assert (check.value, check.verdict) == (pytest.approx(1 - wrong / 10), verdict)


def test_a_band_is_held_against_the_matches_and_the_corpus():
    assert checks.band_width(0.005, 0.01, 0.02).verdict == "passed"
    assert checks.band_width(0.005, 0.01, 0.06).verdict == "flagged"
    assert checks.band_width(0.2, 0.5, 0.8).verdict == "flagged"


def test_a_clear_claim_settles_and_then_stays(method, synthetic, interview):
    pool, truth = synthetic()
    pool = replace(pool, units=replace(pool.units, logit=pool.units.logit + np.float32(6) * truth))
    answers = list(interview(method, pool, truth.item, budget=60).items())
    fits = [fit(method, pool, dict(answers[:count])) for count in range(10, 61, 5)]
    assert next(found for found in fits if found.settled).share == pytest.approx(fits[-1].share, rel=0.1)
