"""Learned calibration: a Bayesian regression of the answers on the score and the embedding."""

import numpy as np
from scipy.special import ndtr, ndtri

from claimloop.calibration.estimate import QUANTILES, Estimate
from claimloop.calibration.features import features
from claimloop.calibration.pool import Answers, Floats, Indices, Pool, decided
from claimloop.calibration.probit import Gaussian, chance, posterior
from claimloop.calibration.rule import Linear

LOG_ODDS_PER_PROBIT = 1.6
CUTS = np.linspace(-0.8, 0.8, 33)  # in probits: a chance of yes from 21% to 79%
USUAL_CUT = -0.3
BORDER = 0.35
FLOOR_POWER = 5


def _belief(pool: Pool, answers: Answers) -> Gaussian:
    space = features(pool)
    items, yes = decided(answers)
    return posterior(space.prior, space.rows[items], yes)


def _best_cut(probits: Floats, weight: Floats) -> float:
    """The cut with the highest expected macro-F1. A cut at even odds would undercount a rare claim."""
    above, yes = probits >= CUTS[:, None], weight * ndtr(probits)
    found, matches = above @ yes, above @ weight
    wrong = matches + yes.sum() - 2 * found
    rejected = weight.sum() - wrong - found
    f1 = sum(2 * right / np.maximum(2 * right + wrong, 1e-9) for right in (found, rejected))
    return float(CUTS[np.isclose(f1, np.max(f1), rtol=0, atol=1e-9)].mean())


def estimate(pool: Pool, answers: Answers) -> Estimate:
    space, belief, drawn = features(pool), _belief(pool, answers), pool.weight > 0
    weights = belief.mean.copy()
    weights[1] = max(weights[1], 0)
    probits, weight = space.rows @ weights, pool.weight[drawn]
    cut = _best_cut(probits[drawn], weight)

    # The cut is as uncertain as the fitted value of the average item on it.
    distance = ((probits[drawn] - cut) / BORDER) ** 2
    border = np.average(space.rows[drawn], axis=0, weights=weight * np.exp((distance.min() - distance) / 2))
    cuts = LOG_ODDS_PER_PROBIT * (cut + ndtri(QUANTILES) * np.sqrt(border @ belief.covariance @ border))

    # The rarer the claim, the more of the corpus lies under the floor: 95% for a claim that 1% make.
    logit = pool.units.item_max(pool.units.logit)
    rest = np.average(probits[drawn] < cut, weights=weight)
    floor = np.quantile(logit[drawn], rest**FLOOR_POWER, weights=weight, method="inverted_cdf")
    items, yes = decided(answers)
    floor = logit[items[yes & (probits[items] >= cut)]].min(initial=floor)

    slopes = LOG_ODDS_PER_PROBIT * space.projection @ weights[1:]
    model = Linear(
        pool.level,
        space.bottom,
        space.span,
        intercept=float(LOG_ODDS_PER_PROBIT * weights[0] - space.centre @ slopes),
        height_slope=float(slopes[0]),
        cosine_slope=float(slopes[1]),
        embedding_slopes=tuple(slopes[2:].tolist()),
        floor=float(floor),
        ceiling=float(cuts[0]),
    )
    log_odds = LOG_ODDS_PER_PROBIT * probits
    return Estimate(np.where(logit < floor, np.minimum(log_odds, cuts[0]), log_odds), cuts, model)


def shortlist(pool: Pool, answers: Answers, candidates: Indices, size: int) -> Indices:
    """The candidates whose answer would most reduce the doubt about the corpus's items near the cut."""
    rows, belief, drawn = features(pool).rows, _belief(pool, answers), pool.weight > 0
    variance = belief.variance(rows)
    margin = np.clip(rows @ belief.mean / np.sqrt(1 + variance), -5, 5)
    stake = pool.weight * np.exp(-((margin - USUAL_CUT) ** 2) / 2) / np.sqrt(variance)
    at_stake = (rows[drawn].T * stake[drawn]) @ rows[drawn]
    moved = rows[candidates] @ belief.covariance
    yes = chance(margin)
    information = np.exp(-margin * margin) / (yes * (1 - yes) * (1 + variance))
    gain = information[candidates] * np.einsum("ij,ij->i", moved @ at_stake, moved)
    return candidates[np.argsort(-gain, kind="stable")[:size]]
