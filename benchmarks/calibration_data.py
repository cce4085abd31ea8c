"""The labelled studies as calibration pools. Every model output goes through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.cache import Cache
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import CachedEmbedder, CachedScorer
from claimloop.calibration.pilot import draw_pilot
from claimloop.calibration.pool import Floats, Indices, Mask, Pool, Units
from claimloop.corpus.passages import split_documents
from claimloop.hashing import fingerprint, lottery, text_hash
from claimloop.settings import parse_settings

BART = "facebook/bart-large-mnli"
SUBSET = 1000
BATCH = 16


@dataclass(frozen=True, eq=False)
class Trial:
    pool: Pool
    coders: dict[str, Mask]  # each simulated coder's answer for every document
    bart: Floats | None
    shuffled: Indices


@dataclass(frozen=True, eq=False)
class Case:
    """One claim on some documents of one study."""

    claim: str
    units: Units
    gold: Mask
    bart: Floats | None  # each document's highest score from BART

    def draw(self, seed: int) -> Trial:
        """A random four in five of the documents as the corpus, with its pilot. A search has no other luck."""
        random = np.random.default_rng(seed)
        kept = random.random(len(self.gold)) < 0.8
        size, old, rows = int(kept.sum()), self.units, kept[self.units.item]
        item = (np.cumsum(kept) - 1)[old.item[rows]]
        units = Units(old.logit[rows], old.cosine[rows], old.embedding[rows], item)
        weight = draw_pilot(random.random(size), units.item_max(units.cosine), len(item) / size)
        pool = Pool(units, "document", weight, np.full(size, np.nan), np.full(size, "en"))
        gold, luck = self.gold[kept], random.random(size)
        coders = {"gold": gold, "noisy": gold ^ (luck < 0.1), "coin": luck < 0.5}
        return Trial(pool, coders, None if self.bart is None else self.bart[kept], random.permutation(size))


def load_cases(labelled: Path, store: Cache, subset: bool) -> Iterator[Case]:
    """Every claim of every study; with `subset`, on a fixed random part that BART scores too."""
    for folder in sorted(path.parent for path in labelled.glob("*/study.toml")):
        settings = parse_settings((folder / "study.toml").read_text(encoding="utf-8"), str(folder))
        corpus = pl.read_csv(folder / "corpus.csv", infer_schema=False)
        if subset:
            corpus = corpus.filter(pl.col("id").is_in(sorted(corpus["id"], key=lottery)[:SUBSET]))
        documents = corpus.select("text", doc_id="id", language=pl.lit("en"))
        passages = split_documents(documents, settings.corpus.split)
        texts, item = passages["model_text"].to_list(), passages["doc_id"].rle_id().cast(pl.Int64).to_numpy()
        ids = passages["doc_id"].unique(maintain_order=True)
        gold = pl.read_csv(folder / "gold.csv", infer_schema=False).filter(pl.col("answer") == "yes")
        scorer = CachedScorer(ModelSource(settings.model, store.path.parent), store)
        embedder = CachedEmbedder(ModelSource(settings.embedding, store.path.parent), store)
        embedding = embedder.vectors(texts)
        for claim, wording in settings.wordings.items():
            cosine = embedding @ embedder.vectors([wording])[0]
            units = Units(scorer.logits(texts, wording), cosine, embedding, item)
            yes = ids.is_in(gold.filter(pl.col("claim") == claim)["id"].to_list()).to_numpy()
            yield Case(claim, units, yes, units.item_max(bart_scores(texts, wording, store)) if subset else None)


def bart_scores(texts: Sequence[str], wording: str, store: Cache) -> Floats:
    """The paper's score, entailment against contradiction, from plain transformers in bfloat16."""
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
    return 1 / (1 + np.exp(-np.array([known[hashed] for hashed in hashes])))


@cache
def _bart() -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(BART, dtype="bfloat16")
    return AutoTokenizer.from_pretrained(BART), model.eval().requires_grad_(False)
