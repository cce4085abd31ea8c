"""The rule that turns scores into matches."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from claimloop.calibration.pool import Floats, Units
from claimloop.settings import Level, Method


def probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def describe(units: Units, spread: Floats) -> Floats:
    """A row for each item: its best and its mean spread score, its mean cosine and its mean embedding."""
    return np.column_stack(
        [
            units.item_max(spread),
            units.item_mean(spread),
            units.item_mean(units.cosine),
            units.item_mean(units.embedding),
        ]
    )


@dataclass(frozen=True)
class Linear:
    """Log-odds that are linear in what `describe` says of an item."""

    level: Level
    logits: tuple[float, ...]  # with `spread`, the knots of an increasing map of the NLI logit
    spread: tuple[float, ...]
    intercept: float
    slopes: tuple[float, ...]

    def log_odds(self, units: Units) -> Floats:
        spread = np.interp(units.logit, self.logits, self.spread)
        slopes = np.array(self.slopes)
        own = spread * slopes[:2].sum() + units.cosine * slopes[2] + units.embedding @ slopes[3:]
        if self.level == "passage":
            return self.intercept + own
        # The best unit carries its document's log-odds, and the others keep their distance from it.
        document = describe(units, spread) @ slopes
        return self.intercept + document[units.item] + (own - units.item_max(own)[units.item])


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
            model.update({key: tuple(value) for key, value in model.items() if isinstance(value, list)})
            fields["model"] = Linear(**model)
        return cls(**fields)
