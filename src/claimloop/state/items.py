"""The items that are counted: documents, or statements.

The counts and the audit know an item as `doc_id`, so a statement's id stands in that column here.
"""

import polars as pl

from claimloop.estimation.matching import matched_documents
from claimloop.hashing import lottery, text_hash
from claimloop.state.groups import groups
from claimloop.state.materials import PASSAGES, Material
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents

ACTOR_PARTY = "actor_party"  # `party` may be a column of the documents


def as_units(spans: pl.DataFrame) -> pl.DataFrame:
    """Passages or statements, each with its text's hash and its number in every draw."""
    keys = spans.select(pl.format("{} {}", "position", "doc_id")).to_series()
    return spans.drop("text").with_columns(
        text_hash=pl.Series([text_hash(text) for text in spans["model_text"]], dtype=pl.Int64),
        lottery=pl.Series([lottery(key) for key in keys], dtype=pl.Float64),
    )


def by_item(plan: Plan, material: Material, units: pl.LazyFrame) -> pl.LazyFrame:
    """Rows on units, with the id of each one's item."""
    if material is PASSAGES:
        return units
    ids = plan.scan(material.units).select("doc_id", "position", item="statement_id")
    named = units.join(ids, on=["doc_id", "position"], maintain_order="left")
    return named.with_columns(doc_id="item").drop("item")


def item_ids(plan: Plan, material: Material) -> pl.LazyFrame:
    """Those within the run's range or sample, matched or not."""
    return by_item(plan, material, plan.scan(material.units)).select("doc_id").unique()


def counted_items(plan: Plan, material: Material, months: list[str] | None = None) -> pl.LazyFrame:
    """Like `counted_documents`, by default in all the months that are matched.

    Words that are quoted from two actors are one item with two units.
    """
    months = months or plan.current(material.matches)
    if material is PASSAGES:
        return counted_documents(plan, months)
    units = plan.study.shards.scan(material.units, months)
    return units.group_by(doc_id="statement_id").agg(
        pl.first("day"), author=pl.first("actor"), passages=pl.len().cast(pl.Int64)
    )


def matched_items(plan: Plan, name: str) -> pl.Series:
    material = plan.study.material(name)
    grades = by_item(plan, material, plan.scan(material.matches).filter(claim=name))
    return matched_documents(grades).collect()["doc_id"]


def described_items(plan: Plan, material: Material, months: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each counted item's id, day, language and length; and, row by row, the groups that it is in."""
    splits = groups(plan)
    documents = plan.study.shards.scan("documents", months).filter(pl.col("reason").is_null())
    items = documents.select(
        "doc_id", "day", "language", *set(splits) - {"language"}, pl.col("text").str.len_chars()
    )
    if material is not PASSAGES:
        splits = list(dict.fromkeys([*splits, ACTOR_PARTY]))
        own = plan.scan(material.units).select(
            "doc_id",
            "statement_id",
            pl.col("party").alias(ACTOR_PARTY),
            text=pl.col("model_text").str.len_chars(),
        )
        own = own.unique("statement_id", keep="first", maintain_order=True)
        items = own.join(items.drop("text"), on="doc_id").with_columns(doc_id="statement_id")
    found = (
        items.join(counted_items(plan, material, months), on="doc_id", how="semi").sort("doc_id").collect()
    )
    return found.select("doc_id", "day", "language", length="text"), found.select(splits)
