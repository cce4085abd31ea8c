"""Fine-tuning an NLI model on labelled pairs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from claimloop.errors import ClaimloopError
from claimloop.scoring.batches import make_blocks
from claimloop.scoring.devices import pick_device
from claimloop.scoring.entailment import Entailment
from claimloop.scoring.forward import plain_logits
from claimloop.scoring.loading import load_classifier, quiet
from claimloop.scoring.windows import Splitter, Window

EPOCHS = 3
BATCH = 8
SORTED_TOGETHER = 8 * BATCH
LEARNING_RATE = 4e-5
WARM_UP = 0.1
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
    with _new_folder(out) as draft, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model, tokenizer = load_classifier(base)
        entailment, splitter = Entailment.find(model.config, base), Splitter(tokenizer, model)
        model.to(device)

        def log_odds(windows: Sequence[Window]) -> Tensor:
            return entailment.log_odds(plain_logits(model, make_blocks(windows, splitter, device, pad=True)))

        pairs = splitter.pairs([(text, claim) for text, claim, _ in examples])
        windows = [_best_window(pair, log_odds) for pair in pairs]
        batches = _balanced_batches(windows, labels, epochs, np.random.default_rng(seed))
        for done in _train(_unfreeze_top(model), log_odds, batches):
            if progress:
                progress(done, len(batches))
        with quiet():
            model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` if nothing fails."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise ClaimloopError(
                f"{out} already exists. Name a new folder for the model, or delete that one."
            )
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
            draft = Path(scratch, "model")
            yield draft
            if out.exists():
                out.rmdir()
            draft.rename(out)
    except OSError as error:
        raise ClaimloopError(
            f"Cannot write the model to {out} ({error.strerror}). Name another folder."
        ) from None


@torch.no_grad()
def _best_window(windows: list[Window], log_odds: LogOdds) -> Window:
    """The window that gives a long text its score, and so the one that its label corrects."""
    return windows[0] if len(windows) == 1 else max(windows, key=lambda window: log_odds([window]).item())


def _balanced_batches(
    windows: list[Window], labels: np.ndarray, epochs: int, random: np.random.Generator
) -> list[list[tuple[Window, bool]]]:
    """Yes and no are drawn equally often. A batch holds texts of similar length, to save padding."""

    def endless(answer: bool) -> Iterator[tuple[Window, bool]]:
        while True:
            yield from ((windows[at], answer) for at in random.permutation(np.flatnonzero(labels == answer)))

    alternating = (example for both in zip(endless(True), endless(False), strict=True) for example in both)
    drawn = list(islice(alternating, epochs * len(windows)))
    batches = []
    for start in range(0, len(drawn), SORTED_TOGETHER):
        group = sorted(drawn[start : start + SORTED_TOGETHER], key=lambda example: len(example[0].ids))
        batches += [group[at : at + BATCH] for at in random.permutation(range(0, len(group), BATCH))]
    return batches


def _unfreeze_top(model: Any) -> list[nn.Parameter]:
    """Leaves only the top layers and the head to train, so that a laptop can do it."""
    base = model.base_model
    stacks = [module for module in base.modules() if isinstance(module, nn.ModuleList)]
    layers = max(reversed(stacks), key=len)  # Of an encoder and a decoder, the decoder.
    top = layers[-max(1, round(len(layers) * TRAINED_SHARE)) :]
    head = [child for child in model.children() if child is not base]
    model.requires_grad_(False)
    for module in (*top, *head, getattr(base, "pooler", None)):
        if module is not None:
            module.requires_grad_(True).train()
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def _train(
    parameters: list[nn.Parameter], log_odds: LogOdds, batches: list[list[tuple[Window, bool]]]
) -> Iterator[int]:
    """Logistic loss on the score itself. Yields the number of steps done."""
    optimizer = torch.optim.AdamW(parameters, lr=LEARNING_RATE, fused=True)
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
    )
    yield 0
    for done, batch in enumerate(batches, start=1):
        windows, answers = zip(*batch, strict=True)
        scores = log_odds(windows)
        loss = functional.binary_cross_entropy_with_logits(scores, scores.new_tensor(answers))
        if not loss.isfinite():
            raise ClaimloopError("Fine-tuning gave results that are not finite. Try another model or seed.")
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        yield done
