"""The texts that the report may show, kept for each volume so that a refresh reads only the last."""

import polars as pl

from claimloop.estimation.breakdowns import split_column
from claimloop.report.examples import shortlist, shortlist_size
from claimloop.state.groups import groups
from claimloop.state.plan import Plan
from claimloop.state.volumes import Volume, volumes

_STEP = "examples"


def shortlists(plan: Plan, claims: int) -> pl.LazyFrame | None:
    """Brought up to date. None while no claim is counted."""
    shards = plan.study.shards
    matched = {months[0]: v for v in volumes(plan) if claims and (months := v.current("matches"))}
    shards.keep_only(_STEP, matched)
    for part, volume in matched.items():
        size = shortlist_size(len(matched)) // claims
        key = volume.key(("documents", "passages", "sentence_types", "matches"), size, groups(plan))
        if not (stamp := shards.stamp(_STEP, part)) or stamp.fingerprint != key:
            shards.write(_STEP, part, _shortlist(volume, size), key)
    return shards.scan(_STEP, matched) if matched else None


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
