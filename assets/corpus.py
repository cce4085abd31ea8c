"""From rows to the units that the models read."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from claimloop.adapters.batches import read_batches, write_batches
from claimloop.adapters.progress import progress
from claimloop.assets.step import Shard, step
from claimloop.corpus.authors import join_authors, read_authors
from claimloop.corpus.filters import filter_rows
from claimloop.corpus.passages import split_documents
from claimloop.hashing import lottery, text_hash
from claimloop.state.intake import empty_tally, mass_exclusions, tally
from claimloop.state.plan import Plan
from claimloop.state.selection import scope_reason


@step("corpus")
def documents(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Every row with its author's attributes, and the reason if a filter excludes it."""
    study, settings = plan.study, plan.study.settings
    authors = None
    if study.authors_file and settings.authors:
        authors = read_authors(study.authors_file, settings.authors.key)

    def filtered(month: str, notes: dict[str, Any], advance: Callable[[int], None]) -> Iterator[pl.DataFrame]:
        for rows in read_batches(study.shards, "rows", [month]):
            frame = filter_rows(rows, settings.corpus).drop("retweet")
            tally(notes, frame)
            if authors is not None:
                kept = frame.filter(pl.col("reason").is_null())
                notes["unknown_authors"] += kept.join(authors, on="author", how="anti").height
                frame = join_authors(frame, authors)
            advance(rows.height)
            yield frame

    total = study.shards.scan("rows", months).select(pl.len()).collect().item()
    with progress("Filtering rows", total, study.progress_file) as advance:
        for month in months:
            notes, made_from = empty_tally(), plan.fingerprint("documents", month) or ""
            write_batches(study.shards, "documents", month, filtered(month, notes, advance), made_from, notes)
    for warning in mass_exclusions(Plan(study, plan.scope), quote=False):
        print(warning, file=sys.stderr)  # now, since the steps after this one may take hours
    return iter(())


@step("corpus")
def passages(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Short documents whole and long ones by sentence, as posted and as cleaned for the model."""
    shards, split = plan.study.shards, plan.study.settings.corpus.split
    for month in months:
        batches = read_batches(shards, "documents", [month], ["doc_id", "text", "language", "reason"])
        frames = (split_documents(rows.filter(pl.col("reason").is_null()), split) for rows in batches)
        write_batches(shards, "passages", month, frames, plan.fingerprint("passages", month) or "", {})
    return iter(())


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
