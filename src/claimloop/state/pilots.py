"""A claim's pilot: the saved one while it still describes the corpus, otherwise a fresh draw."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import polars as pl

from claimloop.adapters.answers import Sample
from claimloop.adapters.models import Hashed
from claimloop.adapters.progress import progress
from claimloop.calibration.pilot import RANDOM_UNITS, draw_pilot
from claimloop.settings import Level
from claimloop.state.excerpts import drawn_rows, rows_of
from claimloop.state.materials import PASSAGES, Material
from claimloop.state.plan import Plan
from claimloop.state.study import Study

KEYS = pl.Schema({"doc_id": pl.String, "start_char": pl.Int32, "end_char": pl.Int32, "weight": pl.Float64})
_OUTGROWN = 10
_CANDIDATE_UNITS = 6000
_MIN_CANDIDATE_DOCUMENTS = 400


def pilot_of(plan: Plan, claim: str, level: Level) -> Sample:
    for sample_id in plan.study.pilot_ids(claim):
        saved = plan.study.log.sample(sample_id)
        if saved and saved.level == level and _still_fits(plan, saved, plan.study.material(claim)):
            return saved
    return _draw(plan, claim, level)


def worth_saving(plan: Plan, pilot: Sample, material: Material) -> bool:
    """A small pilot from a trial run must not outlive the trial."""
    return len(pilot.items) >= RANDOM_UNITS or (plan.is_whole and not plan.stale(material.units))


def keys_of(pilot: Sample) -> pl.DataFrame:
    return pl.DataFrame(pilot.items, schema=KEYS, orient="row")


def key_columns(level: Level | str) -> list[str]:
    return ["doc_id"] if level == "document" else ["doc_id", "start_char", "end_char"]


def fetch_together(plan: Plan) -> None:
    """Ask at once for the saved pilots and the answers, so that no shard is read once for each claim."""
    study, ids = plan.study, defaultdict[Material, set[str | None]](set)
    for claim in study.settings.subjects:
        material = study.material(claim)
        saved = [pilot for pilot in map(study.log.sample, study.pilot_ids(claim)) if pilot]
        ids[material].update(answer.doc_id for answer in study.answers(claim))
        ids[material].update(item[0] for pilot in saved for item in pilot.items)
    for material, own in ids.items():
        _fetch(plan, material, own)


def _fetch(plan: Plan, material: Material, doc_ids: set[str | None]) -> None:
    for step in ("documents", material.spans) if doc_ids else ():
        rows_of(plan, step, doc_ids)


def _still_fits(plan: Plan, pilot: Sample, material: Material) -> bool:
    keys = keys_of(pilot)
    present = keys.join(
        rows_of(plan, material.spans, keys["doc_id"]), on=key_columns(pilot.level), how="semi"
    )
    outgrown = keys.height < RANDOM_UNITS and (
        _items(plan, pilot.level, material) > _OUTGROWN * keys["weight"].sum()
    )
    return 2 * present.height >= keys.height and not outgrown


def _items(plan: Plan, level: str | None, material: Material) -> int:
    if level == "document":
        return int(plan.scan(material.units).select((pl.col("position") == 0).sum()).collect().item())
    return sum(stamp.rows for stamp in plan.stamps(material.units).values())


@lru_cache(maxsize=2)
def candidates(
    plan: Plan, level: Level = "passage", material: Material = PASSAGES
) -> tuple[pl.DataFrame, float]:
    """The units of a random part of the corpus that is quick to embed, and that part's share of the whole."""
    share = _CANDIDATE_UNITS / max(_items(plan, "passage", material), 1)
    if level != "document":
        return drawn_rows(plan, material.units, share), min(share, 1)
    share = max(share, _MIN_CANDIDATE_DOCUMENTS / max(_items(plan, level, material), 1))
    drawn = (
        drawn_rows(plan, material.units, share).filter(pl.col("position") == 0).select("doc_id", "lottery")
    )
    units = rows_of(plan, material.units, drawn["doc_id"]).drop("lottery")
    return units.join(drawn, on="doc_id", maintain_order="left"), min(share, 1)


def embedded(study: Study, texts: list[str] | Hashed) -> np.ndarray:
    with progress("Embedding a sample", len(study.embedder.missing(texts)), study.progress_file) as advance:
        return study.embedder.vectors(texts, advance)


@lru_cache(maxsize=1)
def _candidate_vectors(plan: Plan, level: Level, material: Material) -> np.ndarray:
    """Every claim's fresh pilot is among the candidates, so their documents are fetched at once too."""
    units, _ = candidates(plan, level, material)
    _fetch(plan, material, set(units["doc_id"]))
    return embedded(plan.study, Hashed.of_units(units))


def cosines(study: Study, claim: str, vectors: np.ndarray) -> np.ndarray:
    """To a claim, or to the nearest of a viewpoint's claims."""
    hypotheses = study.embedder.vectors(study.subject(claim).hypotheses)
    return np.max([(vectors * hypothesis).sum(axis=1) for hypothesis in hypotheses], axis=0)


def _draw(plan: Plan, claim: str, level: Level) -> Sample:
    study, wording = plan.study, plan.study.subject(claim).text
    units, share = candidates(plan, level, study.material(claim))
    if units.is_empty():
        return Sample("pilot", wording, level, ())
    vectors = _candidate_vectors(plan, level, study.material(claim))
    items = units.with_columns(cosine=cosines(study, claim, vectors))
    if level == "document":
        items = items.group_by("doc_id").agg(pl.first("lottery"), pl.max("cosine"))
        items = items.with_columns(start_char=None, end_char=None)
    lottery, cosine = items["lottery"].to_numpy() / share, items["cosine"].to_numpy()
    weight = draw_pilot(lottery, cosine, units.height / items.height) / share
    drawn = items.with_columns(weight=pl.Series(weight)).filter(pl.col("weight") > 0)
    rows = drawn.select(KEYS.names()).sort(key_columns(level)).rows()
    return Sample("pilot", wording, level, tuple(rows))
