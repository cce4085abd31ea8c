"""Whether the answers support the rule."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimloop.calibration.pool import Floats, Mask

Verdict = Literal["passed", "flagged", "failed"]


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    value: float | None
    message: str
    language: str | None = None


def confirmed_matches(distance: Floats, yes: Mask) -> Check:
    count = int((yes & (distance >= 0)).sum())
    if count:
        return Check("confirmed_matches", "passed", count, f"{count} of the matches were answered yes.")
    return Check("confirmed_matches", "failed", 0, "No match was answered yes. Reword the claim.")


def weighted_accuracy(distance: Floats, yes: Mask) -> Check:
    total = np.abs(distance).sum()
    value = float((np.where(yes, distance, -distance).sum() / total + 1) / 2) if total else 0.5
    if value >= 0.85:
        return Check("weighted_accuracy", "passed", value, "The answers follow the rule.")
    verdict: Verdict = "flagged" if value >= 0.75 else "failed"
    return Check("weighted_accuracy", verdict, value, "Many answers contradict the rule. Reword the claim.")


def band_width(low: float, high: float) -> Check:
    if high - low <= 0.1:
        return Check("band_width", "passed", high - low, "The band is narrow.")
    return Check("band_width", "flagged", high - low, "The band is wide. Answer more questions.")
