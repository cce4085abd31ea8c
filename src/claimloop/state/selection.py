"""Which rows count, given the filters, the range and the sample."""

from heapq import nsmallest
from itertools import chain

import polars as pl

from claimloop.estimation.breakdowns import split_column
from claimloop.hashing import lottery
from claimloop.state.groups import groups
from claimloop.state.plan import Plan

NOT_RUN = "not run yet"
OUT_OF_RANGE = "outside the range"
NOT_SAMPLED = "not in the sample"


def scope_reason(plan: Plan) -> pl.Expr:
    """A document shard's `reason`, filled in also for the documents that the scope leaves out."""
    reason = pl.coalesce("reason", pl.when(~plan.scope.covers_day()).then(pl.lit(OUT_OF_RANGE)))
    if not plan.scope.sample:
        return reason
    months = (plan.study.shards.scan("documents", [month]) for month in plan.current("documents"))
    ids = (rows.filter(reason.is_null()).select("doc_id").collect()["doc_id"].to_list() for rows in months)
    drawn = nsmallest(plan.scope.sample, chain.from_iterable(ids), key=lottery)
    return pl.coalesce(reason, pl.when(~pl.col("doc_id").is_in(drawn)).then(pl.lit(NOT_SAMPLED))).alias(
        "reason"
    )


def counted_documents(plan: Plan, months: list[str]) -> pl.LazyFrame:
    """The documents that have units, with `day`, `author`, `copy_of`, `passages` and each `split_column`.

    `words` is the same for documents with the same passages.
    """
    shards = plan.study.shards
    units = (
        shards.scan("units", months)
        .group_by("doc_id")
        .agg(passages=pl.len().cast(pl.Int64), words=pl.sum("text_hash"))
    )
    splits = {split_column(number): pl.col(name) for number, name in enumerate(groups(plan))}
    documents = shards.scan("documents", months).filter(pl.col("reason").is_null())
    return documents.select("doc_id", "day", "author", "copy_of", **splits).join(
        units, on="doc_id", maintain_order="left"
    )
