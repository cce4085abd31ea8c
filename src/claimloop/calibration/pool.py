"""What calibration works on: plain arrays, with no text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimloop.settings import Level


@dataclass(frozen=True)
class Units:
    """What the models say about some units and one claim. A document's units are adjacent."""

    logit: NDArray[np.float32]  # log-odds of entailment
    cosine: NDArray[np.float32]  # to the claim
    embedding: NDArray[np.float32]  # one row of length 1 for each unit
    item: NDArray[np.int64]  # 0, 1, 2, ... without gaps; units of one item share a number


@dataclass(frozen=True)
class Pool:
    """The pilot, the answered items, and any further items that may be asked about.

    An item is what one question is about: a unit at the passage level, all of a document's units at the
    document level. The arrays here have one entry for each item.
    """

    units: Units
    level: Level
    weight: NDArray[np.float64]  # corpus items that a pilot item stands for; 0 outside the pilot
    time: NDArray[np.float64]  # epoch seconds; NaN without a date
    language: NDArray[np.str_]


# An item's number, and True for yes, False for no or None for unsure; in the order first answered.
Answers = dict[int, bool | None]
