"""A few rows out of a step's shards, without a pass over a large corpus.

Each month gets an index from a key to row numbers. The rows that were asked for are kept in one small
file, since a pilot's are spread over the whole corpus and are asked for in every run.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from claimloop.adapters.files import replacing
from claimloop.hashing import fingerprint
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version

SCANNED_UP_TO = 100_000  # rows of a step
_MOST_KEPT = 100_000
_ROWS = "rows.parquet"
_PLACE = ["excerpt shard", "excerpt row"]
_KEYS = {
    "doc_id": pl.col("doc_id").hash() // 2**32,
    "lottery": (pl.col("lottery") * 2**32).cast(pl.UInt64),
}


def rows_of(plan: Plan, step: str, doc_ids: Iterable[str | None]) -> pl.DataFrame:
    """The rows of some documents, in the order of the shards."""
    ids = pl.Series("doc_id", list(set(doc_ids) - {None}), dtype=pl.String)
    keys = np.unique(ids.to_frame().select(_KEYS["doc_id"]).to_series().to_numpy())
    return _rows(plan, step, pl.col("doc_id").is_in(ids.implode()), "doc_id", keys, keys)


def drawn_rows(plan: Plan, step: str, share: float) -> pl.DataFrame:
    """The units whose lottery number is below `share`."""
    first, last = np.array([[0], [int(min(share * 2**32, 2**32 - 1))]], np.uint64)
    return _rows(plan, step, pl.col("lottery") < share, "lottery", first, last)


def drop_outdated(plan: Plan) -> None:
    """After a run, so that a deleted document's text is gone from here too."""
    for path in plan.study.work.glob(f"excerpts/*/{_ROWS}"):
        if (kept := _kept(path)) is None:
            path.unlink(missing_ok=True)
        elif (current := _among(kept, plan.digests(path.parent.name))).height < kept.height:
            _keep(path, current)


def _rows(
    plan: Plan, step: str, wanted: pl.Expr, key: str, first: np.ndarray, last: np.ndarray
) -> pl.DataFrame:
    """The `wanted` rows, all of whose keys lie in the ranges from `first` to `last`."""
    everything, excerpt = plan.scan(step), _Excerpt(plan, step)
    if sum(stamp.rows for stamp in plan.stamps(step).values()) <= SCANNED_UP_TO:
        shutil.rmtree(excerpt.folder, ignore_errors=True)
    else:
        with suppress(_Replaced, OSError):
            places = {month: _within(excerpt.index(month, key), first, last) for month in excerpt.digests}
            return excerpt.rows(places).filter(wanted)
    return everything.filter(wanted).collect()


def _within(index: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    starts = np.searchsorted(index, first << 32)
    sizes = np.searchsorted(index, last << 32 | 2**32 - 1, side="right") - starts
    entries = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.sort(index[entries].astype(np.uint32))


class _Replaced(Exception):
    """A run has replaced a shard since the plan saw it, so what was read of it must not be kept."""


class _Excerpt:
    def __init__(self, plan: Plan, step: str) -> None:
        self._shards, self._step = plan.study.shards, step
        self.folder = plan.study.work / "excerpts" / step
        self.digests = plan.digests(step)

    def index(self, month: str, key: str) -> np.ndarray:
        """Sorted, with a row's key in the upper 32 bits and its number in the lower."""
        path = self.folder / f"{key}.{month}.{fingerprint(self.digests[month], code_version())}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path, mmap_mode="r"))
        keys = self._read(month, self._shards.scan(self._step, [month]).select(_KEYS[key])).to_series()
        index: np.ndarray = np.sort(keys.to_numpy() << 32 | np.arange(len(keys), dtype=np.uint64))
        for outdated in self.folder.glob(f"{key}.{month}.*"):
            outdated.unlink(missing_ok=True)
        with replacing(path) as draft:
            np.save(draft, index)
        return index

    def rows(self, places: dict[str, np.ndarray]) -> pl.DataFrame:
        shard, row = _PLACE
        digests = pl.Series(shard, list(self.digests.values()))
        months = np.repeat(np.arange(len(places)), [len(rows) for rows in places.values()])
        wanted = pl.DataFrame([digests.gather(months), pl.Series(row, np.concatenate(list(places.values())))])
        path = self.folder / _ROWS
        kept = _kept(path)
        if kept is None or not (kept := _among(kept, self.digests)).height:
            kept = self._fetched(next(iter(places)), pl.Series(dtype=pl.UInt32))
        lacking = wanted.join(kept, on=_PLACE, how="anti").partition_by(shard, as_dict=True)
        if lacking:
            if kept.height > _MOST_KEPT:
                kept = kept.join(wanted, on=_PLACE, how="semi")
            month_of = {digest: month for month, digest in self.digests.items()}
            new = [self._fetched(month_of[str(digest)], own[row]) for (digest,), own in lacking.items()]
            kept = pl.concat([kept, *new], rechunk=True)
            _keep(path, kept)
        return wanted.join(kept, on=_PLACE, maintain_order="left").drop(_PLACE)

    def _fetched(self, month: str, rows: pl.Series) -> pl.DataFrame:
        shard, row = _PLACE
        numbered = self._shards.scan(self._step, [month]).with_row_index(row)
        some = numbered.filter(pl.col(row).is_in(rows.implode())) if len(rows) else numbered.head(0)
        found = self._read(month, some.with_columns(pl.lit(self.digests[month]).alias(shard)))
        # A copy, since the filtered strings would keep all of the month's in memory.
        return pl.DataFrame(found.to_arrow(compat_level=pl.CompatLevel.oldest()))

    def _read(self, month: str, query: pl.LazyFrame) -> pl.DataFrame:
        found, stamp = query.collect(), self._shards.stamp(self._step, month)
        if not stamp or stamp.digest != self.digests[month]:
            raise _Replaced
        return found


def _kept(path: Path) -> pl.DataFrame | None:
    try:
        return pl.read_parquet(path.read_bytes())
    except (OSError, pl.exceptions.PolarsError):
        return None


def _keep(path: Path, rows: pl.DataFrame) -> None:
    """Not as Arrow, whose file can hold the bytes of rows that were filtered out."""
    with replacing(path) as draft:
        rows.write_parquet(draft, compression="lz4", statistics=False)


def _among(rows: pl.DataFrame, digests: dict[str, str]) -> pl.DataFrame:
    return rows.filter(pl.col(_PLACE[0]).is_in(list(digests.values())))
