"""Fine-tuning a sequence-to-sequence model on posts and their claims."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from claimloop.chat.seq2seq import as_text
from claimloop.chat.vocabulary import Vocabulary
from claimloop.errors import ClaimloopError
from claimloop.normalization.examples import NO_CLAIM, TRAINED_MARK, Example
from claimloop.normalization.prompting import prompt
from claimloop.scoring.devices import pick_device
from claimloop.scoring.folders import new_folder
from claimloop.scoring.loading import load_generator, save
from claimloop.scoring.training import in_batches, seeded, train
from claimloop.scoring.windows import USUAL_WINDOW, Window

BATCH = 4
LEARNING_RATE = {"t5": 3e-4, "mt5": 3e-4}
OTHER_LEARNING_RATE = 3e-5
_IGNORED = -100


def finetune(
    base: Path, examples: Sequence[Example], out: Path, epochs: int, progress: Callable[[int, int], None]
) -> None:
    """Trains the model in `base` for the method "trained", and writes it to the new folder `out`.

    `progress` is told the steps done and their total.
    """
    device, random = pick_device(), np.random.default_rng(0)
    with new_folder(out) as draft, seeded(0):
        model, tokenizer = load_generator(base, torch.float32)
        if not model.config.is_encoder_decoder:
            raise ClaimloopError(
                "The model to train is not a sequence-to-sequence model. Name one of the T5 or BART families."
            )
        model.to(device).train().get_input_embeddings().requires_grad_(False)
        vocabulary = Vocabulary(tokenizer)

        def encoded(text: str) -> list[int]:
            return tokenizer.encode(vocabulary.defused(text), truncation=True, max_length=USUAL_WINDOW)

        def loss(windows: Sequence[Window], claims: Sequence[list[int]]) -> Tensor:
            inputs = tokenizer.pad({"input_ids": [w.ids.tolist() for w in windows]}, return_tensors="pt")
            rows = [torch.tensor(claim) for claim in claims]
            labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_IGNORED)
            return model(**inputs.to(device), labels=labels.to(device), use_cache=False).loss

        posts = [np.array(encoded(as_text(prompt("trained", post)))) for post, _ in examples]
        pairs = [
            (Window(ids, np.zeros_like(ids)), encoded(claim or NO_CLAIM))
            for ids, (_, claim) in zip(posts, examples, strict=True)
        ]
        drawn = [pairs[at] for _ in range(epochs) for at in random.permutation(len(pairs))]
        batches = in_batches(drawn, BATCH, random)
        parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        rate = LEARNING_RATE.get(model.config.model_type, OTHER_LEARNING_RATE)
        for done in train(parameters, loss, batches, rate):
            progress(done, len(batches))
        save(model, tokenizer, draft)
        (draft / TRAINED_MARK).write_text(f'{{"pairs": {len(examples)}, "epochs": {epochs}}}\n', "utf-8")
