"""The labelled studies as calibration pools. Every model output goes through the cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from calibration_bart import bart_log_odds

from claimloop.adapters.cache import Cache
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import CachedEmbedder, CachedScorer
from claimloop.calibration.pilot import draw_pilot
from claimloop.calibration.pool import Floats, Indices, Mask, Pool, Units
from claimloop.calibration.rule import probability
from claimloop.corpus.passages import split_documents
from claimloop.settings import parse_settings

TIE_BREAK = 0.1  # in log-odds, so that documents with one donor do not share a score


@dataclass(frozen=True, eq=False)
class Trial:
    pool: Pool
    coders: dict[str, Mask]  # each simulated coder's answer for every document
    bart: Floats
    shuffled: Indices


@dataclass(frozen=True, eq=False)
class Case:
    """One claim of one study."""

    claim: str
    units: Units
    gold: Mask
    bart: Floats  # each document's log-odds from BART

    def draw(self, seed: int) -> Trial:
        """A random four in five of the documents as the corpus, with its pilot and its coders."""
        random = np.random.default_rng(seed)
        kept = random.random(len(self.gold)) < 0.8
        size, old, rows = int(kept.sum()), self.units, kept[self.units.item]
        item = (np.cumsum(kept) - 1)[old.item[rows]]
        units = Units(old.logit[rows], old.cosine[rows], old.embedding[rows], item)
        weight = draw_pilot(random.random(size), units.item_max(units.cosine), len(item) / size)
        pool = Pool(units, "document", weight, np.full(size, np.nan), np.full(size, "en"))
        gold, luck = self.gold[kept], random.random(size)
        coders = {"gold": gold, "noisy": gold ^ (luck < 0.1), "coin": luck < 0.5}
        coders |= {"shuffled": random.permutation(gold), "always yes": luck >= 0, "always no": luck < 0}
        bart = probability(self.bart[kept] + random.normal(0, TIE_BREAK, size))
        return Trial(pool, coders, bart, random.permutation(size))


def load_cases(labelled: Path, store: Cache, with_bart: bool = True) -> Iterator[Case]:
    """Every claim of every study."""
    for folder in sorted(path.parent for path in labelled.glob("*/study.toml")):
        settings = parse_settings((folder / "study.toml").read_text(encoding="utf-8"), str(folder))
        corpus = pl.read_csv(folder / "corpus.csv", infer_schema=False)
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
            bart = bart_log_odds(texts, wording, units, yes, store) if with_bart else np.zeros(len(yes))
            yield Case(claim, units, yes, bart)
