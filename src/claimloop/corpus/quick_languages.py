"""py3langid's classifier, run on many texts at once. It gives the same probabilities several times faster."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from scipy.sparse import csr_array
from scipy.special import softmax


class QuickClassifier:
    def __init__(self) -> None:
        model = LanguageIdentifier.from_model_file(MODEL_FILE)
        self.labels: list[str] = list(model.nb_classes)  # a language with two scripts is listed twice
        self._moves = np.asarray(model.tk_nextmove)
        self._first_move = np.asarray(model.tk_row, dtype=np.int64) * 256
        self._feature = np.asarray(model.tk_output, dtype=np.int64)
        self._weights = model.nb_ptc.astype(np.float32)
        self._priors = model.nb_pc

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text in normal form C, and a column for each of `labels`."""
        encoded = [(text.lower() if text.isupper() else text).encode() for text in texts]
        lengths = np.array([len(text) for text in encoded])
        counts = self._counts(np.frombuffer(b"".join(encoded), np.uint8), lengths)
        scores = (counts.log1p() @ self._weights + self._priors) * (np.diff(counts.indptr) > 0)[:, None]
        return softmax(scores / np.sqrt(np.maximum(lengths, 1, dtype=np.float32))[:, None], axis=1)

    def _counts(self, data: NDArray[np.uint8], lengths: NDArray[np.int64]) -> csr_array:
        """The model finds its byte sequences with an automaton. Here all texts take each step together."""
        longest_first = np.argsort(-lengths)
        starts = (np.cumsum(lengths) - lengths)[longest_first]
        state = np.zeros(len(lengths), np.int64)
        found = []
        for step, going in enumerate(np.searchsorted(-lengths[longest_first], -np.arange(lengths.max()))):
            state = self._moves[self._first_move[state[:going]] + data[starts[:going] + step]]
            feature = self._feature[state]
            found.append((longest_first[:going] << 32 | feature)[feature >= 0])
        pairs, counts = np.unique(np.concatenate([state[:0], *found]), return_counts=True)
        rows = np.searchsorted(pairs >> 32, np.arange(len(lengths) + 1))
        shape = (len(lengths), len(self._weights))
        return csr_array((counts.astype(np.float32), pairs & 0xFFFFFFFF, rows), shape=shape)
