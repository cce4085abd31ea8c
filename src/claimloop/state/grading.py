"""The rules, applied to the pairs that the model has read."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from claimloop.adapters.models import Hashed
from claimloop.calibration.rule import Rule
from claimloop.estimation.matching import GRADES, grade
from claimloop.state.materials import PASSAGES, Material
from claimloop.state.plan import Plan
from claimloop.state.pools import with_embeddings
from claimloop.state.sentence_types import units_to_read

VALUES = pl.Schema(GRADES | {"value": pl.Float64()})
_BATCH_UNITS = 50_000


@dataclass(frozen=True)
class Fitted:
    coder: str | None  # None for the team
    state: str
    rule: Rule
    whole_documents: bool  # a unit's value depends on the rest of its document


def rules_of(plan: Plan, claim: str) -> list[Fitted]:
    """The team's first."""
    found = []
    for row in plan.scan("calibrations").filter(claim=claim).collect().iter_rows(named=True):
        rule = Rule.from_json(row["rule"])
        found.append(
            Fitted(row["coder"], row["state"], rule, row["level"] == "document" and rule.needs_embeddings)
        )
    return found


def unit_values(
    plan: Plan,
    month: str,
    claims: list[str] | None = None,
    material: Material = PASSAGES,
    *,
    graded: bool = False,
) -> pl.DataFrame:
    """Each read pair's value and grade under the team's rule (no coder) and under each coder's own.

    With `graded`, only the pairs whose grade is above 0.
    """
    study = plan.study
    names = list(study.settings.claims) if claims is None else claims
    own = units_to_read(plan, month) if material is PASSAGES else study.shards.scan(material.units, [month])
    item = pl.col("doc_id" if material is PASSAGES else "statement_id").rle_id()
    units = own.select("doc_id", "position", "text_hash", "model_text", item=item).with_columns(
        size=pl.len().over("item"), batch=pl.int_range(pl.len()).min().over("item") // _BATCH_UNITS
    )
    scores = study.shards.scan(material.scores, [month]).filter(pl.col("claim").is_in(names))
    read = units.join(scores, on=["doc_id", "position"], maintain_order="left").collect()
    rules = [(claim, fitted) for claim in names for fitted in rules_of(plan, claim)]
    batches = [_apply_all(plan, rules, batch, graded) for batch in read.partition_by("batch")]
    values = pl.concat([pl.DataFrame(schema=VALUES), *chain.from_iterable(zip(*batches, strict=True))])
    return values.filter(pl.col("grade") > 0) if graded else values


def _apply_all(
    plan: Plan, rules: list[tuple[str, Fitted]], batch: pl.DataFrame, graded: bool
) -> list[pl.DataFrame]:
    """The embeddings are fetched once for all the rules."""
    usable = [_usable(batch.filter(claim=claim), fitted, graded) for claim, fitted in rules]
    needed = [own for own, (_, fitted) in zip(usable, rules, strict=True) if fitted.rule.needs_embeddings]
    texts = pl.concat([batch.clear(), *needed]).unique("text_hash").sort("text_hash")
    vectors, found = plan.study.embedder.vectors(Hashed.of_units(texts)), []
    for units, (claim, fitted) in zip(usable, rules, strict=True):
        own = np.zeros((units.height, 0), np.float32)
        if fitted.rule.needs_embeddings:
            own = vectors[texts["text_hash"].search_sorted(units["text_hash"]).to_numpy()]
        found.append(_apply(plan, claim, fitted, units, own) if units.height else pl.DataFrame(schema=VALUES))
    return found


def _usable(read: pl.DataFrame, fitted: Fitted, graded: bool) -> pl.DataFrame:
    if fitted.whole_documents:
        read = read.filter(pl.len().over("item") == pl.col("size"))
    if graded and (model := fitted.rule.model):  # under its floor a unit has no grade, whatever its embedding
        above = pl.col("logit") >= model.floor
        read = read.filter(above.any().over("item") if fitted.whole_documents else above)
    return read


def _apply(plan: Plan, claim: str, fitted: Fitted, batch: pl.DataFrame, vectors: np.ndarray) -> pl.DataFrame:
    item = batch["item"].rle_id().to_numpy()
    values = fitted.rule.values(with_embeddings(plan.study, claim, batch["logit"].to_numpy(), vectors, item))
    return batch.select(
        "doc_id",
        "position",
        claim=pl.lit(claim),
        coder=pl.lit(fitted.coder, pl.String),
        grade=grade(fitted.rule, values),
        value=values,
    )
