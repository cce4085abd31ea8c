"""Scoring texts against claims with a natural language inference model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from claimloop.scoring.devices import pick_device
from claimloop.scoring.entailment import Entailment
from claimloop.scoring.forward import logits_of
from claimloop.scoring.loading import load_classifier
from claimloop.scoring.runner import Results, Runner, Values, collect
from claimloop.scoring.windows import Splitter


class Scorer:
    """The log-odds that a text entails a claim. A text of several windows gets the highest of theirs."""

    def __init__(self, folder: Path, device: str | None = None) -> None:
        self.device = device or pick_device()
        model, tokenizer = load_classifier(folder)
        entailment = Entailment.find(model.config, folder)
        self._splitter = Splitter(tokenizer, model)
        logits = logits_of(model, self._splitter.size, self.device)
        self._runner = Runner(
            lambda blocks: entailment.log_odds(logits(blocks)), np.maximum, self._splitter, self.device
        )

    def stream(self, pairs: Sequence[tuple[str, str]]) -> Results:
        """(indices, log-odds) of the (text, claim) pairs, as batches finish."""
        return self._runner.stream(pairs, self._splitter.pairs)

    def score(self, pairs: Sequence[tuple[str, str]]) -> Values:
        return collect(self.stream(pairs), (len(pairs),))
