"""Who is quoted, and as saying what."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from claimloop.adapters.progress import progress
from claimloop.assets.step import Shard, step
from claimloop.state.plan import Plan
from claimloop.state.selection import scope_reason
from claimloop.state.statements import outlet_column, statements_of
from claimloop.statements.offices import offices

_DOCUMENTS_AT_ONCE = 32


@step("statements")
def statements(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Direct and indirect quotations on the study's topic, each with its actor and its span."""
    study, counts = plan.study, scope_reason(plan).is_null()
    documents = study.shards.scan("documents", months)
    has_outlets = bool(outlet_column(study, documents.collect_schema().names()))

    def found(month: str, notes: dict[str, Any], advance: Callable[[int], None]) -> Iterator[pl.DataFrame]:
        dropped = Counter[str]()
        # From all of the month, so that a sample or a range gives an article the same statements.
        held = offices(batch["text"] for batch in study.shards.batches("documents", [month]))
        for batch in study.shards.batches("documents", [month]):
            batch = batch.filter(counts)
            for start in range(0, max(batch.height, 1), _DOCUMENTS_AT_ONCE):
                some = batch.slice(start, _DOCUMENTS_AT_ONCE)
                yield statements_of(study, some, held, dropped)
                advance(some.height)
        notes["dropped"] = dict(dropped)

    total = documents.filter(counts).select(pl.len()).collect().item()
    with progress("Finding statements in documents", total, study.progress_file) as advance:
        for month in months:
            notes = {"has_outlets": has_outlets}
            yield Shard(found(month, notes, advance), month, notes)
