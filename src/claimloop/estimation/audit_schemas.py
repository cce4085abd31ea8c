"""The columns of the audit's tables."""

from collections.abc import Mapping
from typing import Any

import polars as pl


def _schema(*groups: tuple[Any, str]) -> pl.Schema:
    return pl.Schema((name, dtype) for dtype, names in groups for name in names.split())


_ESTIMATE = "estimate estimate_low estimate_high"
TABLES = {
    "audits": _schema(
        (pl.String, "claim state"),
        (pl.Int64, "size answered unsure draws"),
        (pl.Boolean, "complete"),
        (pl.Int64, "documents unaudited"),
        (pl.String, "note"),
    ),
    "estimates": _schema(
        (pl.String, "claim state kind facet level"),
        (pl.Date, "first_day last_day"),
        (pl.Int64, "documents answers"),
        (pl.Float64, f"share {_ESTIMATE}"),
    ),
    "differences": _schema(
        (pl.String, "claim state kind facet level versus"),
        (pl.Float64, "difference difference_low difference_high"),
    ),
    "accuracy": _schema((pl.String, "claim state metric"), (pl.Float64, _ESTIMATE)),
    "error_tests": _schema(
        (pl.String, "claim state kind facet"),
        (pl.Float64, "p_value p_misses p_false_matches"),
        (pl.Boolean, "differs"),
    ),
    "corrected_series": _schema(
        (pl.String, "claim state"),
        (pl.Date, "period"),
        (pl.Boolean, "partial"),
        (pl.Float64, f"share {_ESTIMATE}"),
        (pl.String, "assumption"),
        (pl.Boolean, "doubtful"),
    ),
    "audit_documents": _schema(
        (pl.String, "claim doc_id"),
        (pl.Int64, "stratum"),
        (pl.Float64, "probability"),
        (pl.Boolean, "match"),
        (pl.Float64, "value"),
        (pl.Boolean, "drawn"),
        (pl.Int8, "answer"),
    ),
}
# The same without a row for each document: one for each drawn one, and one for the rest of each stratum.
CONDENSED = {name: schema for name, schema in TABLES.items() if name != "audit_documents"} | {
    "audit_weights": _schema(
        (pl.String, "claim sampled"),
        (pl.Int64, "stored framed stratum"),
        (pl.Float64, "probability"),
        (pl.Boolean, "drawn"),
        (pl.Int8, "answer"),
    )
}


def of_viewpoints(tables: Mapping[str, pl.LazyFrame]) -> dict[str, pl.LazyFrame]:
    """`prevalence` and the audit's tables as they are published where the items are statements."""

    def renamed(name: str) -> str:
        return "statement_id" if name == "doc_id" else name.replace("documents", "statements")

    return {
        f"viewpoint_{renamed(name)}": table.select(pl.exclude("^.*(passage|authors).*$")).rename(renamed)
        for name, table in tables.items()
    }
