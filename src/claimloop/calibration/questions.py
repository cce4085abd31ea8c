"""Which items may be asked about next, and how questions spread over language and time."""

import numpy as np

from claimloop.calibration.pool import Answers, Indices, Mask, Pool

NEAR_COPY = 0.95
PERIODS = 4


def unseen(pool: Pool, answers: Answers) -> Mask:
    """The items that are neither answered nor a near-copy of one, going by their best units."""
    embedding = pool.units.embedding[pool.units.best]
    answered = list(answers)
    fresh = np.max(embedding @ embedding[answered].T, axis=1, initial=0) < NEAR_COPY
    fresh[answered] = False
    return fresh


def in_due_language(pool: Pool, answers: Answers, candidates: Indices) -> Indices:
    """The candidates in the language furthest behind its part, which goes by the root of its share."""
    names, language = np.unique(pool.language, return_inverse=True)
    part = np.sqrt(np.bincount(language, pool.weight))
    asked = np.bincount(language[list(answers)], minlength=len(names))
    priority = (part / (2 * asked + 1))[language[candidates]]
    return candidates[priority == priority.max()]


def in_due_period(pool: Pool, answers: Answers, shortlist: Indices) -> int:
    """The first of the shortlist among those from the least asked quarter of the corpus."""
    dated = (pool.weight > 0) & ~np.isnan(pool.time)
    if not dated.any():
        return int(shortlist[0])
    inner = np.arange(1, PERIODS) / PERIODS
    edges = np.quantile(pool.time[dated], inner, weights=pool.weight[dated], method="inverted_cdf")
    period = np.where(np.isnan(pool.time), PERIODS, np.searchsorted(edges, pool.time))
    asked = np.bincount(period[list(answers)], minlength=PERIODS + 1)
    return int(shortlist[np.argmin(asked[period[shortlist]])])
