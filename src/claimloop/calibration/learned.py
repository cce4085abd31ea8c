"""Learned calibration: a Bayesian regression of the answers on the score and the embedding."""

import numpy as np
from scipy.special import ndtr

from claimloop.calibration.estimate import QUANTILES, Estimate
from claimloop.calibration.features import features
from claimloop.calibration.pool import Answers, Indices, Pool, decided
from claimloop.calibration.probit import Posterior, fit_probit
from claimloop.calibration.ranking import Ranking
from claimloop.calibration.rule import Linear

DRAWS = 200
LOG_ODDS_PER_PROBIT = 1.6


def _posterior(pool: Pool, answers: Answers) -> Posterior:
    space = features(pool)
    items, yes = decided(answers)
    return fit_probit(space.rows[items], yes, space.prior_mean, space.prior_variance)


def estimate(pool: Pool, answers: Answers) -> Estimate:
    space, posterior = features(pool), _posterior(pool, answers)
    weights = LOG_ODDS_PER_PROBIT * posterior.mean
    slopes = space.projection @ weights[1:]
    model = Linear(
        pool.level,
        tuple(space.logits.tolist()),
        tuple(space.spread.tolist()),
        float(weights[0] - space.centre @ slopes),
        tuple(slopes.tolist()),
    )
    log_odds = space.rows @ weights
    noise = np.random.default_rng(0).standard_normal((len(weights), DRAWS))
    draws = posterior.mean[:, None] + np.linalg.cholesky(posterior.covariance) @ noise
    drawn = pool.weight > 0
    shares = pool.weight[drawn] @ (space.rows[drawn] @ draws > 0) / pool.weight.sum()
    return Estimate(log_odds, Ranking(log_odds, pool.weight).cut(np.quantile(shares, 1 - QUANTILES)), model)


def shortlist(pool: Pool, answers: Answers, candidates: Indices, size: int) -> Indices:
    rows, posterior = features(pool).rows[candidates], _posterior(pool, answers)
    variance = ((rows @ posterior.covariance) * rows).sum(axis=1)
    chance = ndtr(rows @ posterior.mean / np.sqrt(1 + variance))
    return candidates[np.argsort(-variance * chance * (1 - chance), kind="stable")[:size]]
