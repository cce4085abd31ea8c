"""langdetect, with its two inner loops in NumPy. It gives the same probabilities several times faster."""

from functools import cache
from pathlib import Path

import numpy as np
from langdetect import DetectorFactory, LangDetectException
from langdetect.detector import Detector
from langdetect.detector_factory import PROFILES_DIRECTORY
from numpy.typing import NDArray


class CarefulDetector(Detector):
    def __init__(self, text: str) -> None:
        super().__init__(profiles())
        self._factors: dict[tuple[str, float], NDArray[np.float64]] = {}
        self.append(text)

    def label(self) -> str | None:
        try:
            return str(self.detect())
        except LangDetectException:
            return None

    def _init_probability(self) -> NDArray[np.float64]:
        return np.array(super()._init_probability())

    def _update_lang_prob(self, prob: NDArray[np.float64], word: str, alpha: float) -> None:
        if (key := (word, alpha)) not in self._factors:
            self._factors[key] = alpha / self.BASE_FREQ + np.array(self.word_lang_prob_map[word])
        prob *= self._factors[key]

    def _normalize_prob(self, prob: NDArray[np.float64]) -> float:
        prob /= sum(prob.tolist())  # NumPy's own sum rounds otherwise
        return float(prob.max())


@cache
def profiles() -> DetectorFactory:
    factory = DetectorFactory()
    factory.load_json_profile(
        [path.read_text("utf-8") for path in sorted(Path(PROFILES_DIRECTORY).iterdir())]
    )
    factory.set_seed(0)
    return factory
