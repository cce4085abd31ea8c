"""What calibration works on: plain arrays, with no text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from claimloop.settings import Level

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Units:
    """What the models say about some units and one claim. A document's units are adjacent."""

    logit: NDArray[np.float32]  # log-odds of entailment
    cosine: NDArray[np.float32]  # to the claim
    embedding: NDArray[np.float32]  # one row of length 1 for each unit
    item: NDArray[np.int64]  # 0, 1, 2, ... without gaps; units of one item share a number

    @cached_property
    def starts(self) -> Indices:
        """Each item's first unit."""
        return np.flatnonzero(np.diff(self.item, prepend=-1))

    @cached_property
    def best(self) -> Indices:
        """Each item's highest-scoring unit."""
        return np.lexsort((-self.logit, self.item))[self.starts]

    def item_max(self, values: NDArray[np.floating]) -> Floats:
        return np.maximum.reduceat(values, self.starts).astype(np.float64)

    def item_mean(self, values: NDArray[np.floating]) -> Floats:
        sizes = np.diff(self.starts, append=len(self.item))
        return (np.add.reduceat(values, self.starts, dtype=np.float64).T / sizes).T


@dataclass(frozen=True, eq=False)
class Pool:
    """The pilot, the answered items, and any further items that may be asked about.

    An item is what one question is about: a unit at the passage level, all of a document's units at the
    document level. The arrays here have one entry for each item. What depends on a pool alone is cached by
    its identity, so keep the object between questions and never change its arrays.
    """

    units: Units
    level: Level
    weight: NDArray[np.float64]  # corpus items that a pilot item stands for; 0 outside the pilot
    time: NDArray[np.float64]  # epoch seconds; NaN without a date
    language: NDArray[np.str_]


# An item's number, and True for yes, False for no or None for unsure; in the order first answered.
Answers = dict[int, bool | None]


def decided(answers: Answers) -> tuple[Indices, Mask]:
    """The items answered yes or no, and which of them are yes."""
    items = [item for item, answer in answers.items() if answer is not None]
    return np.array(items, dtype=np.int64), np.array([answers[item] for item in items], dtype=bool)
