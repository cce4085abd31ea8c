"""From rows to the units that the models read."""

from collections.abc import Iterator

import polars as pl

from claimloop.adapters.progress import progress
from claimloop.assets.step import Shard, step
from claimloop.corpus.authors import join_authors, read_authors
from claimloop.corpus.filters import filter_rows
from claimloop.corpus.passages import split_documents
from claimloop.hashing import lottery, text_hash
from claimloop.state.plan import Plan
from claimloop.state.selection import scope_reason

_BATCH = 20_000


@step("corpus")
def documents(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Every row with its author's attributes, and the reason if a filter excludes it."""
    study, settings = plan.study, plan.study.settings
    authors = None
    if study.authors_file and settings.authors:
        authors = read_authors(study.authors_file, settings.authors.key)
    total = study.shards.scan("rows", months).select(pl.len()).collect().item()
    with progress("Filtering rows", total, study.progress_file) as advance:
        for month in months:
            batches = []
            for rows in study.shards.read("rows", month).iter_slices(_BATCH):
                batches.append(filter_rows(rows, settings.corpus).drop("retweet"))
                advance(rows.height)
            frame = pl.concat(batches)
            reasons = dict(frame["reason"].drop_nulls().value_counts().iter_rows())
            notes = {"excluded": reasons, "unknown_authors": 0}
            if authors is not None:
                kept = frame.filter(pl.col("reason").is_null())
                notes["unknown_authors"] = kept.join(authors, on="author", how="anti").height
                frame = join_authors(frame, authors)
            yield Shard(frame, month, notes)


@step("corpus")
def passages(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Short documents whole and long ones by sentence, as posted and as cleaned for the model."""
    for month in months:
        kept = plan.study.shards.read("documents", month).filter(pl.col("reason").is_null())
        yield Shard(split_documents(kept, plan.study.settings.corpus.split), month)


@step("corpus")
def units(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """What the models read: the passages within the run's range or sample."""
    shards, counts = plan.study.shards, scope_reason(plan).is_null()
    for month in months:
        chosen = shards.scan("documents", [month]).filter(counts)
        passages = shards.scan("passages", [month]).drop("text")
        frame = passages.join(chosen, on="doc_id", how="semi", maintain_order="left").collect()
        draws = [
            lottery(f"{position} {doc_id}") for doc_id, position in frame.select("doc_id", "position").rows()
        ]
        hashes = [text_hash(text) for text in frame["model_text"]]
        yield Shard(
            frame.with_columns(
                text_hash=pl.Series(hashes, dtype=pl.Int64), lottery=pl.Series(draws, dtype=pl.Float64)
            ),
            month,
        )
