"""A claim's pilot: the saved one while it still describes the corpus, otherwise a fresh draw."""

import polars as pl

from claimloop.adapters.answers import Sample
from claimloop.calibration.pilot import RANDOM_UNITS, draw_pilot
from claimloop.settings import Level
from claimloop.state.plan import Plan

KEYS = pl.Schema({"doc_id": pl.String, "start_char": pl.Int32, "end_char": pl.Int32, "weight": pl.Float64})
_OUTGROWN = 10


def pilot_of(plan: Plan, claim: str, level: Level) -> Sample:
    for sample_id in plan.study.pilot_ids(claim):
        saved = plan.study.log.sample(sample_id)
        if saved and saved.level == level and _still_fits(plan, saved):
            return saved
    return _draw(plan, claim, level)


def worth_saving(plan: Plan, pilot: Sample) -> bool:
    """A small pilot from a trial run must not outlive the trial."""
    return len(pilot.items) >= RANDOM_UNITS or (plan.is_whole and not plan.stale("embeddings"))


def keys_of(pilot: Sample) -> pl.DataFrame:
    return pl.DataFrame(pilot.items, schema=KEYS, orient="row")


def key_columns(level: Level | str) -> list[str]:
    return ["doc_id"] if level == "document" else ["doc_id", "start_char", "end_char"]


def _still_fits(plan: Plan, pilot: Sample) -> bool:
    keys = keys_of(pilot)
    present = keys.lazy().join(plan.scan("passages"), on=key_columns(pilot.level), how="semi").collect()
    units = plan.scan("units")
    items = units.filter(pl.col("position") == 0) if pilot.level == "document" else units
    outgrown = keys.height < RANDOM_UNITS and (
        items.select(pl.len()).collect().item() > _OUTGROWN * keys["weight"].sum()
    )
    return 2 * present.height >= keys.height and not outgrown


def _draw(plan: Plan, claim: str, level: Level) -> Sample:
    cosines = plan.scan("embeddings").filter(pl.col("claim") == claim)
    units = plan.scan("units").select("doc_id", "position", "start_char", "end_char", "lottery")
    items = units.join(cosines, on=["doc_id", "position"], maintain_order="left").collect()
    n_units = items.height
    if level == "document":
        items = items.group_by("doc_id").agg(pl.first("lottery"), pl.max("cosine"))
        items = items.with_columns(start_char=None, end_char=None)
    weight = draw_pilot(
        items["lottery"].to_numpy(), items["cosine"].to_numpy(), n_units / max(items.height, 1)
    )
    drawn = items.with_columns(weight=pl.Series(weight)).filter(pl.col("weight") > 0)
    rows = drawn.select(KEYS.names()).sort(key_columns(level)).rows()
    return Sample("pilot", plan.study.claim(claim).text, level, tuple(rows))
