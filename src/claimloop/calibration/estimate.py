"""What either method makes of the answers."""

from dataclasses import dataclass

import numpy as np

from claimloop.calibration.pool import Floats
from claimloop.calibration.rule import Linear

QUANTILES = np.linspace(0, 1, 201)[1:-1]
BAND = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class Estimate:
    log_odds: Floats  # each item's value, as log-odds
    cuts: Floats  # the belief about the threshold on that scale, at QUANTILES
    model: Linear | None = None

    @property
    def band(self) -> Floats:
        """The low, middle and high cut."""
        return np.interp([BAND[0], 0.5, BAND[1]], QUANTILES, self.cuts)
