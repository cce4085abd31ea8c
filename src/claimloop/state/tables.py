"""The published tables, from whichever shards are current."""

from collections.abc import Callable
from importlib.metadata import version

import polars as pl

from claimloop.adapters.database import Part, Table, whole
from claimloop.estimation.breakdowns import as_tables
from claimloop.estimation.flow import flow
from claimloop.estimation.matching import SCORE, matches_table
from claimloop.state.audits import audit_answers, audit_results, audited_documents
from claimloop.state.counts import period_in_use
from claimloop.state.materials import statement_id
from claimloop.state.notices import scope_in_words
from claimloop.state.plan import Plan
from claimloop.state.quoting import quoting_tables
from claimloop.state.selection import NOT_RUN, scope_reason
from claimloop.state.sentence_types import type_filters
from claimloop.state.statement_grades import classified_tables
from claimloop.state.teams import agreement_table
from claimloop.state.texts import texts_of
from claimloop.state.volumes import Volume, volumes

_ANSWERS = pl.Schema(
    dict.fromkeys(["claim", "doc_id"], pl.String())
    | {"position": pl.Int32()}
    | dict.fromkeys(["coder", "purpose", "answer", "origin", "codebook"], pl.String())
)
_WORDINGS = pl.Schema(dict.fromkeys(["claim", "wording", "coder", "recorded_at"], pl.String()))


def tables(plan: Plan) -> dict[str, pl.LazyFrame]:
    return {name: whole(table) for name, table in tables_in_parts(plan).items()}


def tables_in_parts(plan: Plan) -> dict[str, Table]:
    """The tables that grow with the corpus have a part for each volume."""
    reason, every = scope_reason(plan), volumes(plan)
    rows = _rows(Volume(plan, plan.months), reason)
    found: dict[str, Table] = {
        "study": _about(plan),
        "flow": flow(rows.group_by("reason").len().collect(engine="streaming")).lazy(),
        "documents": _documents(rows),
        "exclusions": [Part(v.key(["documents"]), _exclusions(_rows(v, reason))) for v in every],
    }

    def add(step: str, make: Callable[[Volume], pl.LazyFrame], *steps: str, also: object = None) -> None:
        if parts := [Part(v.key([step, *steps], also), make(v)) for v in every if v.current(step)]:
            found[step] = parts

    add("documents", lambda v: _documents(v.scan("documents").with_columns(reason)))
    add("passages", lambda v: _passages(v, reason), "documents", "sentence_types")
    add("statements", lambda v: v.scan("statements").drop("model_text").with_columns(statement_id()))
    add("scores", lambda v: v.scan("scores").select("doc_id", "position", "claim", SCORE, "logit"))
    if plan.current("passages"):
        found["answers"] = _answers(plan)
        found["agreement"] = agreement_table(plan)
        found["wordings"] = _wordings(plan)
    if plan.current("actors"):
        found["actors"] = plan.scan("actors")
    if plan.current("claims"):
        claims = plan.scan("claims")
        found["claims"] = claims.drop("checks", "banded")
        found["checks"] = (
            claims.filter(pl.col("checks").list.len() > 0)
            .select("claim", "checks")
            .explode("checks")
            .unnest("checks")
        )
        states = claims.select("claim", "state").collect()
        add("matches", lambda v: _matches(v, states), "sentence_types", also=states.rows())
        if plan.current("matches") and plan.wants("sentence_types"):
            found["type_filters"] = type_filters(plan)
    if plan.current("series"):
        team = pl.col("coder").is_null()
        found["series"] = plan.scan("series").filter(team).drop("coder")
        found["coder_series"] = plan.scan("series").filter(~team)
    if plan.current("breakdowns"):
        found |= as_tables(plan.scan("breakdowns"))
    if plan.current("normalized"):
        found["normalized"] = plan.scan("normalized")
    if plan.current("peaks"):
        found["peaks"] = plan.scan("peaks")
    if plan.current("prevalence"):
        found["prevalence"] = plan.scan("prevalence")
        found |= audit_results(plan)
        if audited := audited_documents(plan):
            found["audit_documents"] = [Part(*part) for part in audited.values()]
    found |= classified_tables(plan) | quoting_tables(plan)
    return found


def _rows(volume: Volume, reason: pl.Expr) -> pl.LazyFrame:
    """Every row read. Those without a `reason` are the documents."""
    done = volume.current("documents")
    frames = [volume.scan("documents").with_columns(reason)] if done else []
    if waiting := [month for month in volume.months if month not in done]:
        unread = volume.plan.study.shards.scan("rows", waiting)
        frames.append(unread.with_columns(pl.col("reason").fill_null(NOT_RUN)))
    return pl.concat(frames, how="diagonal")


def _documents(rows: pl.LazyFrame) -> pl.LazyFrame:
    first = ("doc_id", "time", "author", "text")
    return rows.filter(pl.col("reason").is_null()).select(*first, pl.exclude(*first, "reason"))


def _exclusions(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.drop_nulls("reason").select("file", "row", "doc_id", "reason").sort("file", "row")


def _passages(volume: Volume, reason: pl.Expr) -> pl.LazyFrame:
    plan, passages = volume.plan, volume.scan("passages").drop("model_text")
    if typed := plan.current("sentence_types"):  # then every part needs the columns, with or without types
        types = plan.study.shards.scan("sentence_types", volume.current("sentence_types") or typed[:1])
        passages = passages.join(types, on=["doc_id", "position"], how="left", maintain_order="left")
    if plan.is_whole:
        return passages
    counted = volume.scan("documents").filter(reason.is_null())
    return passages.join(counted, on="doc_id", how="semi", maintain_order="left")


def _matches(volume: Volume, states: pl.DataFrame) -> pl.LazyFrame:
    types = volume.scan("sentence_types") if volume.plan.wants("sentence_types") else None
    return matches_table(volume.scan("matches"), states.lazy(), types)


def _about(plan: Plan) -> pl.LazyFrame:
    study = plan.study
    about = {
        "claimloop": version("claimloop"),
        "timezone": study.settings.study.timezone,
        "period": period_in_use(plan),
        "model": study.settings.model,
        "revision": study.scorer.source.revision,
        "embedding": study.settings.embedding,
        "embedding_revision": study.embedder.source.revision,
        "left_out": scope_in_words(plan) or None,
    }
    matched = pl.col("day").cast(pl.String).is_in(plan.matched_days)
    days = study.shards.scan("sources").filter(matched, ~pl.col("stray"))
    span = days.select(first_day=pl.min("day"), last_day=pl.max("day")).collect()
    return pl.DataFrame([about], schema=dict.fromkeys(about, pl.String)).hstack(span).lazy()


def _answers(plan: Plan) -> pl.LazyFrame:
    study = plan.study
    texts = texts_of(plan, study.entries)
    rows = [
        (claim, a.doc_id, own.position(a), a.coder, a.purpose, a.value, a.origin, a.codebook)
        for claim in study.settings.definitions
        if (own := texts.get(study.material(claim)))
        for a in (*study.answers(claim), *audit_answers(study, claim))
        if own.holds(a)
    ]
    return pl.LazyFrame(rows, schema=_ANSWERS, orient="row")


def _wordings(plan: Plan) -> pl.LazyFrame:
    """Every wording that was tried or answered, once, for the methods section."""
    rows = [(e.subject or None, e.wording, e.coder, e.recorded_at) for e in plan.study.entries if e.wording]
    return pl.LazyFrame(rows, schema=_WORDINGS, orient="row").unique(
        ["claim", "wording"], keep="first", maintain_order=True
    )
