"""From a cut to the share of the corpus that lies above it."""

import numpy as np
from numpy.typing import ArrayLike

from claimloop.calibration.pool import Floats


class Ranking:
    """The weighted distribution of a value over the pilot, which must not be empty."""

    def __init__(self, values: Floats, weight: Floats) -> None:
        drawn = weight > 0
        self.levels, level = np.unique(values[drawn], return_inverse=True)
        mass = np.bincount(level, weight[drawn]) / weight.sum()
        self.below = np.concatenate([[0], np.cumsum(mass[:-1]), [1]])

    @property
    def midranks(self) -> Floats:
        """For each of `levels`, the share below it plus half of its own."""
        return (self.below[:-1] + self.below[1:]) / 2

    def share(self, cut: ArrayLike) -> Floats:
        """The share at or above each cut."""
        return 1 - self.below[np.searchsorted(self.levels, np.asarray(cut))]
