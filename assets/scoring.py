"""Running the models. Only what their cache lacks reaches them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from claimloop.adapters.progress import progress
from claimloop.assets.step import Shard, step
from claimloop.state.plan import Plan

_BATCH = 50_000


@step("scoring")
def embeddings(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Embeds each unit once, and gives its cosine to each claim."""
    study, embedder = plan.study, plan.study.embedder
    claims = embedder.vectors(list(study.settings.wordings.values()))
    total = sum(len(embedder.missing(texts)) for month in months for texts in _texts(plan, month))
    with progress("Embedding texts", total, study.progress_file) as advance:
        for month in months:
            cosines = [np.zeros((len(claims), 0), np.float32)]
            for texts in _texts(plan, month):
                vectors = embedder.vectors(texts, advance)
                cosines.append(
                    np.array([(vectors * claim).sum(axis=1) for claim in claims]).reshape(-1, len(texts))
                )
            yield Shard(_by_claim(plan, month, "cosine", np.hstack(cosines)), month)


@step("scoring")
def scores(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The NLI model's log-odds that each unit entails each claim."""
    study, scorer = plan.study, plan.study.scorer
    wordings = list(study.settings.wordings.values())
    total = sum(len(scorer.missing(texts, wordings)) for month in months for texts in _texts(plan, month))
    with progress("Scoring pairs", total, study.progress_file) as advance:
        for month in months:
            logits = [np.zeros((len(wordings), 0), np.float32)]
            for texts in _texts(plan, month):
                scorer.fill(scorer.missing(texts, wordings), advance)
                logits.append(
                    np.array([scorer.logits(texts, wording) for wording in wordings]).reshape(-1, len(texts))
                )
            yield Shard(_by_claim(plan, month, "logit", np.hstack(logits)), month)


def _texts(plan: Plan, month: str) -> Iterator[list[str]]:
    for batch in plan.study.shards.read("units", month).iter_slices(_BATCH):
        yield batch["model_text"].to_list()


def _by_claim(plan: Plan, month: str, name: str, values: np.ndarray) -> pl.DataFrame:
    """A long table from a matrix of claims by units."""
    units = plan.study.shards.scan("units", [month]).select("doc_id", "position").collect()
    claims = pl.DataFrame({"claim": list(plan.study.settings.claims)}, schema={"claim": pl.String})
    table = claims.join(units, how="cross", maintain_order="left_right")
    return table.with_columns(pl.Series(name, values.ravel(), dtype=pl.Float32))
