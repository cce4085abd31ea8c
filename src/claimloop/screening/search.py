"""The screen for one claim: read what looks likely until finds dry up, then test that on a sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from claimloop.calibration.pilot import RANDOM_UNITS
from claimloop.calibration.pool import Floats, Indices
from claimloop.screening.recall import Tally, estimate_recall
from claimloop.screening.student import Features, Student

MIN_BATCH = 16
BLOCK_TEXTS = 100_000  # a larger month is screened in blocks
BLOCK_BATCH = 100  # the share of a block that MIN_BATCH is of 16,000 texts
GROWTH = 0.125
LAST_PART = 1 / 3
PATIENCE = 2  # times the root of the number of texts
DRY = 0.025
DRY_IN_BAND = 0.1
NEAR = 0.8
NEIGHBOURS = 8
SAMPLE_RATE = 0.03
EDGE_RATE = 0.15
ENOUGH = 0.95
READ_ALL = 0.6


@dataclass(frozen=True, eq=False)
class Texts:
    """The distinct texts of one month, or of a block of it."""

    features: Features
    copies: Indices  # how many passages have each text
    lottery: Floats  # the lowest among those passages
    leaders: Indices  # of the bursts


@dataclass(frozen=True, eq=False)
class Target:
    """What calibration makes of the claim: for each text, the logit at which it would count."""

    match: Floats
    possible: Floats  # at the band's lower end, or under any one coder's rule
    answered: Indices


def highest(values: np.ndarray, count: int) -> Indices:
    """The first `count` of a stable sort downwards, without sorting the rest."""
    last = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    places = np.flatnonzero(values >= last)
    return places[np.argsort(-values[places], kind="stable")[:count]]


class Search:
    """What is read depends on the arguments alone. `read` gives logits, and gets no text twice."""

    def __init__(self, texts: Texts, claim: Features, read: Callable[[Indices], np.ndarray]) -> None:
        self._texts, self._read_logits = texts, read
        self._student = Student(texts.features, claim)
        self._size = len(texts.copies)
        self._batch = BLOCK_BATCH if self._size >= BLOCK_TEXTS else MIN_BATCH
        self._match = self._bar = np.zeros(self._size)
        self._chosen = np.zeros(0, np.int64)  # by the student, in order
        self.logits = np.full(self._size, np.nan)

    def run(self, target: Target | None) -> Tally:
        # A rule that is laxer than the preview adds to the preview's search, whose scores are usually cached.
        if not target or np.median(target.possible) < 0:
            self._until_dry()
        if target:
            self._match, self._bar = target.match, target.possible
            self._student.aim(self._bar)
            self._read(target.answered)
            self._until_dry()
        self._follow(self._read(self._texts.leaders))
        attempt = 0
        while True:
            tally = self._test(attempt)
            if (recall := estimate_recall([tally]).recall) is None or recall >= ENOUGH:
                return tally
            self._follow(self._read_best(int((~self._unread).sum()) // 2))
            attempt += 1

    @property
    def _unread(self) -> np.ndarray:
        return np.isnan(self.logits)

    def _read(self, rows: Indices) -> Indices:
        """Read those that are unread, and give the finds among them."""
        if len(rows := rows[self._unread[rows]]):
            self.logits[rows] = self._read_logits(rows)
        return rows[self.logits[rows] >= self._bar[rows]]

    def _ranked(self, count: int) -> Indices:
        unread = np.flatnonzero(self._unread)
        if not len(unread):
            return unread
        return unread[highest(self._student.rank(self.logits)[unread], count)]

    def _read_best(self, count: int) -> Indices:
        """Past a point, reading the rest costs little more and leaves no doubt."""
        best = self._ranked(self._size if self._unread.sum() - count < (1 - READ_ALL) * self._size else count)
        self._chosen = np.concatenate([self._chosen, best])
        return self._read(best)

    def _until_dry(self) -> None:
        while self._unread.any() and not self._is_dry():
            self._read_best(max(self._batch, int(GROWTH * len(self._chosen))))

    def _is_dry(self) -> bool:
        last = max(int(LAST_PART * len(self._chosen)), int(PATIENCE * self._size**0.5), MIN_BATCH)
        return len(self._chosen) >= 2 * last and all(
            finds[self._chosen[-last:]].sum() <= dry * finds.sum()
            for finds, dry in ((self.logits >= self._match, DRY), (self.logits >= self._bar, DRY_IN_BAND))
        )

    def _follow(self, finds: Indices) -> None:
        """Finds that the student did not expect may be the edge of something new. Read around them."""
        if not len(finds):
            return
        vectors = self._texts.features.vectors
        while len(finds) and len(unread := np.flatnonzero(self._unread)):
            likeness = np.max(
                [
                    (vectors @ vectors[part].T).max(axis=1)
                    for part in np.array_split(finds, len(finds) // 64 + 1)
                ],
                axis=0,
            )[unread]
            count = max(NEIGHBOURS + len(finds), (likeness >= NEAR).sum())
            finds = self._read(unread[highest(likeness, count)])
        self._read_best(MIN_BATCH)
        self._until_dry()

    def _test(self, attempt: int) -> Tally:
        """Read a Poisson sample of the rest, densest where the student stopped, and follow its finds."""
        rest, all_copies = self._ranked(self._size), self._texts.copies
        copies, lottery = all_copies[rest], self._texts.lottery[rest]
        if attempt:  # The first attempt shares the pilot's lottery, and with it the pilot's scores.
            lottery = np.random.default_rng(attempt).beta(1, all_copies)[rest]
        depth = np.arange(len(rest)) / max(len(self._chosen), 1)
        rate = np.maximum(EDGE_RATE / (1 + depth) ** 2, min(SAMPLE_RATE, RANDOM_UNITS / all_copies.sum()))
        drawn, weight = lottery < rate, copies / (1 - (1 - rate) ** copies)
        self._follow(self._read(rest[drawn]))
        found = self.logits >= self._match
        if not self._unread.any():
            return Tally(int(all_copies @ found))
        weights = weight[drawn & found[rest]]
        return Tally(
            int(all_copies @ found),
            float(weights.sum()),
            float(weights @ weights),
            float(weight[~drawn].max()),
            int(copies @ found[rest]),
        )
