"""One id for each document, and one document for each id."""

from hashlib import blake2b

import numpy as np
import polars as pl

from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint

DUPLICATE = "duplicate id"
REUSED = "id reused"
PLACE = "#place"  # of a row among all that are read
_ID, _MORE_ID, _TEXT, _NAMED = _KEYS = "#id", "#more_id", "#text", "#named"
ID_COLUMNS = (PLACE, *_KEYS, "made_id", "own_id")


def with_content_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a row without an id one made from its content, which holds when the file is sorted or renamed."""
    lacking = rows["doc_id"].is_null()
    content = rows.filter(lacking).select("text", pl.col("time").dt.epoch("us"), "author")
    made = pl.Series([fingerprint(*row)[:16] for row in content.iter_rows()], dtype=pl.String)
    return rows.with_columns(rows["doc_id"].clone().scatter(lacking.arg_true(), made), made_id=lacking)


def with_id_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """With the few bytes by which `Repeats` tells rows apart. They hold for one version of Polars."""
    return rows.with_columns(
        pl.when(pl.col("reason").is_null()).then(pl.col("doc_id").hash(0)).alias(_ID),
        pl.col("doc_id").hash(1).cast(pl.UInt32, wrap_numerical=True).alias(_MORE_ID),
        pl.col("text").hash().cast(pl.UInt32, wrap_numerical=True).alias(_TEXT),
        (pl.col("reason").is_null() & ~pl.col("made_id") & ~pl.col("own_id")).alias(_NAMED),
    )


class Repeats:
    """Which usable rows have an id that came before. It reads hashes alone, so that millions of rows fit.

    Equal rows without ids are separate documents, since nothing shows them to be the same post.
    """

    def __init__(self, rows: pl.LazyFrame) -> None:
        keys = rows.select(PLACE, *_KEYS).collect()
        ordered = np.sort(keys[_ID].drop_nulls().to_numpy())
        twice = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
        del ordered
        number = pl.int_range(pl.len())
        is_new = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in (_ID, _MORE_ID))
        first = (number * is_new).cum_max()
        shared = keys.filter(keys[_ID].is_in(twice.implode())).sort(_ID, _MORE_ID, PLACE)
        shared = shared.with_columns(
            before=number - first, differs=pl.col(_TEXT) != pl.col(_TEXT).gather(first)
        )
        self._before, self._differs = np.zeros(keys.height, np.uint32), np.zeros(keys.height, bool)
        at = shared[PLACE].to_numpy()
        self._before[at], self._differs[at] = shared["before"].to_numpy(), shared["differs"].to_numpy()
        reused = shared.filter("differs", _NAMED)[PLACE]
        if len(reused) >= 5 and len(reused) > 0.05 * int(keys[_NAMED].sum()):
            suspect = rows.filter(pl.col(PLACE) == reused.min()).select("doc_id", "file", "row")
            doc_id, file, row = suspect.collect().row(0)
            raise ClaimloopError(
                f"The id column does not identify documents: {len(reused):,} rows have the id of an earlier "
                f"row with another text, such as '{doc_id}' in {file}, row {row}. "
                "Name another column as 'id' under [corpus] in study.toml, or remove that line."
            )

    def digest(self, start: int, count: int) -> str:
        """Of how `mark` changes the rows in these places."""
        before, differs = (each[start : start + count] for each in (self._before, self._differs))
        at = np.flatnonzero(before)
        return blake2b(b"".join(each.tobytes() for each in (at, before[at], differs[at]))).hexdigest()

    def mark(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows, where a repeat has a `reason`, or a number after an id made for it."""
        at = rows[PLACE].to_numpy()
        before, differs = (pl.lit(pl.Series(each[at])) for each in (self._before, self._differs))
        reason = pl.when(differs).then(pl.lit(REUSED)).otherwise(pl.lit(DUPLICATE))
        return rows.with_columns(
            doc_id=pl.when(before > 0, "made_id")
            .then(pl.format("{}-{}", "doc_id", before + 1))
            .otherwise("doc_id"),
            reason=pl.coalesce("reason", pl.when(before > 0, ~pl.col("made_id")).then(reason)),
        )
