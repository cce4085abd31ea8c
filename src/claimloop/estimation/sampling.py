"""The audit's design: its strata, how many documents each gives, and the draw.

A design affects only how wide the interval is. `intervals` is valid for any strata and any allocation.
"""

import numpy as np

from claimloop.calibration.pool import Floats, Indices, Mask
from claimloop.estimation.intervals import Domain, share

_CUTS = (0.06, 0.25)  # of the documents that do not match, from the highest value down
_MANY_MATCHES = 0.2
_SAMPLE_PER_STRATUM = 8
_RAREST = 0.02
# Each stratum's part of the sample is at least this much of its part of the frame. That bounds what a useless
# model costs, and the weight of the low stratum, which decides the width for a rare claim.
_FLOOR = 0.83
_FOR_MATCHES = 0.12
_REHEARSALS = 300


def stratify(match: Mask, value: Floats, size: int) -> Indices:
    """Strata 0, 1, ... for a sample of `size`, likeliest documents first. `value` is NaN when unread."""
    value = np.nan_to_num(value, nan=-np.inf)
    splits = [~match]
    if not match.all():
        cuts = np.quantile(value[~match], [1 - cut for cut in _CUTS], method="lower")
        splits += [~match & (value <= cut) for cut in cuts]
    if match.mean() > _MANY_MATCHES:
        splits.append(~match | (value <= np.quantile(value[match], 0.5, method="lower")))
    affordable = splits[: max(size // _SAMPLE_PER_STRATUM - 1, 0)]
    return np.unique(sum(affordable, np.zeros(len(match), np.int64)), return_inverse=True)[1]


def guess(match: Mask, value: Floats) -> Floats:
    """A working chance that each document makes the claim: a half at the last match, and falling with rank.

    Ranks serve every rule, whereas only a learned rule's values are probabilities, and poor ones at that.
    """
    order = np.lexsort((-np.nan_to_num(value, nan=-np.inf), ~match))
    rank = np.argsort(order) + 0.5
    return 1 / (1 + (rank / max(match.sum(), _RAREST * len(match))) ** 2)


def allocate(stratum: Indices, match: Mask, chance: Floats, size: int, taken: Indices) -> Indices:
    """How many more documents each stratum gives to a draw of `size`, when it has given `taken` before.

    Each stratum gets a document or two, then its floor. The matches get enough to tell their precision, and
    the rest goes by Neyman's rule.
    """
    frame = np.bincount(stratum)
    size = min(size, int((frame - taken).sum()))
    total = size + taken.sum()
    mean, matches = (np.bincount(stratum, weights) / frame for weights in (chance, match))
    spread = frame * np.sqrt(mean * (1 - mean))
    of_matches = np.where(matches > 0.5, frame, 0)
    due = (
        np.maximum(_FLOOR * frame / frame.sum(), _FOR_MATCHES * of_matches / max(of_matches.sum(), 1)) * total
    )
    sample = taken.copy()
    for _ in range(size):
        need = np.lexsort((spread / (sample + 0.5), np.maximum(due - sample, 0), np.maximum(2 - sample, 0)))
        sample[need[(sample < frame)[need]][-1]] += 1
    return sample - taken


def draw(stratum: Indices, free: Mask, counts: Indices, random: np.random.Generator) -> Indices:
    """A simple random sample of each stratum's `free` documents, shuffled so that the order tells nothing."""
    picked = [
        random.choice(np.flatnonzero(free & (stratum == number)), count, replace=False)
        for number, count in enumerate(counts)
    ]
    return random.permutation(np.concatenate(picked))


def expected_width(stratum: Indices, chance: Floats, sample: Indices) -> float:
    """The overall interval's mean width, if `chance` is right and the strata give `sample` answers."""
    frame = np.bincount(stratum)
    yes = np.random.default_rng(0).binomial(
        sample, np.bincount(stratum, chance) / frame, (_REHEARSALS, len(frame))
    )
    found = share(Domain(frame, sample, frame, yes, sample - yes, np.zeros_like(yes)))
    return float(np.mean(found.high - found.low))
