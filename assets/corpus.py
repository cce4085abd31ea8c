"""From rows to the units that the models read."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from typing import Any

import polars as pl

from claimloop.adapters.pieces import by_pieces
from claimloop.adapters.progress import progress
from claimloop.adapters.shards import Digest
from claimloop.assets.step import Shard, step
from claimloop.corpus.authors import join_authors, read_authors
from claimloop.corpus.filters import filter_rows
from claimloop.corpus.languages import check_languages
from claimloop.corpus.passages import split_documents
from claimloop.errors import ClaimloopError
from claimloop.state.intake import empty_tally, tally
from claimloop.state.items import as_units
from claimloop.state.notices import mass_reasons
from claimloop.state.plan import Plan
from claimloop.state.selection import scope_reason
from claimloop.state.steps import code_version

_MOST_THREADS = 4  # more would wait for the interpreter


@step("corpus")
def documents(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Every row with its author's attributes, and the reason if a filter excludes it."""
    study, settings = plan.study, plan.study.settings
    check_languages(settings.corpus.languages)
    authors = None
    if study.authors_file and settings.authors:
        if not plan.has_authors:
            raise ClaimloopError("[authors] needs the documents' authors. Set 'author' under [corpus].")
        authors = read_authors(study.authors_file, settings.authors.key)

    basis = code_version(), settings.corpus.model_dump(), authors is not None and str(Digest().add(authors))
    threads = min(pl.thread_pool_size(), _MOST_THREADS)

    def make(rows: pl.DataFrame) -> pl.DataFrame:
        frame = filter_rows(rows, settings.corpus).drop("retweet")
        return frame if authors is None else join_authors(frame, authors)

    def filtered(month: str, notes: dict[str, Any], advance: Callable[[int], None]) -> Iterator[pl.DataFrame]:
        rows = study.shards.batches("rows", [month])
        for frame in by_pieces(study.shards, "documents", month, notes, rows, make, basis, threads):
            tally(notes, frame, authors)
            advance(frame.height)
            yield frame

    total = study.shards.scan("rows", months).select(pl.len()).collect().item()
    with progress("Filtering rows", total, study.progress_file) as advance:
        for month in months:
            notes = empty_tally()
            yield Shard(filtered(month, notes, advance), month, notes)
    for warning in mass_reasons(Plan(study, plan.scope)).values():
        print(warning, file=sys.stderr)  # now, since the steps after this one may take hours


@step("corpus")
def passages(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Short documents whole and long ones by sentence, as posted and as cleaned for the model."""
    shards, split = plan.study.shards, plan.study.settings.corpus.split
    make, basis = partial(split_documents, split=split), (code_version(), split)
    for month in months:
        batches = shards.batches("documents", [month], ["doc_id", "text", "language", "reason"])
        kept = (rows.filter(rows["reason"].is_null()) for rows in batches)
        notes: dict[str, Any] = {}
        yield Shard(by_pieces(shards, "passages", month, notes, kept, make, basis), month, notes)


@step("corpus")
def units(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """What the models read: the passages within the run's range or sample."""
    shards, counts = plan.study.shards, scope_reason(plan).is_null()
    for month in months:
        batches = shards.batches("passages", [month])
        if not plan.is_whole:
            chosen = shards.scan("documents", [month]).filter(counts).select("doc_id").collect()["doc_id"]
            batches = map(methodcaller("filter", pl.col("doc_id").is_in(chosen.implode())), batches)
        notes: dict[str, Any] = {}
        yield Shard(by_pieces(shards, "units", month, notes, batches, as_units, code_version()), month, notes)
