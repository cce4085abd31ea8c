"""A study's audits as they are stored, and as the text-free frames that `audit_tables` takes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from io import BytesIO

import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.adapters.shards import WHOLE
from claimloop.calibration.consensus import standing
from claimloop.estimation import breakdowns
from claimloop.estimation.audit_schemas import CONDENSED, TABLES
from claimloop.estimation.audit_tables import audit_documents, curves
from claimloop.estimation.matching import combine, matched_documents
from claimloop.hashing import fingerprint
from claimloop.state.counts import all_counts, period_in_use
from claimloop.state.grading import VALUES, unit_values
from claimloop.state.items import by_item, counted_items, described_items
from claimloop.state.materials import PASSAGES, Material
from claimloop.state.plan import Plan
from claimloop.state.stacks import unstack
from claimloop.state.study import Study
from claimloop.state.texts import Texts

AUDIT = "audit"  # the purposes of its entries in the log
DRAW = "draw"
FRAMES = "audit_frames"  # the shards that `audit_frames` keeps

_STORED = pl.Schema({"doc_id": pl.String} | dict.fromkeys(["stratum", "framed", "drawn", "order"], pl.Int64))
FRAME = pl.Schema(
    {"claim": pl.String, "doc_id": pl.String, "match": pl.Boolean, "value": pl.Float64}
    | dict.fromkeys(["stratum", "framed", "drawn"], pl.Int64)
)


def draw_history(study: Study, name: str) -> list[Entry]:
    return [entry for entry in _history(study, name) if entry.purpose == DRAW]


def draws(study: Study, name: str) -> list[Entry]:
    """The draws in force for a claim, a measure or a viewpoint, in order."""
    entries = draw_history(study, name)
    replaced = {entry.supersedes for entry in entries}
    return [entry for entry in entries if entry.request_id not in replaced]


def audit_answers(study: Study, name: str) -> list[Entry]:
    return standing(_history(study, name))


def _history(study: Study, name: str) -> list[Entry]:
    """The audit has a task of its own, which keeps its answers from calibration and fine-tuning."""
    return study.history(name, study.material(name).audit_task)


def audited(study: Study, material: Material) -> dict[str, list[Entry]]:
    """The names that have an audit, each with its draws."""
    return {name: drawn for name in study.counted_in(material) if (drawn := draws(study, name))}


def drawn_items(study: Study, material: Material, drawn: list[Entry]) -> pl.DataFrame:
    """`doc_id`, the draw that has `drawn` it, counted from 1, and its `order` of asking."""
    samples = [sample for entry in drawn if (sample := study.log.sample(entry.sample or ""))]
    items = [
        (material.item_of(item[:3]), number)
        for number, sample in enumerate(samples, 1)
        for item in sample.items
    ]
    taken = pl.DataFrame(items, schema={"doc_id": pl.String, "drawn": pl.Int64}, orient="row")
    return taken.with_columns(order=pl.int_range(pl.len()))


def stored_frame(
    study: Study, material: Material, drawn: list[Entry], among: pl.Series | None = None
) -> pl.DataFrame:
    """Every item that the draws could take, whether or not the corpus still has it, or those `among` ids.

    `framed` counts draws from 1. The other columns are those of `drawn_items`.
    """
    frames = [
        pl.scan_parquet(BytesIO(stored)).with_columns(framed=number)
        for number, stored in enumerate(filter(None, (study.log.frame(e.sample or "") for e in drawn)), 1)
    ]
    if not frames:
        return pl.DataFrame(schema=_STORED)
    frame = pl.concat(frames)
    if among is not None:
        # A frame is stored by id, so where ids rise with time, the range spares reading most of it.
        near = pl.col("doc_id").is_between(pl.lit(among.min(), pl.String), pl.lit(among.max(), pl.String))
        frame = frame.filter(near).filter(pl.col("doc_id").is_in(among.implode()))
    taken = drawn_items(study, material, drawn).lazy()
    found = frame.join(taken, on="doc_id", how="left", maintain_order="left")
    return found.select(*_STORED).cast(_STORED).collect(engine="streaming")


def predictions(plan: Plan, name: str) -> pl.DataFrame:
    """`doc_id`, `value` and `match` for each counted item."""
    material = plan.study.material(name)
    months = plan.current(material.matches)
    items = pl.concat(counted_items(plan, material, [month]).select("doc_id").collect() for month in months)
    return predicted(plan, material, [name], months, items.sort("doc_id"))[name]


def predicted(
    plan: Plan,
    material: Material,
    names: Sequence[str],
    months: list[str],
    items: pl.DataFrame,
    valued: Collection[str] | None = None,
) -> dict[str, pl.DataFrame]:
    """For each name, `predictions` for the `items` of some months, in their order.

    `value` is the team rule's highest, and null where the item is unread. It takes the embeddings, so it can
    be kept to the names in `valued`.
    """
    settings, items = plan.study.settings, items.select("doc_id")
    claims = sorted({claim for n in (names if valued is None else valued) for claim in settings.claims_in(n)})
    team = (
        unit_values(plan, m, claims, material).filter(pl.col("coder").is_null()) for m in months if claims
    )
    values = by_item(plan, material, pl.concat([pl.DataFrame(schema=VALUES), *team]).lazy())
    best = values.group_by("claim", "doc_id").agg(pl.max("value")).collect()
    grades = plan.study.shards.scan(material.matches, months).filter(pl.col("claim").is_in(names))
    matched = matched_documents(by_item(plan, material, grades)).collect()

    def value(name: str) -> pl.Expr:
        if measure := settings.measures.get(name):
            return combine(measure, {part: value(part).fill_null(0) for part in measure.parts}, 1)
        own = items.join(best.filter(claim=name), on="doc_id", how="left", maintain_order="left")
        return pl.lit(own["value"])

    return {
        name: items.with_columns(
            value=value(name), match=pl.col("doc_id").is_in(matched.filter(claim=name)["doc_id"].implode())
        )
        for name in names
    }


def frames_of(predictions: Mapping[str, pl.DataFrame], places: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The input `frame`, from each name's predictions and, row by row, what `placed` gives for its items."""
    frames = (
        own.hstack(places[name]).with_columns(claim=pl.lit(name)).select(*FRAME).cast(FRAME)
        for name, own in predictions.items()
    )
    return pl.concat([pl.DataFrame(schema=FRAME), *frames])


