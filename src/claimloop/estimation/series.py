"""The columns of a count, by period and overall."""

from collections.abc import Sequence

import polars as pl

from claimloop.estimation.matching import MATCH, POSSIBLE, SURE

UNITS = ("documents", "passages", "authors")
CUTS = {"": MATCH, "_band_low": SURE, "_band_high": POSSIBLE}
COUNTS = [unit + cut for unit in UNITS for cut in CUTS]
TOTALS = [f"total_{unit}" for unit in UNITS]
FIGURES = [
    name for unit in UNITS for name in (unit, f"total_{unit}", f"{unit}_band_low", f"{unit}_band_high")
]


def over_time(counts: pl.DataFrame, sampled: bool, keys: Sequence[str] = ()) -> pl.DataFrame:
    """Finish a count over a calendar: none where nothing was counted, and `partial` unless all was."""
    counted = pl.col("coverage").is_in(["complete", "partial"])
    not_run = pl.col("coverage") == "not run"
    counts = counts.with_columns(
        pl.when(counted).then(pl.col(COUNTS)),
        pl.when(~not_run).then(pl.col(TOTALS)),
        # A sample's matches over all the rows read would be no share of anything.
        pl.when(~not_run & (not sampled)).then(pl.col("documents_read", "supplied_total")),
        coverage=pl.when(counted & sampled).then(pl.lit("sample")).otherwise("coverage"),
    )
    partial = (pl.col("coverage") != "complete").alias("partial")
    about = ["claim", "coder", "state", *keys, "period"]
    return counts.select(*about, partial, "coverage", "stray", *FIGURES, "documents_read", "supplied_total")


def leading_unit(total_documents: int, total_passages: int) -> str:
    """One wrong sentence makes a long document match, so split documents lead with their passages."""
    return "passages" if total_passages > 1.5 * total_documents else "documents"


def overall(counts: pl.DataFrame) -> pl.DataFrame:
    """Finish a count over a single group. The corrected estimate stays empty until there is an audit."""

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
        pl.lit(None, pl.String).alias("estimate_note"),
        share("passages").alias("passage_share"),
        *COUNTS,
        *TOTALS,
        "partial",
    )
