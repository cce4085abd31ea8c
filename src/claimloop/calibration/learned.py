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
NEAR_FIRST = 0.7
BORDER = 0.35  # probits either side of the cut
BAND_SCALE = 0.85  # the cut gives way when the fit moves, so the count moves less than the fit does
FLOOR_POWER = 5


def _belief(pool: Pool, answers: Answers) -> Gaussian:
    space = features(pool)
    items, yes = decided(answers)
    return posterior(space.prior, space.rows[items], yes)


def _best_cut(probits: Floats, margins: Floats, weight: Floats) -> float:
    """The cut with the highest expected macro-F1. A cut at even odds would undercount a rare claim."""
    # The margins alone find too many matches in the long tail of a corpus, and the probits too few.
    above, yes = probits >= CUTS[:, None], weight * ndtr((probits + margins) / 2)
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
    cut = _best_cut(probits[drawn], belief.margin(space.rows[drawn]), weight)

    # The cut is as uncertain as the fitted value of the average item on it.
    distance = ((probits[drawn] - cut) / BORDER) ** 2
    border = np.average(space.rows[drawn], axis=0, weights=weight * np.exp((distance.min() - distance) / 2))
    deviation = BAND_SCALE * np.sqrt(border @ belief.covariance @ border)
    cuts = LOG_ODDS_PER_PROBIT * (cut + ndtri(QUANTILES) * deviation)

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
        intercept=float(LOG_ODDS_PER_PROBIT * (weights[0] - space.offset @ weights[1:])),
        height_slope=float(slopes[0]),
        cosine_slope=float(slopes[1]),
        embedding_slopes=tuple(slopes[2:].tolist()),
        floor=float(floor),
        ceiling=float(cuts[0]),
    )
    log_odds = LOG_ODDS_PER_PROBIT * probits
    return Estimate(np.where(logit < floor, np.minimum(log_odds, cuts[0]), log_odds), cuts, model)


def ranked(pool: Pool, answers: Answers, candidates: Indices) -> Indices:
    """The candidates, first those whose answer would most reduce the doubt about the items near the cut."""
    rows, belief, drawn = features(pool).rows, _belief(pool, answers), pool.weight > 0
    variance = belief.variance(rows)
    margin = np.clip(rows @ belief.mean / np.sqrt(1 + variance), -5, 5)
    near = np.exp(-((margin - USUAL_CUT) ** 2) / 2)
    stake = pool.weight * near / np.sqrt(variance)
    at_stake = (rows[drawn].T * stake[drawn]) @ rows[drawn]
    moved = rows[candidates] @ belief.covariance
    yes = chance(margin)
    information = near**NEAR_FIRST * np.exp(-margin * margin) / (yes * (1 - yes) * (1 + variance))
    gain = information[candidates] * np.einsum("ij,ij->i", moved @ at_stake, moved)
    return candidates[np.argsort(-gain, kind="stable")]
