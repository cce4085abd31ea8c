"""What each step's shard must look like. A shard is checked before it is put in place."""

from typing import Any

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaErrors

from claimloop.estimation.audit_schemas import TABLES
from claimloop.sentence_types.scheme import TYPES

STATES = ["uncalibrated", "calibrated", "flagged", "failed"]


class InvalidShard(Exception):
    """A fault in claimloop itself. It names columns and checks, never values: those may be corpus text."""


def _column(dtype: Any, *checks: pa.Check, nullable: bool = False) -> pa.Column:
    return pa.Column(dtype, list(checks), nullable=nullable)


def _holds(name: str, rule: pl.Expr) -> pa.Check:
    return pa.Check(lambda data: data.lazyframe.select(rule.fill_null(True)), name=name)


def _ordered(*names: str) -> pa.Check:
    rule = pl.all_horizontal(pl.col(names[n]) <= pl.col(names[n + 1]) for n in range(len(names) - 1))
    return _holds(" <= ".join(names), rule)


_text = _column(pl.String)
_maybe_text = _column(pl.String, nullable=True)
_position = _column(pl.Int32, pa.Check.ge(0))
_count = _column(pl.Int64, pa.Check.ge(0), nullable=True)
_state = _column(pl.String, pa.Check.isin(STATES))
_logit = _column(pl.Float32, pa.Check.in_range(-1e4, 1e4))
_ROW = {
    "row": _column(pl.Int64),
    "doc_id": _maybe_text,
    "time": _column(pl.Datetime("us", "UTC"), nullable=True),
    "author": _maybe_text,
    "text": _maybe_text,
    "reason": _maybe_text,
}
_UNIT = {"doc_id": _text, "position": _position}
_SPAN = _UNIT | {"start_char": _position, "end_char": _position, "text": _text, "model_text": _text}
_SPANS_TEXT = _holds(
    "the span is as long as the text",
    pl.col("end_char") - pl.col("start_char") == pl.col("text").str.len_chars(),
)
_OF_CLAIM = {"claim": _text, "state": _state}
_ESTIMATE = _ordered("estimate_low", "estimate", "estimate_high")
_SHARE = _ordered("share_low", "share", "share_high")
_kept = pl.col("reason").is_null()
_ONE_ID = _holds(
    "each document has an id of its own",
    ~_kept | (pl.col("doc_id").is_not_null() & pl.when(_kept).then("doc_id").is_unique()),
)

