"""Fine-tuning an encoder under a linear head.

The result is an embedding model, so it is read by the same fast engine and kept in the same cache.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from claimloop.scoring.batches import make_blocks
from claimloop.scoring.devices import pick_device
from claimloop.scoring.embedder import POOLINGS, copy_embedding_settings, pooled, pooling_modes
from claimloop.scoring.forward import plain_states
from claimloop.scoring.loading import load_encoder, save
from claimloop.scoring.training import in_batches, seeded, train, unfreeze_top
from claimloop.scoring.windows import Splitter, Window
from claimloop.sentence_types.training.labels import Indices
from claimloop.sentence_types.training.linear import Head

BATCH = 16
LEARNING_RATE = 3e-4  # at a width of 384; wider models take smaller steps
TRAINED_SHARE = 0.5
HEAD_PACE = 30.0  # The head's weights are kept this much smaller, so that each step moves them more.


def finetune(
    base: Path,
    head: Head,
    sentences: Sequence[str],
    languages: Sequence[str],
    labels: Indices,
    out: Path,
    *,
    epochs: int,
    seed: int = 0,
    progress: Callable[[int, int], None],
) -> Head:
    """Goes on from a `head` that fits the untuned encoder, and writes the tuned one to `out`.

    The weights of cues and terms stay as they are. `progress` is told the steps done and their total.
    """
    device, random = pick_device(), np.random.default_rng(seed)
    with seeded(seed):
        model, tokenizer = load_encoder(base)
        splitter, poolings = Splitter(tokenizer, model), [POOLINGS[mode] for mode in pooling_modes(base)]
        weights = nn.Parameter(torch.tensor(head.of_vector, device=device) / HEAD_PACE)
        offsets = torch.tensor(head.grammar_scores(sentences, languages), dtype=torch.float32, device=device)
        wanted = torch.tensor(labels, device=device)
        model.to(device)

        def loss(windows: Sequence[Window], rows: Sequence[int]) -> Tensor:
            blocks = make_blocks(windows, splitter, device, pad=True)
            vectors = functional.normalize(pooled(blocks, plain_states(model, blocks), poolings))
            scores = HEAD_PACE * vectors @ weights.T + offsets[list(rows)]
            return functional.cross_entropy(scores, wanted[list(rows)])

        examples = [
            (window, row) for row, windows in enumerate(splitter.texts(sentences)) for window in windows
        ]
        drawn = [examples[at] for _ in range(epochs) for at in random.permutation(len(examples))]
        batches = in_batches(drawn, BATCH, random)
        rate = LEARNING_RATE * min(1, 384 / model.config.hidden_size) ** 2
        for done in train([*unfreeze_top(model, TRAINED_SHARE), weights], loss, batches, rate):
            progress(done, len(batches))
    save(model, tokenizer, out)
    copy_embedding_settings(base, out)
    return head.model_copy(update={"of_vector": (HEAD_PACE * weights).tolist()})
