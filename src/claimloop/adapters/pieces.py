"""Building a shard piece by piece, so that a piece whose input is as before comes from the shard before."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.shards import Digest, Shards
from claimloop.hashing import fingerprint

_PIECE_BYTES = 2**22
_ROW_BYTES = 100  # besides its text


def by_pieces(
    shards: Shards,
    step: str,
    part: str,
    notes: dict[str, Any],
    inputs: Iterable[pl.DataFrame],
    make: Callable[[pl.DataFrame], pl.DataFrame],
    basis: Any,
    threads: int = 1,
) -> Iterator[pl.DataFrame]:
    """The frames for a shard, which must be written unchanged and with these `notes`.

    `inputs` have a `text`. What `make` gives must depend on its rows and on `basis` alone.
    """
    before = stamp.notes.get("pieces", []) if (stamp := shards.stamp(step, part)) else []
    starts = accumulate((rows for _, rows in before), initial=0)
    places = {key: (start, rows) for (key, rows), start in zip(before, starts, strict=False)}

    def made(piece: pl.DataFrame) -> tuple[str, pl.DataFrame]:
        key = fingerprint(basis, Digest().add(piece))
        return key, shards.scan(step, [part]).slice(*places[key]).collect() if key in places else make(piece)

    notes["pieces"] = []
    for key, frame in _ahead(made, _pieces(inputs), threads):
        notes["pieces"].append((key, frame.height))
        yield frame


def _pieces(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The cuts depend on the rows before them alone, so rows that are added at the end move none."""
    waiting: list[pl.DataFrame] = []
    done = 0
    for frame in frames:
        sizes = frame["text"].str.len_bytes().fill_null(0).to_numpy().astype(np.int64) + _ROW_BYTES
        numbers = (done + np.cumsum(sizes)) // _PIECE_BYTES
        start = 0
        for cut in np.flatnonzero(np.diff(numbers, prepend=done // _PIECE_BYTES)).tolist():
            yield pl.concat([*waiting, frame[start:cut]], rechunk=True)
            waiting, start = [], cut
        waiting.append(frame[start:])
        done += int(sizes.sum())
    yield pl.concat(waiting, rechunk=True)


def _ahead(
    work: Callable[[pl.DataFrame], tuple[str, pl.DataFrame]], pieces: Iterable[pl.DataFrame], threads: int
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Like the executor's `map`, which would take all the pieces into memory at once."""
    started: deque[Future[tuple[str, pl.DataFrame]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for piece in pieces:
            started.append(pool.submit(work, piece))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)
    finally:
        pool.shutdown(cancel_futures=True)
