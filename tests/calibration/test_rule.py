from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claimloop.calibration.fitting import fit
from claimloop.calibration.pool import Units

any_answers = st.dictionaries(st.integers(0, 59), st.sampled_from([True, False, None]), min_size=15)
quick = settings(
    max_examples=25,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@quick
@given(answers=any_answers, units_per_item=st.sampled_from([1, 3]), unit=st.integers(0, 59))
def test_a_higher_logit_never_lowers_a_value(method, synthetic, answers, units_per_item, unit):
    pool, _ = synthetic(60, units_per_item=units_per_item)
    rule, values = fit(method, pool, answers).rule, []
    for level in np.linspace(-20, 12, 17):
        logit = pool.units.logit.copy()
        logit[unit] = level
        values.append(rule.values(replace(pool.units, logit=logit))[unit])
    assert (np.diff(values) >= -1e-12).all()


@quick
@given(answers=any_answers, units_per_item=st.sampled_from([1, 3]))
def test_the_rule_counts_what_the_fit_reports(method, synthetic, answers, units_per_item):
    pool, _ = synthetic(60, units_per_item=units_per_item)
    found = fit(method, pool, answers)
    rule = found.rule
    values = pool.units.item_max(rule.values(pool.units))
    shares = [(values >= cut).mean() for cut in (rule.threshold_high, rule.threshold, rule.threshold_low)]
    assert shares == pytest.approx([found.share_low, found.share, found.share_high])


@quick
@given(answers=any_answers)
def test_the_order_of_the_answers_does_not_change_the_count(method, synthetic, answers):
    pool, _ = synthetic(60)
    assert fit(method, pool, dict(reversed(answers.items()))).share == fit(method, pool, answers).share


@pytest.mark.parametrize("prevalence", [0.02, 0.3])
def test_no_embedding_makes_a_match_of_a_rock_bottom_score(synthetic, interview, prevalence):
    pool, truth = synthetic(1200, prevalence)
    rule = fit("learned", pool, interview("learned", pool, truth.item)).rule
    slopes = np.array([rule.model.embedding_slopes], dtype=np.float32)
    logit = np.quantile(pool.units.logit, [0.02]).astype(np.float32)
    corner = Units(logit, np.ones(1, np.float32), slopes / np.linalg.norm(slopes), np.zeros(1, np.int64))
    assert rule.values(corner) < rule.threshold_low


@pytest.mark.parametrize(("scale", "shift"), [(0.6, 0), (2, 9)])
def test_the_models_logit_scale_does_not_matter(method, synthetic, interview, scale, shift):
    pool, truth = synthetic()
    other = replace(pool, units=replace(pool.units, logit=pool.units.logit * scale + shift))
    answers = interview(method, pool, truth.item)
    assert fit(method, other, answers).share == pytest.approx(fit(method, pool, answers).share, abs=0.01)
