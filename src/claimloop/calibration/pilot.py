"""The pilot: a Poisson sample of the corpus that leans towards the claim, with Horvitz-Thompson weights."""

import numpy as np

from claimloop.calibration.pool import Floats

WHOLE_CORPUS_UNITS = 3000
RANDOM_UNITS = 800
MIN_RANDOM_ITEMS = 200
NEAREST_PER_RANDOM = 0.2


def draw_pilot(lottery: np.ndarray, cosine: np.ndarray, units_per_item: float = 1.0) -> Floats:
    """The number of corpus items that each item stands for, or 0 where it is not drawn.

    The item at rank r by cosine is drawn with probability max(random / N, nearest / r), so the pilot
    grows with the logarithm of the corpus and still holds many matches of a rare claim.
    """
    size = len(lottery)
    if not size:
        return np.zeros(0)
    random = max(RANDOM_UNITS / units_per_item, MIN_RANDOM_ITEMS)
    whole = WHOLE_CORPUS_UNITS / units_per_item
    rank = np.empty(size)
    rank[np.lexsort((lottery, -cosine))] = np.arange(1, size + 1)
    floor = max(random / size, (whole / size) ** 2)
    chance = np.clip(NEAREST_PER_RANDOM * random / rank, min(floor, 1), 1)
    return np.where(lottery < chance, 1 / chance, 0.0)
