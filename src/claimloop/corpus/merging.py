"""What can only be told from all files together: repeated ids and near-copies."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimloop.corpus.cleaning import clean, own_words
from claimloop.corpus.identity import Repeats, with_content_ids
from claimloop.corpus.keywords import has_keyword
from claimloop.corpus.near_copies import NEAR_COPY, SKETCH_BYTES, originals, sketches
from claimloop.settings import CorpusSettings

# Each call goes through the same prepared rows in the same order, with the given columns or with all.
Passes = Callable[[Sequence[str] | None], Iterator[pl.DataFrame]]

_MARKED = ["file", "row", "doc_id", "reason", "made_id"]


def prepare(rows: pl.DataFrame) -> pl.DataFrame:
    """A file's rows with what `merge` needs to know of each."""
    return with_content_ids(rows).with_columns(sketches(rows["text"]))


def merge(passes: Passes, count: int, corpus: CorpusSettings) -> Iterator[pl.DataFrame]:
    """All `count` rows, with a `reason` for a repeat, and `copy_of` for a near-copy."""
    repeats = Repeats(passes(Repeats.COLUMNS), count)

    def marked(columns: Sequence[str] | None) -> Iterator[tuple[slice, pl.DataFrame]]:
        done = 0
        for rows in passes(columns):
            place = slice(done, done := done + rows.height)
            yield place, repeats.mark(rows, place.start)

    needed = [*_MARKED, "sketch", "time", "retweet", *(["text"] if corpus.keywords else [])]
    original = originals(*_sketches_by_time(marked(needed), count, corpus))
    is_original = np.zeros(count, bool)
    is_original[original[original >= 0]] = True
    found = [rows["doc_id"].filter(is_original[place]) for place, rows in marked(_MARKED)]
    ids = pl.concat([pl.Series("doc_id", [None], pl.String), *found], rechunk=True)
    among_ids = np.append(np.cumsum(is_original, dtype=np.uint32), np.uint32(0))
    is_dropped = pl.col("copy_of").is_not_null() & (corpus.near_copies == "drop")
    for place, rows in marked(None):
        yield (
            rows.drop("made_id", "own_id", "sketch")
            .with_columns(copy_of=ids.gather(among_ids[original[place]]))
            .with_columns(reason=pl.coalesce("reason", pl.when(is_dropped).then(pl.lit(NEAR_COPY))))
        )


def _sketches_by_time(
    batches: Iterator[tuple[slice, pl.DataFrame]], count: int, corpus: CorpusSettings
) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """A row that a filter will exclude joins no group: if it led one, the whole group would go uncounted."""
    sketched = np.zeros((count, SKETCH_BYTES // 8), np.uint64)
    times, takes_part = np.zeros(count, np.int64), np.zeros(count, bool)
    for place, rows in batches:
        sketched[place] = rows["sketch"].to_numpy()
        times[place] = rows["time"].dt.epoch("us").fill_null(2**63 - 1)
        passing = rows["reason"].is_null() & ~(rows["retweet"] & (corpus.retweets == "drop"))
        if corpus.keywords:
            passing &= has_keyword(clean(own_words(rows["text"])), corpus.keywords)
        takes_part[place] = sketched[place].any(axis=1) & passing.to_numpy()
    order = np.argsort(times, kind="stable").astype(np.uint32)
    return sketched, order[takes_part[order]]
