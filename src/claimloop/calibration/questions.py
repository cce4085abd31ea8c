"""Which items may be asked about next, and how questions spread over language and time."""

import numpy as np

from claimloop.calibration.pool import Answers, Indices, Mask, Pool

NEAR_COPY = 0.95
MAIN_LANGUAGE = 0.05
PERIODS = 4


def unseen(pool: Pool, answers: Answers) -> Mask:
    """The items that are neither answered nor a near-copy of one, going by their best units."""
    embedding = pool.units.embedding
    answered = list(answers)
    likeness = np.max(embedding @ embedding[pool.units.best[answered]].T, axis=1, initial=0)
    fresh = likeness[pool.units.best] < NEAR_COPY
    fresh[answered] = False
    return fresh


def main_languages(pool: Pool) -> dict[str, float]:
    """The share of each language that is asked about and checked apart. One alone needs neither."""
    names, language = np.unique(pool.language, return_inverse=True)
    shares = np.bincount(language, pool.weight) / pool.weight.sum()
    main = (shares >= MAIN_LANGUAGE) & (names != "und")
    return dict(zip(names[main].tolist(), shares[main].tolist(), strict=True)) if main.sum() > 1 else {}


def due_language(pool: Pool, answers: Answers, candidates: Indices) -> str | None:
    """The main language furthest behind its part, which goes by the root of its share.

    None leaves the choice free. That takes the turns of the texts in no main language.
    """
    shares, asked = main_languages(pool), pool.language[list(answers)]
    behind: dict[str | None, float] = {
        name: np.sqrt(share) / (2 * (asked == name).sum() + 1)
        for name, share in shares.items()
        if name in pool.language[candidates]
    }
    behind[None] = (1 - sum(shares.values())) / (2 * np.isin(asked, list(shares), invert=True).sum() + 1)
    return max(behind, key=behind.__getitem__)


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
