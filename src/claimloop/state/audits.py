"""A study's audits as they are stored, and as the text-free frames that `audit_tables` takes."""

from io import BytesIO

import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.adapters.shards import WHOLE
from claimloop.calibration.consensus import standing
from claimloop.estimation.audit_schemas import TABLES
from claimloop.estimation.matching import combine, matched_documents
from claimloop.state.grading import document_values
from claimloop.state.groups import groups
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents
from claimloop.state.study import Study
from claimloop.state.texts import Texts

AUDIT = "audit"  # the task of its entries in the log, which keeps them from calibration and fine-tuning
DRAW = "draw"

_STORED = pl.Schema({"doc_id": pl.String} | dict.fromkeys(["stratum", "framed", "drawn", "order"], pl.Int64))
_FRAME = pl.Schema(
    {"claim": pl.String, "doc_id": pl.String, "match": pl.Boolean, "value": pl.Float64}
    | dict.fromkeys(["stratum", "framed", "drawn"], pl.Int64)
)


def draws(study: Study, name: str) -> list[Entry]:
    """The draws in force for a claim or a measure, in order."""
    entries = [entry for entry in study.history(name, AUDIT) if entry.purpose == DRAW]
    replaced = {entry.supersedes for entry in entries}
    return [entry for entry in entries if entry.request_id not in replaced]


def audit_answers(study: Study, name: str) -> list[Entry]:
    return standing(study.history(name, AUDIT))


def stored_frame(study: Study, drawn: list[Entry]) -> pl.DataFrame:
    """Every document that the draws could take, whether or not the corpus still has it.

    `framed` and `drawn` count draws from 1, and `order` is the order of asking.
    """
    samples = [sample for entry in drawn if (sample := study.log.sample(entry.sample or ""))]
    if not samples:
        return pl.DataFrame(schema=_STORED)
    frame = pl.concat(
        pl.read_parquet(BytesIO(study.log.frame(sample.id))).with_columns(framed=number)
        for number, sample in enumerate(samples, 1)
    )
    items = [(item[0], number) for number, sample in enumerate(samples, 1) for item in sample.items]
    taken = pl.DataFrame(items, schema=["doc_id", "drawn"], orient="row").with_row_index("order")
    return frame.join(taken, on="doc_id", how="left", maintain_order="left").select(*_STORED).cast(_STORED)


def predictions(plan: Plan, name: str) -> pl.DataFrame:
    """`doc_id`, `value` and `match` for each counted document."""
    matched = matched_documents(plan.scan("matches")).filter(claim=name).collect()["doc_id"]
    return _values(plan, name).with_columns(match=pl.col("doc_id").is_in(matched.implode()))


def _values(plan: Plan, name: str) -> pl.DataFrame:
    if name in plan.study.settings.claims:
        return document_values(plan, name)
    measure = plan.study.settings.measures[name]
    parts = {part: _values(plan, part) for part in measure.parts}
    value = combine(measure, {part: pl.lit(own["value"].fill_null(0)) for part, own in parts.items()}, 1)
    return parts[measure.parts[0]].with_columns(value=value)


def audit_inputs(plan: Plan) -> dict[str, pl.DataFrame]:
    """What `audit_tables` needs. An answer on a text that has since changed is left out, and asked again."""
    study, frames, answers = plan.study, [pl.DataFrame(schema=_FRAME)], []
    for name in study.settings.definitions:
        if drawn := draws(study, name):
            stored = stored_frame(study, drawn)
            frame = predictions(plan, name).join(stored, on="doc_id", how="left", maintain_order="left")
            frames.append(frame.with_columns(claim=pl.lit(name)).select(*_FRAME))
            given = audit_answers(study, name)
            texts = Texts(plan, (answer.doc_id for answer in given))
            answers += [(name, answer.doc_id, answer.value) for answer in given if texts.holds(answer)]
    documents = (
        plan.scan("documents")
        .filter(pl.col("reason").is_null())
        .join(counted_documents(plan), on="doc_id", how="semi")
        .select(
            "doc_id", "day", "language", *set(groups(plan)) - {"language"}, pl.col("text").str.len_chars()
        )
        .sort("doc_id")
        .collect()
    )
    series = plan.scan("series").filter(pl.col("coder").is_null())
    return {
        "frame": pl.concat(frames),
        "answers": pl.DataFrame(
            answers, schema=dict.fromkeys(["claim", "doc_id", "answer"], pl.String), orient="row"
        ),
        "documents": documents.select("doc_id", "day", "language", length="text"),
        "groups": documents.select(groups(plan)),
        "claims": plan.scan("claims").select("claim", "state").collect(),
        "series": series.select("claim", "period", "partial", "documents", "total_documents").collect(),
        "breaks": pl.DataFrame({"day": study.settings.audit.breaks}, schema={"day": pl.Date}),
    }


def audit_results(plan: Plan) -> dict[str, pl.LazyFrame]:
    """The tables that were written with the `prevalence` shard; empty ones if nothing is audited."""
    stamp = plan.stamp("prevalence", WHOLE)
    if stamp and stamp.notes.get("files"):
        return {name: plan.study.shards.scan(name) for name in TABLES}
    return {name: pl.LazyFrame(schema=schema) for name, schema in TABLES.items()}
