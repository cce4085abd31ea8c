"""A month's units in the order of time, so that a new day leaves the earlier days and blocks as they are."""

import polars as pl

from claimloop.adapters.shards import Digest
from claimloop.screening.search import BLOCK_TEXTS
from claimloop.state.plan import Plan
from claimloop.state.sentence_types import units_to_read


def dated_units(plan: Plan, month: str) -> pl.DataFrame:
    days = plan.study.shards.scan("documents", [month]).filter(pl.col("reason").is_null())
    units = units_to_read(plan, month).join(days.select("doc_id", "day"), on="doc_id", maintain_order="left")
    return units.collect().sort("day", maintain_order=True)


def digest_of(units: pl.DataFrame) -> str:
    return str(Digest().add(units.select("doc_id", "position", "start_char", "text_hash", "lottery")))


def blocks(units: pl.DataFrame) -> list[pl.DataFrame]:
    """A block ends with the day that fills it. Only a day that is larger than a block is cut.

    The screen reads a larger share of a smaller block, and a refresh takes longer with a larger one.
    """
    part_of_day = (_first_row("doc_id") - _first_row("day")) // BLOCK_TEXTS
    ends = units.select(pl.struct("day", part=part_of_day).rle().struct.field("len").cum_sum()).to_series()
    found: list[pl.DataFrame] = []
    start = 0
    for end in ends:
        block = units[start:end]
        if end == units.height or (
            end - start >= BLOCK_TEXTS and block["text_hash"].n_unique() >= BLOCK_TEXTS
        ):
            found, start = [*found, block], end
    return found


def _first_row(column: str) -> pl.Expr:
    changes = pl.col(column).ne_missing(pl.col(column).shift())
    return pl.when(changes).then(pl.int_range(pl.len())).forward_fill().fill_null(0)
