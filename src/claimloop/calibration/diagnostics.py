"""The numbers behind the pictures of a calibration, for either method. The pilot must not be empty."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from claimloop.calibration.estimate import QUANTILES
from claimloop.calibration.fitting import estimate
from claimloop.calibration.pool import Answers, Floats, Indices, Pool
from claimloop.calibration.ranking import Ranking
from claimloop.calibration.rule import probability
from claimloop.settings import Method

GRID = 80


@dataclass(frozen=True, eq=False)
class Belief:
    """Draw it on a log-odds axis: the grid is even there, and the densities are per unit of log-odds."""

    grid: Floats  # thresholds, on the method's own scale
    density: Floats  # of the belief about the threshold
    corpus_density: Floats  # of the items' values


@dataclass(frozen=True)
class Search:
    """Where some answers put the threshold, and the share of items that then match."""

    answers: int
    threshold: float
    threshold_low: float
    threshold_high: float
    share: float
    share_low: float
    share_high: float


@dataclass(frozen=True)
class Step:
    item: int
    answer: bool | None
    value: float  # the item's value once its answer was known
    after: Search


@dataclass(frozen=True)
class Stability:
    searches: list[Search]  # one for each fold that has an answer
    threshold_range: float | None  # None with fewer than two searches
    share_range: float | None


def belief(method: Method, pool: Pool, answers: Answers) -> Belief:
    found = estimate(method, pool, answers)
    ranking = Ranking(found.log_odds, pool.weight)
    covered = np.concatenate([ranking.levels, found.cuts])
    edges, step = np.linspace(covered.min() - 0.5, covered.max() + 0.5, GRID + 1, retstep=True)
    below = np.interp(edges, found.cuts, QUANTILES, left=0, right=1)
    return Belief(
        probability(edges[:-1] + step / 2), np.diff(below) / step, -np.diff(ranking.share(edges)) / step
    )


def _search(method: Method, pool: Pool, answers: Answers) -> tuple[Search, Floats]:
    found = estimate(method, pool, answers)
    low, middle, high = probability(found.band).tolist()
    most, share, least = Ranking(found.log_odds, pool.weight).share(found.band).tolist()
    return Search(len(answers), middle, low, high, share, least, most), probability(found.log_odds)


def trace(method: Method, pool: Pool, answers: Answers) -> list[Step]:
    """The search after each answer, also before the rule leaves its preview."""
    steps = []
    for count, (item, answer) in enumerate(answers.items(), start=1):
        search, values = _search(method, pool, dict(islice(answers.items(), count)))
        steps.append(Step(item, answer, float(values[item]), search))
    return steps


def folds(pool: Pool, count: int = 3) -> Indices:
    """Each item's fold. Pass `askable & (folds(pool) == k)` and that fold's answers to `next_question`."""
    # The cosine's low digits act as a hash that stays with an item, and keeps copies together.
    return (np.abs(pool.units.cosine[pool.units.best]) * 1e5).astype(np.int64) % count


def stability(method: Method, pool: Pool, answers: Answers, count: int = 3) -> Stability:
    """Fit on each fold's answers apart. The searches are independent only if they were asked fold by fold."""
    fold = folds(pool, count)
    parts = [{item: answer for item, answer in answers.items() if fold[item] == k} for k in range(count)]
    searches = [_search(method, pool, part)[0] for part in parts if set(part.values()) - {None}]
    if len(searches) < 2:
        return Stability(searches, None, None)
    spread = np.ptp([(search.threshold, search.share) for search in searches], axis=0)
    return Stability(searches, float(spread[0]), float(spread[1]))