SCHEMAS = {
    "files": pa.DataFrameSchema(_ROW),
    "sketches": pa.DataFrameSchema({"doc_id": _text}),
    "copies": pa.DataFrameSchema({"doc_id": _text, "copy_of": _text}),
    "rows": pa.DataFrameSchema(_ROW | {"file": _text}, checks=_ONE_ID),
    "sources": pa.DataFrameSchema({"day": _column(pl.Date, nullable=True), "rows": _count}, unique=["day"]),
    "documents": pa.DataFrameSchema(
        _ROW | {"file": _text, "language": _maybe_text},
        checks=[_ONE_ID, _holds("a document has text", ~_kept | pl.col("text").is_not_null())],
    ),
    "passages": pa.DataFrameSchema(_SPAN, checks=_SPANS_TEXT, unique=list(_UNIT)),
    "statements": pa.DataFrameSchema(
        _SPAN | {"context": _text, "actor": _text, "kind": _text, "outlet": _maybe_text},
        checks=_SPANS_TEXT,
        unique=list(_UNIT),
    ),
    "actors": pa.DataFrameSchema(
        {"actor": _text, "day": _column(pl.Date, nullable=True), "name": _text, "link": _text},
        unique=["actor", "day"],
    ),
    "units": pa.DataFrameSchema(
        _UNIT | {"model_text": _text, "text_hash": _column(pl.Int64)}, unique=list(_UNIT)
    ),
    "sentence_types": pa.DataFrameSchema(
        _UNIT | {"sentence_type": _column(pl.String, pa.Check.isin(TYPES))}, unique=list(_UNIT)
    ),
    "embeddings": pa.DataFrameSchema(_UNIT | {"leads": _column(pl.Boolean)}, unique=list(_UNIT)),
    "pilot": pa.DataFrameSchema(
        _UNIT | {"claim": _text, "logit": _logit, "weight": _column(pl.Float64, pa.Check.gt(0))},
        unique=["claim", *_UNIT],
    ),
    "calibrations": pa.DataFrameSchema(
        {"claim": _text, "coder": _maybe_text, "state": _state, "rule": _text, "answers": _count},
        checks=_ordered("threshold_low", "threshold", "threshold_high"),
        unique=["claim", "coder"],
    ),
    "scores": pa.DataFrameSchema(_UNIT | {"claim": _text, "logit": _logit}, unique=["claim", *_UNIT]),
    "matches": pa.DataFrameSchema(
        _UNIT | {"claim": _text, "coder": _maybe_text, "grade": _column(pl.Int8, pa.Check.in_range(1, 3))},
        unique=["claim", "coder", *_UNIT],
    ),
    "claims": pa.DataFrameSchema(
        {"claim": _text, "kind": _text, "state": _state},
        checks=_ordered("recall_low", "recall", "recall_high"),
        unique=["claim"],
    ),
    "tallies": pa.DataFrameSchema({"table": _text}),
    "audit_frames": pa.DataFrameSchema({"table": _text}),
    "series": pa.DataFrameSchema(
        {"claim": _text, "state": _state, "period": _column(pl.Date), "partial": _column(pl.Boolean)},
        checks=[
            _ordered(f"{unit}_band_low", unit, f"{unit}_band_high", f"total_{unit}")
            for unit in ("documents", "passages", "authors")
        ]
        + [_ordered("documents", "total_documents", "documents_read")],
        unique=["claim", "coder", "period"],
    ),
    "breakdowns": pa.DataFrameSchema(
        {"claim": _text, "state": _state, "split": _maybe_text, "partial": _column(pl.Boolean)},
        checks=_ordered("documents", "total_documents", "documents_read"),
    ),
    "peaks": pa.DataFrameSchema({"claim": _text, "state": _state, "period": _column(pl.Date)}),
    "prevalence": pa.DataFrameSchema(
        {
            "claim": _text,
            "state": _state,
            "share": _column(pl.Float64, pa.Check.in_range(0, 1), nullable=True),
        },
        checks=_ESTIMATE,
        unique=["claim"],
    ),
    "audits": pa.DataFrameSchema(_OF_CLAIM, checks=_ordered("unsure", "answered", "size"), unique=["claim"]),
    "estimates": pa.DataFrameSchema(_OF_CLAIM, checks=_ESTIMATE),
    "differences": pa.DataFrameSchema(
        _OF_CLAIM, checks=_ordered("difference_low", "difference", "difference_high")
    ),
    "accuracy": pa.DataFrameSchema(_OF_CLAIM, checks=_ESTIMATE, unique=["claim", "metric"]),
    "error_tests": pa.DataFrameSchema(_OF_CLAIM, unique=["claim", "kind", "facet"]),
    "corrected_series": pa.DataFrameSchema(_OF_CLAIM, checks=_ESTIMATE, unique=["claim", "period"]),
    "audit_documents": pa.DataFrameSchema(
        {"claim": _text, "doc_id": _text, "probability": _column(pl.Float64, pa.Check.in_range(0, 1))},
        unique=["claim", "doc_id"],
    ),
    "audit_weights": pa.DataFrameSchema(
        {"claim": _text, "probability": _column(pl.Float64, pa.Check.in_range(0, 1))},
        unique=["claim", "stored", "framed", "sampled"],
    ),
    "normalized": pa.DataFrameSchema(
        {"doc_id": _text, "text": _text, "normalized": _maybe_text, "method": _text, "note": _maybe_text},
        unique=list(_UNIT),
    ),
    "voices": pa.DataFrameSchema({"split": _text, "value": _text}, checks=_SHARE),
    "statement_shares": pa.DataFrameSchema(_OF_CLAIM, checks=_SHARE, unique=["claim", "split", "value"]),
    "statement_series": pa.DataFrameSchema(_OF_CLAIM, checks=_SHARE, unique=["claim", "period"]),
    "outlet_sides": pa.DataFrameSchema({"state": _state}, checks=_SHARE, unique=["outlet", "side"]),
    "outlets": pa.DataFrameSchema(
        {"state": _state},
        checks=[_ordered(f"{name}_low", name, f"{name}_high") for name in ("balance", "diversity")],
        unique=["outlet"],
    ),
    "examples": pa.DataFrameSchema(_UNIT | {"claim": _text, "text": _text}),
    "results": pa.DataFrameSchema({"path": _text}, unique=["path"]),
}
SCHEMAS["statement_units"] = SCHEMAS["units"].add_columns({"statement_id": _text, "premise": _text})
SCHEMAS |= {f"statement_{name}": SCHEMAS[name] for name in ("scores", "matches")}
SCHEMAS |= {f"viewpoint_{name}": SCHEMAS[name] for name in ("prevalence", *TABLES)}


def validate(step: str, frame: pl.DataFrame) -> None:
    try:
        SCHEMAS[step].validate(frame, lazy=True)
    except SchemaErrors as errors:
        faults = {f"{error.schema.name or 'table'}: {error.check}" for error in errors.schema_errors}
        raise InvalidShard(f"'{step}' broke its schema ({'; '.join(sorted(faults))})") from None
