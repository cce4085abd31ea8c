"""How many of the matches the screen found, from a random sample of what it passed over."""

from collections.abc import Iterable
from dataclasses import dataclass

from scipy.special import gammaincinv


@dataclass(frozen=True)
class Tally:
    """One block's passages. The defaults are those of a block that was read in full."""

    found: int  # matches among all that was read
    sampled: float = 0  # Horvitz-Thompson estimate of the matches that were unread when the sample was drawn
    variance: float = 0  # the sum of the squared weights in that estimate
    heaviest: float = 0  # the largest weight that one more find in the sample could have had
    recovered: int = 0  # those of them found since, the sample's own included


@dataclass(frozen=True)
class Recall:
    """The estimate is None while no match is known, and so nothing to take a share of."""

    recall: float | None
    recall_low: float
    recall_high: float


def estimate_recall(tallies: Iterable[Tally]) -> Recall:
    """With a 95% interval, from Fay and Feuer's (1997) for a weighted count: it stays honest at no finds."""
    tallies = list(tallies)
    found, recovered = sum(t.found for t in tallies), sum(t.recovered for t in tallies)
    sampled, variance = sum(t.sampled for t in tallies), sum(t.variance for t in tallies)
    if not (heaviest := max((t.heaviest for t in tallies), default=0)):
        return Recall(1, 1, 1)
    if not found:
        return Recall(None, 0, 1)
    fewest = _gamma_quantile(sampled, variance, 0.025) if sampled else 0
    most = _gamma_quantile(sampled + heaviest, variance + heaviest**2, 0.975)
    return Recall(*(found / (found + max(unread - recovered, 0)) for unread in (sampled, most, fewest)))


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    return float(gammaincinv(mean**2 / variance, level)) * variance / mean
