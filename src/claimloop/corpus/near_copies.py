"""Editions, wire copy and pasted campaigns: texts that share most of their runs of three words.

Each text gets a MinHash sketch of 64 bytes. Texts that agree on four bytes in a row are compared in full.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimloop.corpus.cleaning import MENTION, clean, own_words
from claimloop.hashing import text_hash

NEAR_COPY = "near-copy"
MIN_WORDS = 8  # many people write a shorter sentence on their own
MIN_OVERLAP = 0.7
SKETCH_BYTES = 64
BANDS = [f"#band{n}" for n in range(SKETCH_BYTES // 4)]
HAS_SKETCH = pl.any_horizontal(pl.col(BANDS) != 0)

_MULTIPLIERS = np.array([text_hash(str(n)) % 2**32 | 1 for n in range(SKETCH_BYTES)], np.uint32)
_COMPARED_AT_ONCE = 2**18


def sketches(texts: pl.Series) -> pl.DataFrame:
    """Each text's sketch as its `BANDS` of four bytes. It is all zeros for a short text."""
    words = (
        clean(own_words(texts))
        .str.replace_all(MENTION, "")
        .str.to_lowercase()
        .str.replace_all(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]", " ${0} ")
        .str.replace_all(r"[^\w ]+", " ")
        .str.split(" ")
        .list.filter(pl.element() != "")
    )
    long = words.list.len() >= MIN_WORDS
    found = np.zeros((len(texts), SKETCH_BYTES), np.uint8)
    if long.any():
        words = words.filter(long)
        runs, starts = _runs(words.explode(), words.list.len().to_numpy().astype(np.int64))
        least = [np.minimum.reduceat(runs * multiplier, starts) for multiplier in _MULTIPLIERS]
        found[long.to_numpy()] = (np.column_stack(least) >> 4).astype(np.uint8)
    return pl.DataFrame(found.view(np.uint32), BANDS, orient="row")


def _runs(words: pl.Series, lengths: NDArray[np.int64]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """A hash of each run of three words within a text, and where each text's hashes start."""
    # Polars' own hash may change with its version, so it only tells the words apart.
    frame = words.to_frame("word").with_columns(key=pl.col("word").hash())
    distinct = frame.unique("key")
    stable = pl.Series([crc32(word.encode()) for word in distinct["word"].to_list()], dtype=pl.UInt64)
    hashes = frame["key"].replace_strict(distinct["key"], stable).to_numpy()
    runs = np.zeros(len(hashes) - 2, np.uint64)
    for offset in range(3):
        runs = (runs ^ runs >> 29 ^ hashes[offset : len(runs) + offset]) * np.uint64(0x9E3779B97F4A7C15)
    ends = np.cumsum(lengths)
    within = np.delete(runs, np.concatenate([ends[:-1] - 2, ends[:-1] - 1]))
    return (within >> 32).astype(np.uint32), np.cumsum(lengths - 2) - (lengths - 2)


def originals(bands: Sequence[NDArray[np.uint32]], settled: int = 0) -> NDArray[np.uint32]:
    """For each row, the first of its group, which may be itself. The rows come earliest first.

    The first `settled` rows have been grouped before. Each of them counts as the first of its group.
    """
    ranks = np.arange(len(bands[0]), dtype=np.uint32)
    earlier = ranks.copy()
    for band in bands:
        keys = band.astype(np.uint64)
        keys <<= 32
        keys |= ranks
        keys.sort()
        for start in range(0, len(keys), _COMPARED_AT_ONCE):
            part = keys[max(start - 1, 0) : start + _COMPARED_AT_ONCE]
            part = part[1:][(part[1:] >> 32 == part[:-1] >> 32) & (part[1:].astype(np.uint32) >= settled)]
            later, first = part.astype(np.uint32), keys[keys.searchsorted(part >> 32 << 32)].astype(np.uint32)
            is_open = first < earlier[later]
            later, first = later[is_open], first[is_open]
            differences = np.column_stack([each[later] ^ each[first] for each in bands]).view(np.uint8)
            alike = (differences == 0).mean(axis=1) >= MIN_OVERLAP
            earlier[later[alike]] = first[alike]
    while not np.array_equal(earliest := earlier[earlier], earlier):
        earlier = earliest
    return earlier


def within_reach(sketched: pl.DataFrame, settled: int) -> pl.DataFrame:
    """The rows after the first `settled`, and before them those that they could be compared with."""
    old, new = sketched[:settled], sketched[settled:]
    shares_a_band = pl.any_horizontal(pl.col(band).is_in(new[band].implode()) for band in BANDS)
    return pl.concat([old.filter(shares_a_band), new]) if settled else new
