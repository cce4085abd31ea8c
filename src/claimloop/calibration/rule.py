"""The rule that turns scores into matches."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from claimloop.calibration.pool import Floats, Units
from claimloop.settings import Level, Method

BEND = 0.75


def probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def height(logit: NDArray[np.floating], bottom: float, span: float) -> Floats:
    """The logit from 0 at `bottom` to 1 at `bottom + span`, stretched at the crowded low end."""
    place = (logit.astype(np.float64) - bottom) / span
    return np.sign(place) * np.abs(place) ** BEND


def item_height(units: Units, heights: Floats) -> Floats:
    """Halfway between the best unit and the mean, so that length alone does not make a match."""
    return (units.item_max(heights) + units.item_mean(heights)) / 2


@dataclass(frozen=True)
class Linear:
    """Log-odds that are linear in an item's height, its mean cosine and its mean embedding.

    They never fall as a unit's logit rises. Below the logit `floor` they are at most `ceiling`, which lies
    under the band: there no embedding makes a match.
    """

    level: Level
    bottom: float
    span: float
    intercept: float
    height_slope: float
    cosine_slope: float
    embedding_slopes: tuple[float, ...]
    floor: float
    ceiling: float

    def log_odds(self, units: Units) -> Floats:
        heights = height(units.logit, self.bottom, self.span)
        lift = self.cosine_slope * units.cosine + units.embedding @ np.array(self.embedding_slopes)
        if self.level == "document":
            # The best unit carries its document's log-odds, and the others keep their distance from it.
            heights = heights + (item_height(units, heights) - units.item_max(heights))[units.item]
            lift = units.item_mean(lift)[units.item]
        log_odds = self.intercept + self.height_slope * heights + lift
        return np.where(units.logit < self.floor, np.minimum(log_odds, self.ceiling), log_odds)


@dataclass(frozen=True)
class Rule:
    """A unit matches when its value is at least `threshold`, and a document when any of its units does.

    The count's band runs from the count at `threshold_high` up to the count at `threshold_low`.
    Without a model the value is the score itself; the defaults are the preview cut.
    """

    method: Method
    threshold: float = 0.5
    threshold_low: float = 0.5
    threshold_high: float = 0.5
    model: Linear | None = None

    @property
    def needs_embeddings(self) -> bool:
        return self.model is not None

    def values(self, units: Units) -> Floats:
        return probability(self.model.log_odds(units) if self.model else units.logit.astype(np.float64))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        if model := fields["model"]:
            fields["model"] = Linear(**model | {"embedding_slopes": tuple(model["embedding_slopes"])})
        return cls(**fields)
