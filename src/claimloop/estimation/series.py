"""Counts of matching documents, passages and authors, by period and overall."""

import polars as pl

from claimloop.estimation.matching import MATCH, POSSIBLE, SURE

UNITS = ("documents", "passages", "authors")
_CUTS = {"": MATCH, "_band_low": SURE, "_band_high": POSSIBLE}
COUNTS = [unit + cut for unit in UNITS for cut in _CUTS]
TOTALS = [f"total_{unit}" for unit in UNITS]


def count(
    grades: pl.LazyFrame,
    documents: pl.LazyFrame,
    claims: pl.DataFrame,
    groups: pl.DataFrame,
    has_authors: bool,
) -> pl.DataFrame:
    """A row for each row of `claims` (claim, coder, state) and of `groups`, whose first column is the key.

    `documents` has doc_id, author, its number of passages, and that key. A count without a calibration has no
    band, since nothing is known of its threshold.
    """
    key = groups.columns[0]
    counts = []
    for cut, least in _CUTS.items():
        passes = pl.col("grade") >= least
        counts += [
            pl.col("doc_id").filter(passes).n_unique().alias(f"documents{cut}"),
            passes.sum().alias(f"passages{cut}"),
            pl.col("author").filter(passes).drop_nulls().n_unique().alias(f"authors{cut}"),
        ]
    matched = grades.join(documents.drop("passages"), on="doc_id").group_by("claim", "coder", key).agg(counts)
    totals = documents.group_by(key).agg(
        total_documents=pl.len(),
        total_passages=pl.sum("passages"),
        total_authors=pl.col("author").drop_nulls().n_unique(),
    )
    table = (
        claims.lazy()
        .join(groups.lazy(), how="cross", maintain_order="left_right")
        .join(matched, on=["claim", "coder", key], how="left", nulls_equal=True, maintain_order="left")
        .join(totals, on=key, how="left", maintain_order="left")
        .with_columns(pl.col(*COUNTS, *TOTALS).fill_null(0).cast(pl.Int64))
        .with_columns(pl.when(pl.col("banded")).then(pl.col("^.*_band_.*$")))
        .drop("banded")
    )
    if not has_authors:
        table = table.with_columns(pl.when(False).then(pl.col("^(total_)?authors.*$")))
    return table.collect()


def over_time(counts: pl.DataFrame, sampled: bool) -> pl.DataFrame:
    """Finish `count` over a calendar: no count where nothing was counted, and `partial` unless all was."""
    counted = pl.col("coverage").is_in(["complete", "partial"])
    not_run = pl.col("coverage") == "not run"
    counts = counts.with_columns(
        pl.when(counted).then(pl.col(COUNTS)),
        pl.when(~not_run).then(pl.col(TOTALS)),
        # A sample's matches over all the rows read would be no share of anything.
        pl.when(~not_run & (not sampled)).then("documents_read"),
        coverage=pl.when(counted & sampled).then(pl.lit("sample")).otherwise("coverage"),
    )
    ordered = [
        name for unit in UNITS for name in (unit, f"total_{unit}", f"{unit}_band_low", f"{unit}_band_high")
    ]
    partial = (pl.col("coverage") != "complete").alias("partial")
    return counts.select(
        "claim", "coder", "state", "period", partial, "coverage", "stray", *ordered, "documents_read"
    )


def overall(counts: pl.DataFrame) -> pl.DataFrame:
    """Finish `count` over a single group. The corrected estimate stays empty until there is an audit."""

    def share(unit: str, cut: str = "") -> pl.Expr:
        total = pl.col(f"total_{unit}")
        return pl.when(total > 0).then(pl.col(unit + cut) / total)

    unknown = pl.lit(None, pl.Float64)
    return counts.select(
        "claim",
        "state",
        share("documents").alias("share"),
        share("documents", "_band_low").alias("share_band_low"),
        share("documents", "_band_high").alias("share_band_high"),
        *(unknown.alias(name) for name in ("estimate", "estimate_low", "estimate_high")),
        share("passages").alias("passage_share"),
        *COUNTS,
        *TOTALS,
        "partial",
    )
