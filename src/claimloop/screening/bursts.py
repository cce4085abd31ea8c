"""Groups of like texts within a day. One of each is read, whatever it seems to be about."""

import numpy as np

from claimloop.calibration.pool import Indices

ALIKE = 0.7
MIN_GROUP = 6
MIN_SHARE = 0.002
MOST_COMPARED = 4000


def judged(lottery: np.ndarray) -> Indices:
    """A large day is judged on a random part: the highest draws, since the pilot has the lowest."""
    return np.argsort(-lottery, kind="stable")[:MOST_COMPARED]


def leaders(vectors: np.ndarray) -> Indices:
    """The most central text of each group."""
    alike = vectors @ vectors.T >= ALIKE
    followers, free, found = alike.sum(axis=1), np.ones(len(vectors), bool), []
    while followers.max(initial=0) >= max(MIN_GROUP, MIN_SHARE * len(vectors)):
        found.append(followers.argmax())
        group = alike[found[-1]] & free
        free &= ~group
        followers -= alike[group].sum(axis=0)
    return np.array(found, np.int64)
