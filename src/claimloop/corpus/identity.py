"""One id for each document, and one document for each id."""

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


def repeats(rows: pl.LazyFrame, id_column: str | None) -> pl.DataFrame:
    """For each usable row whose id came before: its `index` in `rows`, and a `new_id` or a `new_reason`.

    Equal rows without ids are separate documents, since nothing shows them to be the same post.
    """
    usable = rows.filter(pl.col("reason").is_null())
    keys = usable.select("index", "file", "row", "doc_id", "made_id", pl.col("text").hash()).collect()
    later = (
        keys.filter(pl.col("doc_id").is_duplicated())
        .with_columns(
            n=pl.int_range(pl.len()).over("doc_id"), same=(pl.col("text") == pl.first("text")).over("doc_id")
        )
        .filter(pl.col("n") > 0)
    )
    reused = later.filter(~pl.col("made_id"), ~pl.col("same"))
    if reused.height >= 5 and reused.height > 0.05 * keys.height:
        first = reused.row(0, named=True)
        raise ClaimloopError(
            f"The column '{id_column}' does not identify documents: {reused.height:,} rows have the id of an "
            f"earlier row with another text, such as '{first['doc_id']}' in {first['file']}, row {first['row']}. "
            "Name another column as 'id' under [corpus] in study.toml, or remove that line."
        )
    return later.select(
        "index",
        new_id=pl.when("made_id").then(pl.format("{}-{}", "doc_id", pl.col("n") + 1)),
        new_reason=pl.when(~pl.col("made_id")).then(
            pl.when("same").then(pl.lit(DUPLICATE)).otherwise(pl.lit(REUSED))
        ),
    )
