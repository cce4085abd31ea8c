"""The sizes on offer for an audit's next draw.

The design goes by ranks, so a few counts tell how wide the interval will be, however large the corpus is.
"""

from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np

from claimloop.estimation import sampling

SIZES = (50, 100, 200, 400)
DEFAULT_SIZE = 200
_SMALLEST_TOP_UP = 10
_MODEL_ITEMS = 50_000

Stage = Literal["first", "top-up", "enlargement"]


@dataclass(frozen=True)
class Size:
    answers: int  # that the draw asks for
    width: float  # of the overall interval afterwards, as a share of the documents: a guess from the matches
    suggested: bool


def offered(stage: Stage, framed: int, taken: int, outside: int, matching: float) -> list[Size]:
    """`taken` of `framed` items are drawn already, `outside` are new, and the share `matching` matches."""
    offers, usual, room = list(SIZES), DEFAULT_SIZE, outside
    if stage == "top-up":
        usual = min(max(ceil(room * taken / framed), _SMALLEST_TOP_UP), max(taken, _SMALLEST_TOP_UP))
    elif stage == "enlargement":
        usual, room = taken, framed - taken
        offers = [size - taken for size in SIZES if size >= 2 * taken]

    def width(size: int) -> float:
        if stage == "enlargement":
            return _width([(framed, taken, taken + size)], matching)
        return _width([(framed, taken, taken), (outside, size, size)], matching)

    sizes = sorted({min(size, room) for size in (*offers, usual)})
    return [Size(size, width(size), size == min(usual, room)) for size in sizes]


def _width(frames: list[tuple[int, int, int]], matching: float) -> float:
    """Each frame is its number of items, the size that it is stratified for, and its answers."""
    scale = min(_MODEL_ITEMS / sum(items for items, _, _ in frames), 1)
    strata, chances, sample = [], [], np.zeros(0, np.int64)
    for items, planned, answers in frames:
        if items:
            rank = np.arange(max(round(items * scale), answers, 1), dtype=np.float64)
            match = rank < round(matching * len(rank))
            stratum, chance = sampling.stratify(match, -rank, planned), sampling.guess(match, -rank)
            strata.append(stratum + len(sample))
            chances.append(chance)
            none = np.zeros(stratum.max() + 1, np.int64)
            sample = np.r_[sample, sampling.allocate(stratum, match, chance, answers, none)]
    return sampling.expected_width(np.concatenate(strata), np.concatenate(chances), sample)
