import numpy as np
import pytest
from scipy.special import logit

from claimloop.calibration import diagnostics
from claimloop.calibration.fitting import fit


def test_the_belief_is_a_density_around_the_threshold(method, synthetic, interview):
    pool, truth = synthetic()
    answers = interview(method, pool, truth.item)
    belief = diagnostics.belief(method, pool, answers)
    step = np.diff(logit(belief.grid)).mean()
    assert belief.density.sum() * step == pytest.approx(1)
    assert belief.corpus_density.sum() * step == pytest.approx(1)
    median = belief.grid[np.searchsorted(np.cumsum(belief.density) * step, 0.5)]
    assert logit(median) == pytest.approx(logit(fit(method, pool, answers).rule.threshold), abs=step)


def test_the_trace_ends_at_the_rule(method, synthetic, interview):
    pool, truth = synthetic()
    answers = interview(method, pool, truth.item)
    steps, found = diagnostics.trace(method, pool, answers), fit(method, pool, answers)
    assert {step.item: step.answer for step in steps} == answers
    assert steps[-1].after.threshold == found.rule.threshold
    assert steps[-1].after.share == pytest.approx(found.share)


def test_searches_on_separate_folds_agree(method, synthetic, interview):
    pool, truth = synthetic(1500)
    answers = {}
    for fold in range(3):
        answers |= interview(method, pool, truth.item, askable=diagnostics.folds(pool) == fold)
    stability = diagnostics.stability(method, pool, answers)
    assert [search.answers for search in stability.searches] == [20, 20, 20]
    assert stability.share_range < 0.15
    assert diagnostics.stability(method, pool, {0: True}).share_range is None
