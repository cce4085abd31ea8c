import json

import numpy as np
import pytest

from claimloop.calibration.bisection import belief_quantiles


def test_a_yes_moves_seven_tenths_of_the_belief_below_it():
    assert belief_quantiles(np.array([0.5]), np.array([True]), 0.7) == pytest.approx(0.5)
    assert belief_quantiles(np.array([0.5]), np.array([False]), 0.3) == pytest.approx(0.5)


def test_the_update_lands_on_the_authors_recorded_searches(shared_data):
    searches = [
        json.loads(line) for line in (shared_data / "bisection-traces.jsonl").read_text().splitlines()
    ]
    assert len(searches) == 24
    for search in searches:
        median = belief_quantiles(np.array(search["scores"]), np.array(search["answers"]), 0.5)
        assert median == pytest.approx(search["last_median"], abs=0.025)
