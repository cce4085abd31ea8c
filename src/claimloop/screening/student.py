"""The student: a logistic regression that learns from the model's scores which texts the model will like."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from scipy.sparse import csr_array
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from claimloop.calibration.pool import Floats, Indices

SOFTNESS = 2.0  # in logits: a near miss teaches almost as much as a match
EMBEDDING_SCALE = 2.0
WORD_SCALE = 3.0
COSINE_PRIOR = 4.0
WORD_PRIOR = 3.0
STEPS = 25


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each distinct text."""

    vectors: np.ndarray
    words: csr_array


class Student:
    """Before any score it ranks by likeness to the claim, and it takes many scores to overrule that."""

    def __init__(self, texts: Features, claim: Features) -> None:
        self._texts = texts
        self._likeness = COSINE_PRIOR * (texts.vectors @ claim.vectors[0])
        self._likeness += WORD_PRIOR * (texts.words @ claim.words.toarray()[0])
        self._weights = np.zeros(2 + texts.vectors.shape[1] + texts.words.shape[1])
        self._lowest, self._handicap = 0.0, np.zeros(len(self._likeness))

    def aim(self, bar: Floats) -> None:
        """From now on, look for the texts that reach their `bar`."""
        self._lowest, self._handicap = float(np.quantile(bar, 0.01)), bar / SOFTNESS

    def rank(self, logits: Floats) -> Floats:
        """Higher for the texts more likely to reach their bar. `logits` is NaN for the unread."""
        if len(read := np.flatnonzero(~np.isnan(logits))):
            # Rounded, so that the last digits of a score cannot change what is read next.
            self._fit(read, expit((np.round(4 * logits[read]) / 4 - self._lowest) / SOFTNESS))
        return _log_odds(self._weights, self._texts, self._likeness) - self._handicap

    def _fit(self, rows: Indices, target: Floats) -> None:
        """A word that no read text has keeps the weight 0, so the optimizer need not carry it."""
        words, first_word = self._texts.words[rows], 2 + self._texts.vectors.shape[1]
        seen = np.bincount(words.indices, minlength=words.shape[1]) > 0
        column = (np.cumsum(seen) - 1).astype(words.indices.dtype)
        words = csr_array((words.data, column[words.indices], words.indptr), (len(rows), seen.sum()))
        known, likeness, by_word = Features(self._texts.vectors[rows], words), self._likeness[rows], words.T
        free = np.concatenate([np.arange(first_word), first_word + np.flatnonzero(seen)])
        penalty = np.concatenate([[0.01, 10], np.ones(len(free) - 2)])

        def loss(weights: Floats) -> tuple[float, Floats]:
            odds = _log_odds(weights, known, likeness)
            error = (expit(odds) - target).astype(np.float32)
            slope = np.concatenate(
                [
                    [error.sum(), error @ likeness],
                    EMBEDDING_SCALE * (error @ known.vectors),
                    WORD_SCALE * (by_word @ error),
                ]
            )
            misfit = np.sum(np.logaddexp(0, odds) - target * odds)
            return misfit + penalty @ weights**2 / 2, slope + penalty * weights

        minimize = scipy.optimize.minimize  # loads its BLAS, which must come before looking for pools
        # The products are small, and the thread pools of numpy and scipy would fight for the cores.
        with _thread_pools().limit(limits=1, user_api="blas"):
            self._weights[free] = minimize(
                loss, self._weights[free], jac=True, method="L-BFGS-B", options={"maxiter": STEPS}
            ).x


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _log_odds(weights: Floats, texts: Features, likeness: Floats) -> Floats:
    single, first_word = weights.astype(np.float32), 2 + texts.vectors.shape[1]
    (intercept, trust), dense, sparse = single[:2], single[2:first_word], single[first_word:]
    learned = EMBEDDING_SCALE * (texts.vectors @ dense) + WORD_SCALE * (texts.words @ sparse)
    return intercept + (1 + trust) * likeness + learned
