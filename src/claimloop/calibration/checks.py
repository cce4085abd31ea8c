"""Whether the answers support the rule. `distance` is each answered item's value less the threshold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimloop.calibration.evidence import ODDS, ODDS_IN_A_LANGUAGE
from claimloop.calibration.pool import Floats, Mask

Verdict = Literal["passed", "flagged", "failed"]

ENOUGH_CONFIRMED = 2
HOPELESS_ODDS = 0.01
BAND_OF_CORPUS = 0.5
BAND_PER_MATCH = 3
REWORD = "Reword the claim after the texts that make it, or give it a codebook."


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    value: float | None
    message: str
    language: str | None = None


def confirmed_matches(distance: Floats, yes: Mask, too_early: bool = False) -> Check:
    name, count = "confirmed_matches", int((yes & (distance >= 0)).sum())
    if count >= ENOUGH_CONFIRMED:
        return Check(name, "passed", count, f"{count} of the matches were answered yes.")
    if count:
        return Check(name, "flagged", count, "Only one match was answered yes. Answer more questions.")
    if too_early:
        return Check(name, "flagged", count, "No match has been answered yes so far. Answer more questions.")
    message = f"No match was answered yes: nobody makes the claim, or the model does not find it. {REWORD}"
    return Check(name, "failed", count, message)


def confirmed_others(distance: Floats, yes: Mask) -> Check:
    name, count = "confirmed_others", int((~yes & (distance < 0)).sum())
    if count >= ENOUGH_CONFIRMED:
        return Check(name, "passed", count, f"{count} of the texts that do not match were answered no.")
    message = (
        "Too few texts were answered no to show where the claim ends. Answer more questions, "
        "or narrow the claim if nearly every text makes it."
    )
    return Check(name, "flagged", count, message)


def better_than_chance(gains: Floats) -> Check:
    name, odds = "better_than_chance", _odds(gains)
    if odds >= ODDS:
        return Check(name, "passed", odds, "The answers follow the model more closely than coin flips would.")
    if odds > HOPELESS_ODDS:
        message = "The answers cannot yet be told from coin flips. Answer more questions, if any are left."
        return Check(name, "flagged", odds, message)
    return Check(
        name, "failed", odds, f"The answers go against the model, even on the clearest texts. {REWORD}"
    )


def weighted_accuracy(distance: Floats, yes: Mask) -> Check:
    """The paper's second check. A learned rule is fitted to these same answers, and would always pass."""
    name, total = "weighted_accuracy", np.abs(distance).sum()
    value = float((np.where(yes, distance, -distance).sum() / total + 1) / 2) if total else 0.5
    if value >= 0.85:
        return Check(name, "passed", value, "The answers far from the threshold lie on its right side.")
    if value >= 0.75:
        message = "Some answers lie well on the wrong side of the threshold. Answer more questions."
        return Check(name, "flagged", value, message)
    return Check(name, "failed", value, f"Many answers lie on the wrong side of the threshold. {REWORD}")


def band_width(low: float, share: float, high: float) -> Check:
    """The paper's third check, restated: twenty answers never narrow a common claim's band to a tenth of
    the corpus, and for a rare claim a tenth says nothing.
    """
    name, width = "band_width", high - low
    message = f"Between {low:.1%} and {high:.1%} of the texts match."
    if width <= min(BAND_PER_MATCH * share, BAND_OF_CORPUS):
        return Check(name, "passed", width, message)
    return Check(name, "flagged", width, f"{message} That is too wide to count on. Answer more questions.")


def in_language(language: str, distance: Floats, yes: Mask, gains: Floats, has_matches: bool) -> list[Check]:
    """Checks on one language's answers. They only flag, since the claim may hold in the other languages."""
    way_out = "Answer more questions, or give this language a study of its own."
    count, odds = int((yes & (distance >= 0)).sum()), _odds(gains)
    confirmed: tuple[Verdict, str] = ("passed", f"{count} of the matches in '{language}' were answered yes.")
    if not count and (has_matches or yes.any()):
        confirmed = ("flagged", f"No match in '{language}' was answered yes. {way_out}")
    chance: tuple[Verdict, str] = ("passed", f"The answers in '{language}' follow the model.")
    if odds < ODDS_IN_A_LANGUAGE:
        chance = ("flagged", f"The answers in '{language}' cannot yet be told from coin flips. {way_out}")
    return [
        Check("confirmed_matches", confirmed[0], count, confirmed[1], language),
        Check("better_than_chance", chance[0], odds, chance[1], language),
    ]


def _odds(gains: Floats) -> float:
    return float(np.exp(min(gains.sum(), 100)))
