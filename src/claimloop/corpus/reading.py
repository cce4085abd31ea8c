"""From a file of the corpus to one row for each of its records."""

from pathlib import Path

import polars as pl

from claimloop.corpus.formats import read_records
from claimloop.corpus.ids import present, read_ids
from claimloop.corpus.names import free_names
from claimloop.corpus.times import read_times
from claimloop.errors import ClaimloopError
from claimloop.settings import CorpusSettings

MAX_TEXT_CHARS = 10_000_000

RESERVED = {
    "row",
    "doc_id",
    "time",
    "author",
    "text",
    "retweet",
    "reason",
    "file",
    "language",
    "day",
    "month",
}
# Where an export puts the whole of a text that it has cut short.
_FULL_TEXTS = ("extended_tweet.full_text", "note_tweet.text")


def kept_columns(corpus: CorpusSettings) -> dict[str, str]:
    """For each name under `keep`, the name of its column in the results."""
    return free_names(corpus.keep, RESERVED, "kept_")


def read_rows(path: Path, corpus: CorpusSettings, timezone: str) -> pl.DataFrame:
    """Every record of a file, with the `reason` why it is unusable, if it is."""
    required = [name for name in (corpus.text, corpus.id, corpus.time, corpus.author, *corpus.keep) if name]
    full_texts = _FULL_TEXTS if corpus.text in ("text", "full_text") else ()
    records = read_records(path, required, full_texts)

    def column(name: str | None) -> pl.Series:
        absent = pl.repeat(None, len(records.rows), dtype=pl.String, eager=True)
        return records.cells.get_column(name, default=absent) if name else absent

    spelled = present(column(corpus.time))
    times = read_times(spelled, timezone, corpus.date_order, path)
    if spelled.count() > 1 and not times.count():
        raise ClaimloopError(
            f"{path}: no time can be read from column '{corpus.time}', which holds values such as "
            f"{spelled.drop_nulls()[0][:60]!r}. Name another column, or write times like 2020-10-01 14:03:00."
        )
    text = pl.col("text")
    reason = (
        pl.when(records.malformed)
        .then(pl.lit("malformed row"))
        .when(~text.str.contains(r"\S"))
        .then(pl.lit("empty text"))
        .when(text.str.len_chars() > MAX_TEXT_CHARS)
        .then(pl.lit("text too long"))
        .when(spelled.is_not_null() & times.is_null())
        .then(pl.lit("unreadable time"))
    )
    return (
        records.rows.to_frame("row")
        .with_columns(
            doc_id=read_ids(column(corpus.id), path),
            time=times,
            author=read_ids(column(corpus.author), path),
            text=pl.coalesce(
                *(column(name).replace("", None) for name in full_texts), column(corpus.text), pl.lit("")
            ),
        )
        .with_columns(retweet=text.str.contains(r"(?i)^\s*RT:?\s*@\w"), reason=reason)
        .hstack(
            [
                column(name).str.strip_chars().replace("", None).alias(kept)
                for name, kept in kept_columns(corpus).items()
            ]
        )
    )
