"""Which rows count, given the filters, the range and the sample."""

import polars as pl

from claimloop.hashing import lottery
from claimloop.state.plan import Plan

NOT_RUN = "not run yet"
OUT_OF_RANGE = "outside the range"
NOT_SAMPLED = "not in the sample"


def scope_reason(plan: Plan) -> pl.Expr:
    """A document shard's `reason`, filled in also for the documents that the scope leaves out."""
    reason = pl.coalesce("reason", pl.when(~plan.scope.covers_day()).then(pl.lit(OUT_OF_RANGE)))
    if not plan.scope.sample:
        return reason
    ids = plan.scan("documents").filter(reason.is_null()).select("doc_id").collect()["doc_id"]
    drawn = sorted(ids, key=lottery)[: plan.scope.sample]
    return pl.coalesce(reason, pl.when(~pl.col("doc_id").is_in(drawn)).then(pl.lit(NOT_SAMPLED))).alias(
        "reason"
    )


def counted_documents(plan: Plan) -> pl.LazyFrame:
    """The documents that have been matched, each with its day, its author and its number of passages."""
    months, shards = plan.current("matches"), plan.study.shards
    passages = shards.scan("units", months).group_by("doc_id").agg(passages=pl.len().cast(pl.Int64))
    documents = shards.scan("documents", months).filter(pl.col("reason").is_null())
    return documents.select("doc_id", "day", "author").join(passages, on="doc_id")
