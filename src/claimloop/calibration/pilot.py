"""The pilot: a Poisson sample of the corpus that leans towards the claim, with Horvitz-Thompson weights."""

import numpy as np
import scipy

from claimloop.calibration.pool import Floats

PILOT_UNITS = 1200
RANDOM_UNITS = 600
MIN_ITEMS = 200
WHOLE_UP_TO = 1.25  # times the pilot's size: a sample of such a corpus would save little


def draw_pilot(lottery: np.ndarray, cosine: np.ndarray, units_per_item: float = 1.0) -> Floats:
    """The number of corpus items that each item stands for, or 0 where it is not drawn.

    Every claim gets the same random part, the lowest lottery numbers. Beyond it the chance of an item falls
    as one over its rank by cosine, so a pilot of fixed size holds many matches of a rare claim.
    """
    size, wanted = len(lottery), max(PILOT_UNITS / max(units_per_item, 1), MIN_ITEMS)
    if size <= WHOLE_UP_TO * wanted:
        return np.ones(size)
    rank = np.empty(size)
    rank[np.lexsort((lottery, -cosine))] = np.arange(1, size + 1)

    def chances(nearest: float) -> Floats:
        return np.clip(nearest / rank, wanted * RANDOM_UNITS / PILOT_UNITS / size, 1)

    chance = chances(
        round(scipy.optimize.brentq(lambda nearest: chances(nearest).sum() - wanted, 0, wanted, xtol=0.1))
    )
    return np.where(lottery < chance, 1 / chance, 0.0)
