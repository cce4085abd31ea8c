"""BART's scores for the paper's recipe. BART is slow, so it reads a stratified sample of each study."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from claimloop.adapters.cache import Cache
from claimloop.calibration.pool import Floats, Indices, Mask, Units
from claimloop.hashing import fingerprint, text_hash

BART = "facebook/bart-large-mnli"
DOCUMENTS = 290
SENTENCES = 950
LEAST_YES = 60
BATCH = 16


def donors(gold: Mask, logit: Floats, size: int) -> Indices:
    """For each document, the sampled one that stands for it.

    The documents of one label are sorted by the default model's score and cut into blocks, and each block
    sends its middle one. A rare claim's false matches lie near the top, so there the blocks start small.
    """
    proportional = round(size * gold.mean())
    n_yes = max(proportional, min(LEAST_YES, size // 4))
    donor = np.zeros(len(gold), dtype=np.int64)
    for label, count in ((True, n_yes), (False, size - n_yes)):
        order = np.flatnonzero(gold == label)[np.argsort(-logit[gold == label], kind="stable")]
        growth = 2 if n_yes > proportional and not label else 1
        edges = np.unique(np.round(len(order) * np.linspace(0, 1, count + 1) ** growth).astype(np.int64))
        donor[order] = np.repeat(order[(edges[:-1] + edges[1:]) // 2], np.diff(edges))
    return donor


def bart_log_odds(texts: Sequence[str], wording: str, units: Units, gold: Mask, store: Cache) -> Floats:
    """Each document's highest score, read or else taken from its donor."""
    donor = donors(gold, units.item_max(units.logit), min(DOCUMENTS, SENTENCES * len(gold) // len(texts)))
    read = np.flatnonzero(np.isin(units.item, donor)).tolist()
    log_odds = np.full(len(texts), -np.inf)
    log_odds[read] = _score([texts[unit] for unit in read], wording, store)
    return units.item_max(log_odds)[donor]


def _score(texts: Sequence[str], wording: str, store: Cache) -> list[float]:
    """Entailment against contradiction, from plain transformers in bfloat16."""
    key, hashes = fingerprint(BART, "bfloat16", wording), [text_hash(text) for text in texts]
    known = store.get(key, hashes)
    new = sorted({text for text, hashed in zip(texts, hashes, strict=True) if hashed not in known})
    new.sort(key=lambda text: len(_bart()[0](text).input_ids))
    for start in range(0, len(new), BATCH):
        batch, (tokenizer, model) = new[start : start + BATCH], _bart()
        inputs = tokenizer(
            batch, [wording] * len(batch), padding=True, truncation="only_first", return_tensors="pt"
        )
        logits, label = model(**inputs, use_cache=False).logits.float(), model.config.label2id
        log_odds = (logits[:, label["entailment"]] - logits[:, label["contradiction"]]).tolist()
        store.put((key, text_hash(text), value) for text, value in zip(batch, log_odds, strict=True))
    known = store.get(key, hashes)
    return [known[hashed] for hashed in hashes]


@cache
def _bart() -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(BART, dtype="bfloat16")
    return AutoTokenizer.from_pretrained(BART), model.eval().requires_grad_(False)
