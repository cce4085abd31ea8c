"""The two things that a study asks of calibration: the rule so far, and the next question."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimloop.calibration import bisection, checks, learned, questions
from claimloop.calibration.checks import Check
from claimloop.calibration.estimate import Estimate
from claimloop.calibration.pool import Answers, Mask, Pool, decided
from claimloop.calibration.rule import Rule, probability
from claimloop.settings import Method

State = Literal["uncalibrated", "calibrated", "flagged", "failed"]

MIN_ANSWERS = 10
SHORTLIST = 8


@dataclass(frozen=True)
class Calibration:
    rule: Rule
    state: State
    checks: list[Check]
    settled: bool  # more answers will no longer move the count much
    needed: int  # yes or no answers still missing before the state leaves "uncalibrated"
    share: float  # of the corpus's items that match, estimated on the pilot
    share_low: float
    share_high: float


def estimate(method: Method, pool: Pool, answers: Answers) -> Estimate:
    return (learned.estimate if method == "learned" else bisection.estimate)(pool, answers)


def fit(method: Method, pool: Pool, answers: Answers) -> Calibration:
    items, yes = decided(answers)
    if not pool.weight.any():
        return Calibration(Rule(method), "uncalibrated", [], False, max(MIN_ANSWERS - len(items), 1), 0, 0, 0)
    needed = max(MIN_ANSWERS - len(items), 0)
    if needed:
        left = int((questions.unseen(pool, answers) & (pool.weight > 0)).sum())
        needed = max(min(needed, left), int(not len(items)))
    if needed:
        share = float(np.average(pool.units.item_max(pool.units.logit) >= 0, weights=pool.weight))
        return Calibration(Rule(method), "uncalibrated", [], False, needed, share, share, share)
    found = estimate(method, pool, answers)
    low, middle, high = probability(found.band).tolist()
    most, share, least = (float(np.average(found.log_odds >= cut, weights=pool.weight)) for cut in found.band)
    distance = found.log_odds[items] - found.band[1]
    results = [
        checks.confirmed_matches(distance, yes),
        checks.weighted_accuracy(distance, yes),
        checks.band_width(least, most),
    ]
    verdicts = {check.verdict for check in results}
    state: State = "failed" if "failed" in verdicts else "flagged" if "flagged" in verdicts else "calibrated"
    settled = most - least <= 0.25 * share
    return Calibration(
        Rule(method, middle, low, high, found.model), state, results, settled, 0, share, least, most
    )


def next_question(method: Method, pool: Pool, answers: Answers, askable: Mask) -> int | None:
    """The item to ask about, or None when every askable item is answered or a near-copy of one."""
    candidates = np.flatnonzero(askable & questions.unseen(pool, answers))
    if not len(candidates):
        return None
    if not pool.weight.any():
        pool = replace(pool, weight=askable.astype(np.float64))
    candidates = questions.in_due_language(pool, answers, candidates)
    shortlist = learned.shortlist if method == "learned" else bisection.shortlist
    return questions.in_due_period(pool, answers, shortlist(pool, answers, candidates, SHORTLIST))
