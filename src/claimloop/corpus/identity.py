"""One id for each document, and one document for each id."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint

DUPLICATE = "duplicate id"
REUSED = "id reused"


def with_content_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a row without an id one made from its content, which holds when the file is sorted or renamed."""
    lacking = rows["doc_id"].is_null()
    content = rows.filter(lacking).select("text", pl.col("time").dt.epoch("us"), "author")
    made = pl.Series([fingerprint(*row)[:16] for row in content.iter_rows()], dtype=pl.String)
    return rows.with_columns(rows["doc_id"].clone().scatter(lacking.arg_true(), made), made_id=lacking)


class Repeats:
    """Which usable rows have an id that came before. It holds hashes alone, so that millions of rows fit.

    Equal rows without ids are separate documents, since nothing shows them to be the same post.
    """

    COLUMNS = ("doc_id", "text", "reason", "made_id", "own_id")

    def __init__(self, batches: Iterable[pl.DataFrame], count: int) -> None:
        ids, more_id, texts = (np.zeros(count, dtype) for dtype in (np.uint64, np.uint32, np.uint32))
        usable, named = np.zeros(count, bool), np.zeros(count, bool)
        done = 0
        for rows in batches:
            place = slice(done, done := done + rows.height)
            ids[place], more_id[place] = (rows["doc_id"].hash(seed).to_numpy() for seed in (0, 1))
            texts[place], usable[place] = rows["text"].hash().to_numpy(), rows["reason"].is_null()
            named[place] = ~(rows["made_id"] | rows["own_id"])
        ordered = np.sort(ids)
        twice = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
        del ordered
        at = np.flatnonzero(usable & pl.Series(ids).is_in(twice.implode()).to_numpy()).astype(np.uint32)
        at = at[np.lexsort((more_id[at], ids[at]))]
        places = np.arange(len(at), dtype=np.uint32)
        is_new = np.ones(len(at), bool)
        is_new[1:] = (ids[at[1:]] != ids[at[:-1]]) | (more_id[at[1:]] != more_id[at[:-1]])
        first = np.maximum.accumulate(places * is_new)
        self._before, self._differs = np.zeros(count, np.uint32), np.zeros(count, bool)
        self._before[at], self._differs[at] = places - first, texts[at] != texts[at[first]]
        reused = np.flatnonzero(self._differs & named)
        are_many = len(reused) >= 5 and len(reused) > 0.05 * (usable & named).sum()
        self._suspect, self._reused = (int(reused[0]) if are_many else -1), len(reused)

    def mark(self, rows: pl.DataFrame, start: int) -> pl.DataFrame:
        """The rows from `start` on, where a repeat has a `reason`, or a number after an id made for it."""
        if start <= self._suspect < start + rows.height:
            first = rows.row(self._suspect - start, named=True)
            raise ClaimloopError(
                f"The id column does not identify documents: {self._reused:,} rows have the id of an earlier "
                f"row with another text, such as '{first['doc_id']}' in {first['file']}, row {first['row']}. "
                "Name another column as 'id' under [corpus] in study.toml, or remove that line."
            )
        before, differs = (
            pl.lit(pl.Series(each[start : start + rows.height])) for each in (self._before, self._differs)
        )
        reason = pl.when(differs).then(pl.lit(REUSED)).otherwise(pl.lit(DUPLICATE))
        return rows.with_columns(
            doc_id=pl.when(before > 0, "made_id")
            .then(pl.format("{}-{}", "doc_id", before + 1))
            .otherwise("doc_id"),
            reason=pl.coalesce("reason", pl.when(before > 0, ~pl.col("made_id")).then(reason)),
        )