def placed(study: Study, material: Material, drawn: list[Entry], ids: pl.Series) -> pl.DataFrame:
    """Each id's `stratum`, `framed` and `drawn`, in few bytes."""
    stored = stored_frame(study, material, drawn, ids)
    found = ids.to_frame().join(stored, on="doc_id", how="left", maintain_order="left")
    return found.select(pl.col("stratum", "framed", "drawn").cast(pl.Int16))


def audit_inputs(plan: Plan, material: Material = PASSAGES) -> dict[str, pl.DataFrame]:
    """What `audit_tables` needs."""
    study, months, drawn = plan.study, plan.current(material.matches), audited(plan.study, material)
    documents, groups = described_items(plan, material, months)
    places = {name: placed(study, material, own, documents["doc_id"]) for name, own in drawn.items()}
    found = predicted(plan, material, list(drawn), months, documents) if drawn else {}
    texts = Texts(plan, (answer.doc_id for name in drawn for answer in audit_answers(study, name)), material)
    large = {"frame": frames_of(found, places), "documents": documents, "groups": groups}
    return large | small_inputs(plan, material, texts.holds)


def small_inputs(plan: Plan, material: Material, holds: Callable[[Entry], bool]) -> dict[str, pl.DataFrame]:
    """Those that do not grow with the corpus. An answer on a text that has since changed is left out."""
    study = plan.study
    answers = [
        (name, material.item_of(answer.key), answer.value)
        for name in audited(study, material)
        for answer in audit_answers(study, name)
        if holds(answer)
    ]
    return {
        "answers": pl.DataFrame(
            answers, schema=dict.fromkeys(["claim", "doc_id", "answer"], pl.String), orient="row"
        ),
        "claims": plan.scan("claims").select("claim", "state").collect(),
        "series": curves(breakdowns.series(all_counts(plan, material), period_in_use(plan))),
        "breaks": pl.DataFrame({"day": study.settings.audit.breaks}, schema={"day": pl.Date}),
    }


def audit_results(plan: Plan, material: Material = PASSAGES) -> dict[str, pl.LazyFrame]:
    """The tables that were written with the `prevalence` shard; empty ones if nothing is audited."""
    shards, stamp = plan.study.shards, plan.stamp(material.prevalence, WHOLE)
    if not (stamp and stamp.notes.get("files")):
        return {name: pl.LazyFrame(schema=schema) for name, schema in TABLES.items()}
    if material is not PASSAGES:
        return {name: shards.scan(material.prefix + name) for name in TABLES}
    documents = audit_documents(
        unstack(shards.scan(FRAMES, stamp.notes["frames"]), "frame"), shards.scan("audit_weights")
    )
    return {name: shards.scan(name) if name in CONDENSED else documents for name in TABLES}


def audited_documents(plan: Plan) -> dict[str, tuple[str, pl.LazyFrame]]:
    """The table `audit_documents` in parts, each with a fingerprint of its contents."""
    shards, stamp = plan.study.shards, plan.stamp("prevalence", WHOLE)

    def part(name: str) -> tuple[str, pl.LazyFrame]:
        stamps = shards.stamp(FRAMES, name), shards.stamp("audit_weights")
        rows = audit_documents(unstack(shards.scan(FRAMES, [name]), "frame"), shards.scan("audit_weights"))
        return fingerprint([own and own.digest for own in stamps]), rows

    return {name: part(name) for name in (stamp.notes.get("frames", ()) if stamp else ())}
