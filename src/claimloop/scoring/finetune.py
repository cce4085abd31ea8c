"""Fine-tuning an NLI model on labelled pairs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from claimloop.errors import ClaimloopError
from claimloop.scoring.batches import make_blocks
from claimloop.scoring.devices import pick_device
from claimloop.scoring.entailment import Entailment
from claimloop.scoring.folders import new_folder
from claimloop.scoring.forward import plain_logits
from claimloop.scoring.loading import load_classifier, save
from claimloop.scoring.training import in_batches, seeded, train, unfreeze_top
from claimloop.scoring.windows import Splitter, Window

EPOCHS = 3
BATCH = 8
LEARNING_RATE = 4e-5
TRAINED_SHARE = 1 / 3

LogOdds = Callable[[Sequence[Window]], Tensor]


def finetune(
    base: Path,
    examples: Sequence[tuple[str, str, bool]],
    out: Path,
    *,
    epochs: int = EPOCHS,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Trains the model in `base` on (text, claim, yes), and writes it to the new folder `out`.

    `progress` is told the steps done and their total.
    """
    labels = np.array([yes for _, _, yes in examples], dtype=bool)
    if labels.all() or not labels.any():
        raise ClaimloopError(
            f"Fine-tuning needs both answers, but has {labels.sum()} yes and {(~labels).sum()} no. "
            "Label more texts first."
        )
    if epochs < 1:
        raise ClaimloopError(f"Fine-tuning cannot run for {epochs} epochs. Ask for 1 or more.")
    device = pick_device()
    with new_folder(out) as draft, seeded(seed):
        model, tokenizer = load_classifier(base)
        entailment, splitter = Entailment.find(model.config, base), Splitter(tokenizer, model)
        model.to(device)

        def log_odds(windows: Sequence[Window]) -> Tensor:
            return entailment.log_odds(plain_logits(model, make_blocks(windows, splitter, device, pad=True)))

        def loss(windows: Sequence[Window], answers: Sequence[bool]) -> Tensor:
            scores = log_odds(windows)
            return functional.binary_cross_entropy_with_logits(scores, scores.new_tensor(answers))

        pairs = splitter.pairs([(text, claim) for text, claim, _ in examples])
        windows = [_best_window(pair, log_odds) for pair in pairs]
        batches = _balanced_batches(windows, labels, epochs, np.random.default_rng(seed))
        for done in train(unfreeze_top(model, TRAINED_SHARE), loss, batches, LEARNING_RATE):
            if progress:
                progress(done, len(batches))
        save(model, tokenizer, draft)


@torch.no_grad()
def _best_window(windows: list[Window], log_odds: LogOdds) -> Window:
    """The window that gives a long text its score, and so the one that its label corrects."""
    return windows[0] if len(windows) == 1 else max(windows, key=lambda window: log_odds([window]).item())


def _balanced_batches(
    windows: list[Window], labels: np.ndarray, epochs: int, random: np.random.Generator
) -> list[list[tuple[Window, bool]]]:
    """Yes and no are drawn equally often."""

    def endless(answer: bool) -> Iterator[tuple[Window, bool]]:
        while True:
            yield from ((windows[at], answer) for at in random.permutation(np.flatnonzero(labels == answer)))

    alternating = (example for both in zip(endless(True), endless(False), strict=True) for example in both)
    drawn = list(islice(alternating, epochs * len(windows)))
    return in_batches(drawn, BATCH, random)
