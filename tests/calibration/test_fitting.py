from dataclasses import replace

import numpy as np
import pytest

from claimloop.calibration.fitting import fit
from claimloop.calibration.pool import Units
from claimloop.calibration.rule import Rule


def matches(rule, pool, threshold=None):
    return pool.units.item_max(rule.values(pool.units)) >= (threshold or rule.threshold)


@pytest.mark.parametrize("units_per_item", [1, 5])
def test_twenty_answers_beat_the_preview(method, synthetic, interview, units_per_item):
    pool, truth = synthetic(units_per_item=units_per_item)
    found = fit(method, pool, interview(method, pool, truth.item))
    assert (matches(found.rule, pool) == truth).mean() > (matches(Rule(method), pool) == truth).mean() + 0.05
    assert matches(found.rule, pool).mean() == pytest.approx(found.share)
    assert matches(found.rule, pool, found.rule.threshold_high).mean() == pytest.approx(found.share_low)
    assert matches(found.rule, pool, found.rule.threshold_low).mean() == pytest.approx(found.share_high)
    assert Rule.from_json(found.rule.to_json()) == found.rule


@pytest.mark.parametrize("answer", [True, False, None])
@pytest.mark.parametrize("size", [0, 1, 5, 30])
@pytest.mark.parametrize("oddity", ["none", "same scores", "empty pilot", "all copies"])
def test_odd_pools_give_an_ordered_band(method, synthetic, interview, answer, size, oddity):
    pool, _ = synthetic(size)
    if oddity == "same scores":
        pool = replace(pool, units=replace(pool.units, logit=np.zeros(size, dtype=np.float32)))
    if oddity == "empty pilot":
        pool = replace(pool, weight=np.zeros(size))
    if oddity == "all copies":
        units, first = pool.units, np.zeros(size, dtype=np.int64)
        pool = replace(
            pool, units=Units(units.logit[first], units.cosine[first], units.embedding[first], units.item)
        )
    answers = interview(method, pool, lambda _: answer, budget=16)
    found = fit(method, pool, answers)
    assert len(answers) == min(size, 1 if oddity == "all copies" else 16)
    assert 0 <= found.rule.threshold_low <= found.rule.threshold <= found.rule.threshold_high <= 1
    assert 0 <= found.share_low <= found.share <= found.share_high <= 1
    assert np.isfinite(found.rule.values(pool.units)).all()
    assert (found.state == "uncalibrated") == (found.needed > 0)
    assert answer or found.state in ("uncalibrated", "failed")
