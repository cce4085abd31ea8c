"""The two things that a study asks of calibration: the rule so far, and the next question."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimloop.calibration import bisection, checks, learned, questions
from claimloop.calibration.checks import Check
from claimloop.calibration.estimate import Estimate
from claimloop.calibration.evidence import ODDS, ODDS_IN_A_LANGUAGE, Evidence, control_is_due, controls
from claimloop.calibration.pool import Answers, Mask, Pool, decided
from claimloop.calibration.rule import Rule, probability
from claimloop.settings import Method

State = Literal["uncalibrated", "calibrated", "flagged", "failed"]

MIN_ANSWERS = 10
# A rare claim's most informative questions are nearly all a no. It must not fail before its best are shown.
SURE_MATCH_AT = (12, 14, 16)
SHORTLIST = 8
SETTLED_BAND = 0.25  # of the matches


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
    items, _ = decided(answers)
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
    least, share, most = _shares(pool, found)
    results = _checks(method, pool, answers, found, checks.band_width(least, share, most))
    verdicts = {check.verdict for check in results}
    state: State = "failed" if "failed" in verdicts else "flagged" if "flagged" in verdicts else "calibrated"
    settled = most - least <= SETTLED_BAND * share
    return Calibration(
        Rule(method, middle, low, high, found.model), state, results, settled, 0, share, least, most
    )


def _shares(pool: Pool, found: Estimate) -> list[float]:
    """The share of the corpus that matches: at least, most likely and at most."""
    return [float(np.average(found.log_odds >= cut, weights=pool.weight)) for cut in found.band[::-1]]


def _checks(method: Method, pool: Pool, answers: Answers, found: Estimate, band: Check) -> list[Check]:
    items, yes = decided(answers)
    beyond, gains = found.log_odds - found.band[1], Evidence.of(pool, answers).gains
    distance = beyond[items]
    too_early = (
        method == "learned" and len(answers) < max(SURE_MATCH_AT) and questions.unseen(pool, answers).any()
    )
    results = [
        checks.confirmed_matches(distance, yes, bool(too_early)),
        checks.confirmed_others(distance, yes),
    ]
    if method == "bisection":
        results.append(checks.weighted_accuracy(distance, yes))
    results += [checks.better_than_chance(gains), band]
    for language in questions.main_languages(pool):
        own = pool.language == language
        asked, has_matches = own[items], bool((beyond[own] >= 0).any())
        results += checks.in_language(language, distance[asked], yes[asked], gains[asked], has_matches)
    return results


def next_question(method: Method, pool: Pool, answers: Answers, askable: Mask) -> int | None:
    """The item to ask about, or None when every askable item is answered or a near-copy of one."""
    candidates = np.flatnonzero(askable & questions.unseen(pool, answers))
    if not len(candidates):
        return None
    if not pool.weight.any():
        pool = replace(pool, weight=askable.astype(np.float64))
    evidence, number = Evidence.of(pool, answers), len(answers) + 1
    if method == "learned" and number in SURE_MATCH_AT:
        found, (items, yes) = learned.estimate(pool, answers), decided(answers)
        if checks.confirmed_matches(found.log_odds[items] - found.band[1], yes).verdict != "passed":
            return int(candidates[found.log_odds[candidates].argmax()])
    control = control_is_due(number, evidence.gains, ODDS)
    if language := questions.due_language(pool, answers, candidates):
        own = pool.language == language
        candidates = candidates[own[candidates]]
        control |= control_is_due(number, evidence.gains[own[decided(answers)[0]]], ODDS_IN_A_LANGUAGE)
    if control and method == "bisection":
        # A control teaches the search nothing, so it waits until the band is narrow enough to pass.
        control = checks.band_width(*_shares(pool, bisection.estimate(pool, answers))).verdict == "passed"
    if control:
        candidates = controls(pool, evidence, candidates)
    ranked = (learned.ranked if method == "learned" else bisection.ranked)(pool, answers, candidates)
    if control and method == "bisection":
        # A sure answer near the median is not typical of its score, and would push the search astray.
        ranked = ranked[::-1]
    return questions.in_due_period(pool, answers, ranked[:SHORTLIST])
