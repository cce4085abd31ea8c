"""All that the counts need of the corpus, without its texts, kept from run to run."""

from collections.abc import Iterator

import polars as pl

from claimloop.adapters.shards import Frames
from claimloop.corpus.identity import DUPLICATE, REUSED
from claimloop.estimation.tally import Tally
from claimloop.state.groups import groups
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents
from claimloop.state.stacks import stack, unstack
from claimloop.state.volumes import brought_up_to_date

_NAME = "tallies"
_READ = pl.Schema(
    {"split": pl.String, "value": pl.String, "day": pl.Date, "documents_read": pl.Int64, "kept": pl.Int64}
)


class Tallies:
    """Those of all the months that are matched."""

    def __init__(self, plan: Plan) -> None:
        steps = ("documents", "units", "sentence_types")
        stacked = plan.study.shards.scan(_NAME, brought_up_to_date(plan, _NAME, _build, steps, groups(plan)))

        def tally(prefix: str) -> Tally:
            return Tally(unstack(stacked, f"{prefix}documents"), unstack(stacked, f"{prefix}matches"))

        self.plain = tally("")
        self.typed = tally("typed_") if plan.wants("sentence_types") else None
        self.read = unstack(stacked, "read")


def _build(plan: Plan, runs: list[list[str]]) -> Iterator[Frames]:
    shards = plan.study.shards
    for months in runs:
        grades, documents = shards.scan("matches", months), counted_documents(plan, months).collect().lazy()
        tally = Tally.of(grades, documents)
        tables = {
            "documents": tally.documents.drop("words", "copy_of"),
            "matches": tally.matches,
            "read": _rows_read(plan, months),
        }
        if plan.wants("sentence_types"):
            typed = Tally.by_type(grades, documents, shards.scan("sentence_types", months))
            tables |= {"typed_documents": typed.documents, "typed_matches": typed.matches}
        yield stack({name: table.collect() for name, table in tables.items()})


def _rows_read(plan: Plan, months: list[str]) -> pl.LazyFrame:
    """For each group and day: its rows, each id once, and how many of them the filters kept."""
    once = ~pl.col("reason").is_in([DUPLICATE, REUSED]).fill_null(False)
    rows = plan.study.shards.scan("documents", months).filter(plan.scope.covers_day(), once)
    sizes = (
        rows.select("day", "reason", split=pl.lit(name), value=pl.col(name))
        .group_by("split", "value", "day", maintain_order=True)
        .agg(documents_read=pl.len(), kept=pl.col("reason").null_count())
        .cast(_READ)
        for name in groups(plan)
    )
    return pl.concat([pl.LazyFrame(schema=_READ), *sizes])
