"""Probabilistic bisection (Horstein 1963), as Chausson et al. use it to find a threshold on the score."""

import numpy as np
from numpy.typing import ArrayLike

from claimloop.calibration.estimate import QUANTILES, Estimate
from claimloop.calibration.pool import Answers, Floats, Indices, Mask, Pool, decided
from claimloop.calibration.ranking import Ranking

TRUST = 0.7


def belief_quantiles(shown: Floats, yes: Mask, quantiles: ArrayLike) -> Floats:
    """Quantiles of the belief about a threshold in [0, 1], uniform at first, after answers at `shown`.

    A yes multiplies the belief below its position by TRUST and above it by 1 - TRUST; a no does the reverse.
    """
    order = np.argsort(shown)
    edges = np.concatenate([[0], shown[order], [1]])
    steps = np.where(yes[order], -1, 1) * np.log(TRUST / (1 - TRUST))
    log_density = np.concatenate([[0], np.cumsum(steps)])
    mass = np.cumsum(np.exp(log_density - log_density.max()) * np.diff(edges))
    return np.interp(np.asarray(quantiles), np.concatenate([[0], mass / mass[-1]]), edges)


def _scale(pool: Pool) -> tuple[Floats, Floats, Floats]:
    """Each item's logit, and the knots of the search scale: the arcsine of the rank, which
    gives the rarest 1% of the corpus 6% of the scale.
    """
    logit = pool.units.item_max(pool.units.logit)
    ranking = Ranking(logit, pool.weight)
    knots = np.concatenate([ranking.levels[:1] - 1, ranking.levels, ranking.levels[-1:] + 1])
    ranks = np.concatenate([[0], ranking.midranks, [1]])
    return logit, knots, np.arcsin(np.sqrt(ranks)) * 2 / np.pi


def estimate(pool: Pool, answers: Answers) -> Estimate:
    logit, knots, positions = _scale(pool)
    items, yes = decided(answers)
    belief = belief_quantiles(np.interp(logit[items], knots, positions), yes, QUANTILES)
    return Estimate(logit, np.interp(belief, positions, knots))


def ranked(pool: Pool, answers: Answers, candidates: Indices) -> Indices:
    """The candidates, those nearest to the belief's median first."""
    logit, knots, positions = _scale(pool)
    median = np.interp(estimate(pool, answers).band[1], knots, positions)
    distance = np.abs(np.interp(logit[candidates], knots, positions) - median)
    return candidates[np.argsort(distance, kind="stable")]
