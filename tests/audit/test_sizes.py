"""The sizes on offer, which are worked out from counts alone."""

import numpy as np
import pytest

from claimloop.estimation import sampling
from claimloop.state.audit_sizes import offered


@pytest.mark.parametrize(("items", "matching"), [(180, 0.3), (5_000, 0.0), (5_000, 1.0), (200_000, 0.02)])
def test_a_first_draw_is_foretold_as_from_the_whole_frame(items, matching):
    value = np.random.default_rng(items).random(items)
    match = value.argsort().argsort() >= items - round(matching * items)
    chance = sampling.guess(match, value)
    for size in offered("first", 0, 0, items, matching):
        stratum = sampling.stratify(match, value, size.answers)
        sample = sampling.allocate(stratum, match, chance, size.answers, np.zeros_like(np.bincount(stratum)))
        assert size.width == pytest.approx(
            sampling.expected_width(stratum, chance, sample), rel=0.1, abs=1e-9
        )


def test_later_draws_fit_what_is_left():
    day = offered("top-up", 13_000_000, 200, 12_000, 0.05)
    assert [(size.answers, size.suggested) for size in day][:2] == [(10, True), (50, False)]
    assert [size.answers for size in offered("top-up", 180, 50, 1, 0.3)] == [1]
    double, census = offered("enlargement", 180, 50, 0, 0.3)
    assert (double.answers, census.answers) == (50, 130)
    assert double.width > census.width == pytest.approx(0)
