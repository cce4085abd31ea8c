"""Whether the matches' errors differ between levels: periods, groups, languages or lengths."""

from dataclasses import dataclass

import numpy as np

from claimloop.calibration.pool import Floats, Indices, Mask

_SHUFFLES = 1999


@dataclass(frozen=True)
class ErrorTest:
    """P-values. One is NaN when the sample has nothing to compare, such as no miss at all."""

    either: float
    misses: float
    false_matches: float


def oversampling(cohort: Indices, match: Mask, drawn: Indices, size: Indices | None = None) -> Floats:
    """For each drawn document, how much likelier a match was to be drawn than the rest of its cohort."""
    cells, count = 2 * cohort + match, 2 * cohort.max() + 2
    rate = (np.bincount(cells[drawn], minlength=count) + 0.5) / (np.bincount(cells, size, count) + 0.5)
    return (rate[1::2] / rate[::2])[cohort[drawn]]


def compare_errors(level: Indices, yes: Mask, match: Mask, favour: Floats) -> ErrorTest:
    """A permutation test of whether, given the answer, the rule's values are distributed alike in all levels.

    Within one draw a document's chance depends on its value alone. So among the yes answers, and among the no
    answers, matches can be shuffled between levels without weights. A top-up may favour its matches more or
    less than the first did: `favour` is its `oversampling`, which the shuffle follows (Pareto sampling).
    """
    random, order = (
        np.random.default_rng(0),
        np.lexsort((favour, match, level)),
    )  # whatever order they came in
    level, yes, match, favour = level[order], yes[order], match[order], favour[order]
    misses, false_matches = (_chi_squares(level[own], match[own], favour[own], random) for own in (yes, ~yes))
    return ErrorTest(_p_value(misses + false_matches), _p_value(misses), _p_value(false_matches))


def _chi_squares(level: Indices, match: Mask, favour: Floats, random: np.random.Generator) -> Floats:
    """The sample's statistic, followed by that of each shuffle."""
    levels = np.unique(level)
    if len(levels) < 2 or match.all() or not match.any():
        return np.zeros(1 + _SHUFFLES)
    luck = random.logistic(size=(_SHUFFLES, len(level))) + np.log(favour)
    shuffled = luck >= np.partition(luck, -match.sum(), axis=1)[:, [-match.sum()]]
    counts = np.vstack([match, shuffled]).astype(np.float64) @ (level[:, None] == levels)
    return ((counts - counts.mean(axis=0)) ** 2 / np.maximum(counts.var(axis=0), 1e-9)).sum(axis=1)


def _p_value(statistics: Floats) -> float:
    return float(np.mean(statistics >= statistics[0] - 1e-9)) if statistics.any() else np.nan
