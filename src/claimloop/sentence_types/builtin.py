"""The shipped classifier: what its network says of a sentence, corrected by the sentence's cues."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from claimloop.corpus.languages import UNDETERMINED
from claimloop.sentence_types.features import cues
from claimloop.sentence_types.languages import telling_language

WEIGHTS = Path(__file__).with_name("weights.npz")
# The weights change this revision of the multilingual embedding model, and fit no other.
ENCODER_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


def probabilities(
    sentences: Sequence[str], languages: Sequence[str], logits: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`logits` are the network's. A sentence of undetermined language is read by its little words."""
    known = [
        (telling_language(sentence) or "en") if language == UNDETERMINED else language
        for sentence, language in zip(sentences, languages, strict=True)
    ]
    return np.asarray(softmax(logits + cues(sentences, known) @ weights()["cues"], axis=1), np.float32)


@cache
def weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
