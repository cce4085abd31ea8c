"""Whether the answers beat a coin, and the control questions that let them show it.

The best questions are those that could go either way, so their answers look like coin flips, and a rule
fits even real coin flips afterwards. Hence each answer is forecast from the earlier ones alone. The product
of the forecasts, over the coin's one half each, is a test martingale: under coin flips it reaches 20 in at
most 5% of runs, whatever is asked and whenever the coder stops (Ville's inequality).
"""

from dataclasses import dataclass

import numpy as np

from claimloop.calibration.features import features
from claimloop.calibration.pool import Answers, Floats, Indices, Pool, decided
from claimloop.calibration.probit import Gaussian, chance, forecasts

ODDS = 20
ODDS_IN_A_LANGUAGE = 4
FIRST_CONTROL, PROVED_BY = 12, 20  # numbers of questions, so that the usual budget of 20 is enough
SPARE = 0.2  # log-odds in hand, for the next uncertain question to lose
SURE = 0.95


@dataclass(frozen=True, eq=False)
class Evidence:
    gains: Floats  # for each yes or no, the log of its forecast over one half
    belief: Gaussian  # which forecasts the next answer

    @classmethod
    def of(cls, pool: Pool, answers: Answers) -> "Evidence":
        space = features(pool)
        items, yes = decided(answers)
        chances, belief = forecasts(space.prior, space.rows[items], yes)
        return cls(np.log(2 * chances), belief)


def control_is_due(number: int, gains: Floats, odds: float) -> bool:
    """Whether question `number` should be a control, for `gains` to reach `odds` in time."""
    if number < FIRST_CONTROL or (number > PROVED_BY and number % 2):
        return False
    progress = min((number - FIRST_CONTROL + 1) / (PROVED_BY - FIRST_CONTROL + 1), 1)
    return bool(gains.sum() < progress * (np.log(odds) + SPARE))


def controls(pool: Pool, evidence: Evidence, candidates: Indices) -> Indices:
    """The candidates whose answer is nearly sure, or else the surest."""
    sure = chance(np.abs(evidence.belief.margin(features(pool).rows[candidates])))
    return candidates[sure >= min(SURE, sure.max())]
