"""The texts that the report may show, kept for each volume so that a refresh reads only the last."""

import polars as pl

from claimloop.estimation.breakdowns import split_column
from claimloop.report.examples import shortlist, shortlist_size
from claimloop.state.groups import groups
from claimloop.state.plan import Plan
from claimloop.state.volumes import Volume, brought_up_to_date, volumes

_STEP = "examples"


def shortlists(plan: Plan, claims: int) -> pl.LazyFrame | None:
    """Brought up to date. None while no claim is counted."""
    if not (matched := sum(bool(claims and volume.current("matches")) for volume in volumes(plan))):
        plan.study.shards.keep_only(_STEP, ())
        return None
    size = shortlist_size(matched) // claims

    def build(plan: Plan, runs: list[list[str]]) -> list[pl.DataFrame]:
        return [_shortlist(Volume(plan, months), size) for months in runs]

    steps = ("documents", "passages", "sentence_types")
    return plan.study.shards.scan(_STEP, brought_up_to_date(plan, _STEP, build, steps, size, groups(plan)))


def _shortlist(volume: Volume, size: int) -> pl.DataFrame:
    plan = volume.plan
    splits = {split_column(n): pl.col(name).cast(pl.String) for n, name in enumerate(groups(plan))}
    documents = volume.scan("documents").filter(pl.col("reason").is_null())
    return shortlist(
        volume.scan("matches"),
        documents.select("doc_id", "day", "author", **splits),
        volume.scan("passages"),
        volume.scan("sentence_types") if plan.wants("sentence_types") else None,
        size,
    )
