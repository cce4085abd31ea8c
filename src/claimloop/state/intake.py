"""What a researcher should know about how the files were read."""

from typing import Any

import polars as pl

from claimloop.state.notices import EXAMPLES

# What stands in for bytes that fit no letter, and UTF-8 that some program took for Windows-1252.
_GARBLED = "\ufffd|â€|Ã[\u00a1-\u00bf]"


def tally(notes: dict[str, Any], rows: pl.DataFrame, authors: pl.DataFrame | None) -> None:
    """Add filtered rows to the notes of their shard. The notes hold places, never text."""
    excluded = rows.select("reason", "file", "row").drop_nulls("reason")
    for (reason,), those in excluded.group_by("reason", maintain_order=True):
        notes["excluded"][reason] = notes["excluded"].get(reason, 0) + those.height
        examples = notes["examples"].setdefault(reason, [])
        examples += those.drop("reason").unique(maintain_order=True).head(EXAMPLES - len(examples)).rows()
    kept = rows.filter(pl.col("reason").is_null())
    notes["near_copies"] += kept["copy_of"].count()
    notes["garbled"] += kept["text"].str.contains(_GARBLED).sum()
    if authors is not None:
        notes["unknown_authors"] += kept.join(authors, on="author", how="anti").height


def empty_tally() -> dict[str, Any]:
    return {"excluded": {}, "examples": {}, "unknown_authors": 0, "near_copies": 0, "garbled": 0}
